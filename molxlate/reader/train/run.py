"""Training the reader, and keeping a run's Keras weights up to date."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath, one_or_many, paths_among
from molxlate.io.digests import digest_json
from molxlate.io.locks import claimed_folder
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.devices import fastest_precision
from molxlate.nn.names import named_variables
from molxlate.nn.train.feed import Batch, prefetched
from molxlate.nn.train.folder import check_is_free, locked
from molxlate.nn.train.loop import BEST, CHECKPOINT, Plan, print_now, train
from molxlate.nn.train.selection import Validate
from molxlate.parallel.cores import usable_cores
from molxlate.reader.folder import SHIPPED
from molxlate.reader.manifest import CURRENT, NETWORKS, Network, ReaderManifest
from molxlate.reader.networks import weights_file
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.train.config import ReaderConfig, make_config
from molxlate.reader.train.examples import Examples
from molxlate.reader.train.finetune.examples import MixedExamples
from molxlate.reader.train.objective import Objective
from molxlate.reader.train.self_training import DRAWINGS, Pictures, damaged
from molxlate.reader.train.validation import Validation
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import read_entries

_RATE_FROM_NOTHING = 1e-3
_RATE_FROM_WEIGHTS = 1e-4  # small batches at a high rate would undo what the weights have learnt
_SMALL_BATCH = 64  # below this, a batch's statistics are too noisy to replace the stored ones
_EMA, _LONG_RUN = 0.998, 5000  # a long run has ten times the steps that its average spans
_VALIDATED_RUN = 500  # steps: in a shorter run, drawing the validation set would take a large part


def train_reader(
    molecules: StrPath,
    run: StrPath,
    config: ReaderConfig | StrPath | None = None,
    *,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    start: StrPath | None = SHIPPED,
    drawings: StrPath | Sequence[StrPath] = (),
    teacher: StrPath | None = None,
    fonts: Sequence[StrPath] = (),
    cache: StrPath | None = None,
    replay: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> int:
    """Train in the folder `run`, from the weights in `start` or, if None, from nothing.

    `config` may be a YAML file, and `settings` such as `steps=500` change it. `drawings` are
    folders of unlabelled pictures, which the reader in `teacher` labels: by default, the start.
    Calling it again goes on from the run's checkpoint. Returns the step reached.
    """
    molecules, run, cache = Path(molecules), Path(run), Path(cache) if cache else None
    config = make_config(config, **{n: value for n, value in settings.items() if value is not None})
    rate = config.rate or (_RATE_FROM_NOTHING if start is None else _RATE_FROM_WEIGHTS)
    plan = schedule(config.steps, rate, minutes, finish_in_time=finish_in_time)
    real = _real_drawings_in_a_batch(config) if drawings else 0
    folders = list(map(Path, one_or_many(drawings)))
    pictures = Pictures.under(folders) if real else None
    with claimed_folder(run, "training"):
        labels = run.absolute() / DRAWINGS
        check_run_folder(run, inputs=paths_among(molecules, *fonts, *folders, cache, labels))
        next(read_entries(molecules))  # an unreadable list should fail before the slow start
        manifest = manifest_to_train(run, start)
        synthetic = Examples.of(
            molecules, config.batch_size - real, config.seed, find_fonts(fonts), cache, manifest,
            config.style_shares, config.networks,
        )  # fmt: skip
        examples: Callable[[int], Batch] = synthetic
        if pictures:
            if not (run / CHECKPOINT).exists():
                teacher = teacher or weights_file.folder_of(Path(start or SHIPPED))
                pictures.label(labels, Path(teacher), workers, progress=progress)
            examples = MixedExamples(
                pictures.root, labels, real, synthetic, damaged, is_self_labelled=True
            )
        networks = sorted(set(config.networks))
        identity = {  # None stands for what runs did before there was a choice
            "model": "reader",
            "batch size": config.batch_size,
            "drawings": pictures and [real, digest_json(pictures.names)],
            "networks": None if len(networks) == len(NETWORKS) else networks,
            **synthetic.stream.identity(),
        }
        is_validated = config.validation_size > 0 and config.steps >= _VALIDATED_RUN
        validation = partial(Validation, examples=synthetic, size=config.validation_size)
        return fit(
            examples,
            identity,
            run,
            replace(plan, ema=_EMA if config.steps >= _LONG_RUN else 0),
            manifest,
            start=start,
            seed=config.seed,
            replay=replay,
            keep_statistics=start is not None and config.batch_size < _SMALL_BATCH,
            networks=config.networks,
            validation=validation if is_validated else None,
            publish_best=is_validated and config.export == "best",
        )


def _real_drawings_in_a_batch(config: ReaderConfig) -> int:
    real = round(config.drawings_share * config.batch_size)
    if config.drawings_share and not 0 < real < config.batch_size:
        raise ValueError(
            f"a drawings_share of {config.drawings_share} is {real} of a batch of "
            f"{config.batch_size}: a batch needs both real and synthetic drawings"
        )
    return real


def manifest_to_train(run: Path, start: StrPath | None) -> ReaderManifest:
    """A run goes on as it began. A new one has its start's shapes and the current classes."""
    if (run / CHECKPOINT).exists():
        return ReaderManifest.load(run)
    if start is None:
        return CURRENT
    return ReaderManifest.load(weights_file.folder_of(Path(start))).with_current_classes()


