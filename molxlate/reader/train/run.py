"""Training the reader on synthetic drawings, and its Keras weights."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath, paths_among
from molxlate.io.locks import claimed_folder
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.devices import fastest_precision
from molxlate.nn.names import named_variables
from molxlate.nn.train.feed import Batch, prefetched
from molxlate.nn.train.folder import check_is_free, locked
from molxlate.nn.train.loop import CHECKPOINT, Plan, print_now, train
from molxlate.parallel.cores import usable_cores
from molxlate.reader.folder import GLANCE_NAMES, SHIPPED
from molxlate.reader.manifest import CURRENT, ReaderManifest
from molxlate.reader.networks import weights_file
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.runtime import NAMES
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.objective import Objective
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import read_entries

_RATE_FROM_NOTHING = 1e-3
_RATE_FROM_WEIGHTS = 1e-4  # small batches at a high rate would undo what the weights have learnt
_SMALL_BATCH = 64  # below this, a batch's statistics are too noisy to replace the stored ones
_EMA, _LONG_RUN = 0.998, 5000  # a long run has ten times the steps that its average spans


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
        check_run_folder(run, inputs=paths_among(molecules, *fonts, cache))
        next(read_entries(molecules))  # an unreadable list should fail before the slow start
        manifest = manifest_to_train(run, start)
        examples = Examples.of(molecules, batch_size, seed, find_fonts(fonts), cache, manifest)
        identity = {"model": "reader", "batch size": batch_size, **examples.stream.identity()}
        return fit(
            examples,
            identity,
            run,
            replace(plan, ema=_EMA if steps >= _LONG_RUN else 0),
            manifest,
            start=start,
            seed=seed,
            replay=replay,
            keep_statistics=start is not None and batch_size < _SMALL_BATCH,
        )


def manifest_to_train(run: Path, start: StrPath | None) -> ReaderManifest:
    """A run goes on as it began. A new one has its start's shapes and the current classes."""
    if (run / CHECKPOINT).exists():
        return ReaderManifest.load(run)
    return CURRENT if start is None else ReaderManifest.load(Path(start)).with_current_classes()


def begin_run(run: Path, manifest: ReaderManifest) -> None:
    """Before the first checkpoint, which would be taken for version 1's if it stood alone."""
    with locked(run):
        manifest.save(run)


def schedule(steps: int, rate: float, minutes: float, *, finish_in_time: bool) -> Plan:
    warmup = min(Plan.warmup_steps, math.ceil(steps / 10))
    return Plan(steps, rate, warmup, minutes=minutes, finish_in_time=finish_in_time)


def feed(examples: Callable[[int], Batch], replay: int) -> Callable[[int], Iterable[Batch]]:
    """Batches are drawn on every core but the one that trains."""
    return partial(prefetched, examples, workers=max(1, usable_cores() - 1), replay=replay)


def fit(
    examples: Callable[[int], Batch],
    identity: Mapping[str, Any],
    run: Path,
    plan: Plan,
    manifest: ReaderManifest,
    *,
    start: StrPath | None,
    seed: int,
    replay: int = 0,
    keep_statistics: bool = False,
) -> int:
    """Train on numbered batches, keeping the run's weights up to date. Returns the step reached."""
    keras.utils.set_random_seed(seed)
    with fastest_precision():
        model = Objective(manifest, keep_statistics=keep_statistics)
        if not (run / CHECKPOINT).exists():
            if start is not None:
                weights_file.load_weights(model, Path(start))
            begin_run(run, manifest)
        publish = partial(_publish, model, run, is_averaged=plan.ema > 0)
        step = train(model, feed(examples, replay), run, plan, identity, print_now, publish)
    weights = run / weights_file.WEIGHTS
    if not weights.exists() or weights.stat().st_mtime < (run / CHECKPOINT).stat().st_mtime:
        publish()  # an earlier call was cut off just after its last checkpoint
    return step


def is_exported(run: Path) -> bool:
    """Whether the run has its ONNX files. Training removes them as soon as they are out of date."""
    names = (*NAMES, *GLANCE_NAMES) if (run / weights_file.GLANCE_WEIGHTS).exists() else NAMES
    return all((run / f"{name}.onnx").exists() for name in names)


def can_export() -> bool:
    exporters = ("tensorflow", "tf2onnx", "onnx")
    return keras.backend.backend() == "tensorflow" and all(map(find_spec, exporters))


def _publish(networks: Networks, run: Path, *, is_averaged: bool) -> None:
    for name in (*NAMES, *GLANCE_NAMES):
        (run / f"{name}.onnx").unlink(missing_ok=True)
    (run / weights_file.GLANCE_WEIGHTS).unlink(missing_ok=True)  # it copies other weights' answers
    average = None
    if is_averaged and "ema" in checkpoint.load_header(run / CHECKPOINT)["groups"]:
        trainable = {name: v for name, v in named_variables(networks).items() if v.trainable}
        average = checkpoint.load_group(run / CHECKPOINT, "ema", trainable)
    weights_file.save_weights(networks, run, average)


def check_run_folder(run: Path, inputs: Sequence[Path]) -> None:
    if run.resolve().is_relative_to(SHIPPED.resolve()):
        raise ValueError(f"{run} is where the shipped weights are kept: train in another folder")
    check_is_free(run, inputs)
