"""Training the reader on synthetic drawings, and its Keras weights."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath
from molxlate.io.locks import claimed_folder
from molxlate.nn.backend import keras
from molxlate.nn.devices import use_fastest_precision
from molxlate.nn.train.feed import Batch, prefetched
from molxlate.nn.train.folder import check_is_free
from molxlate.nn.train.loop import CHECKPOINT, Plan, train
from molxlate.parallel.cores import usable_cores
from molxlate.reader.folder import GLANCE_NAMES, SHIPPED
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import (
    GLANCE_WEIGHTS,
    WEIGHTS,
    load_weights,
    save_weights,
)
from molxlate.reader.runtime import NAMES
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.objective import Objective
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import read_entries

_RATE_FROM_NOTHING = 1e-3
_RATE_FROM_WEIGHTS = 1e-4  # small batches at a high rate would undo what the weights have learnt


def train_reader(
    molecules: StrPath,
    run: StrPath,
    *,
    steps: int = 2000,
    batch_size: int = 16,
    rate: float | None = None,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    start: StrPath | None = SHIPPED,
    fonts: Sequence[StrPath] = (),
    cache: StrPath | None = None,
    replay: int = 0,
    seed: int = 0,
) -> int:
    """Train in the folder `run`, from the weights in the folder `start` or, if None, from nothing.

    Calling it again goes on from the run's checkpoint. Returns the step reached.
    """
    molecules, run, cache = Path(molecules), Path(run), Path(cache) if cache else None
    if rate is None:
        rate = _RATE_FROM_NOTHING if start is None else _RATE_FROM_WEIGHTS
    plan = schedule(steps, rate, minutes, finish_in_time=finish_in_time)
    if batch_size < 1:
        raise ValueError("batch size must be more than 0")
    with claimed_folder(run, "training"):
        check_run_folder(run, inputs=[molecules, *map(Path, fonts), *([cache] if cache else [])])
        next(read_entries(molecules))  # an unreadable list should fail before the slow start
        examples = Examples.of(molecules, batch_size, seed, find_fonts(fonts), cache)
        identity = {"model": "reader", "batch size": batch_size, **examples.stream.identity()}
        return fit(examples, identity, run, plan, start=start, seed=seed, replay=replay)


def schedule(steps: int, rate: float, minutes: float, *, finish_in_time: bool) -> Plan:
    warmup = min(Plan.warmup_steps, math.ceil(steps / 10))
    return Plan(steps, rate, warmup, minutes=minutes, finish_in_time=finish_in_time)


def fit(
    examples: Callable[[int], Batch],
    identity: Mapping[str, Any],
    run: Path,
    plan: Plan,
    *,
    start: StrPath | None,
    seed: int,
    replay: int = 0,
    keep_statistics: bool = False,
) -> int:
    """Train on numbered batches, keeping the run's weights up to date. Returns the step reached."""
    use_fastest_precision()
    keras.utils.set_random_seed(seed)
    model = Objective(keep_statistics=keep_statistics)
    if start is not None and not (run / CHECKPOINT).exists():
        load_weights(model, Path(start))
    batches = partial(prefetched, examples, workers=max(1, usable_cores() - 1), replay=replay)
    publish = partial(_publish, model, run)
    step = train(model, batches, run, plan, identity, partial(print, flush=True), publish)
    weights = run / WEIGHTS
    if not weights.exists() or weights.stat().st_mtime < (run / CHECKPOINT).stat().st_mtime:
        publish()  # an earlier call was cut off just after its last checkpoint
    return step


def is_exported(run: Path) -> bool:
    """Whether the run has its ONNX files. Training removes them as soon as they are out of date."""
    names = (*NAMES, *GLANCE_NAMES) if (run / GLANCE_WEIGHTS).exists() else NAMES
    return all((run / f"{name}.onnx").exists() for name in names)


def can_export() -> bool:
    exporters = ("tensorflow", "tf2onnx", "onnx")
    return keras.backend.backend() == "tensorflow" and all(map(find_spec, exporters))


def _publish(networks: Networks, run: Path) -> None:
    for name in (*NAMES, *GLANCE_NAMES):
        (run / f"{name}.onnx").unlink(missing_ok=True)
    (run / GLANCE_WEIGHTS).unlink(missing_ok=True)  # it gives the answers of other weights
    save_weights(networks, run)


def check_run_folder(run: Path, inputs: Sequence[Path]) -> None:
    if run.resolve().is_relative_to(SHIPPED.resolve()):
        raise ValueError(f"{run} is where the shipped weights are kept: train in another folder")
    check_is_free(run, inputs)