def schedule(steps: int, rate: float, minutes: float, *, finish_in_time: bool) -> Plan:
    warmup = min(Plan.warmup_steps, math.ceil(steps / 10))
    return Plan(steps, rate, warmup, minutes=minutes, finish_in_time=finish_in_time)


def _feed(examples: Callable[[int], Batch], replay: int) -> Callable[[int], Iterable[Batch]]:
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
    networks: Sequence[Network] = NETWORKS,
    validation: Callable[[Objective], Validate] | None = None,
    publish_best: bool = False,
) -> int:
    """Train on numbered batches, keeping the run's weights up to date. Returns the step reached."""
    keras.utils.set_random_seed(seed)
    with fastest_precision():
        model = Objective(manifest, networks, keep_statistics=keep_statistics)
        if not (run / CHECKPOINT).exists():
            if start is not None:
                weights_file.load_weights(model, Path(start))
            with locked(run):  # a checkpoint that stood alone would be taken for version 1's
                manifest.save(run)
        publish = partial(_publish, model, run, is_averaged=plan.ema > 0, best=publish_best)
        step = train(
            model, _feed(examples, replay), run, plan, identity, print_now, publish,
            keep_best=validation is not None, validate=validation(model) if validation else None,
        )  # fmt: skip
    weights = run / weights_file.WEIGHTS
    if (
        publish_best
        or not weights.exists()
        or weights.stat().st_mtime < (run / CHECKPOINT).stat().st_mtime
    ):
        publish()  # the best is chosen after a checkpoint, and an earlier call may have ended there
    return step


def is_exported(run: Path) -> bool:
    """Whether the run has its ONNX files. Training removes them as soon as they are out of date."""
    return all((run / f"{name}.onnx").exists() for name in NETWORKS)


def can_export() -> bool:
    exporters = ("tensorflow", "tf2onnx", "onnx")
    return keras.backend.backend() == "tensorflow" and all(map(find_spec, exporters))


def _publish(networks: Networks, run: Path, *, is_averaged: bool, best: bool) -> None:
    for name in NETWORKS:
        (run / f"{name}.onnx").unlink(missing_ok=True)
    instead = None
    if best and (run / BEST).exists():
        instead = checkpoint.load_group(run / BEST, "model", named_variables(networks))
    elif is_averaged and "ema" in checkpoint.load_header(run / CHECKPOINT)["groups"]:
        trainable = {name: v for name, v in named_variables(networks).items() if v.trainable}
        instead = checkpoint.load_group(run / CHECKPOINT, "ema", trainable)
    weights_file.save_weights(networks, run, instead)


def check_run_folder(run: Path, inputs: Sequence[Path]) -> None:
    if run.resolve().is_relative_to(SHIPPED.resolve()):
        raise ValueError(f"{run} is where the shipped weights are kept: train in another folder")
    check_is_free(run, inputs)
