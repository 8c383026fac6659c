"""Training a translator and then, if it is asked for, its refiner."""

import math
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath, paths_among
from molxlate.nn import checkpoint, devices
from molxlate.nn.backend import count_trainable
from molxlate.nn.best import BEST
from molxlate.nn.names import named_variables
from molxlate.nn.train.folder import claimed_run
from molxlate.nn.train.loop import CHECKPOINT, Plan, print_now, train
from molxlate.translator.config import Config, make_config
from molxlate.translator.data.examples import Fold
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.mixture import Mixture
from molxlate.translator.data.sources import open_source
from molxlate.translator.folder import SPEC_FILE, run_folder
from molxlate.translator.networks import build, inference
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.warm_start import warm_network
from molxlate.translator.spec import ModelSpec, fitted
from molxlate.translator.train.refiner import refiner_plan, train_refiner
from molxlate.translator.train.training_set import TrainingSet
from molxlate.translator.train.validation import validator

FEATURES = ".features"  # a folder in a run, until it is finished
_OF_THE_PLAN = "weight_decay cooldown muon ema fgm awp awp_start average_last save_steps accumulate"


@dataclass(frozen=True)
class TranslatorSummary:
    run: Path
    step: int
    finished: bool  # with its refiner, if it is to have one
    best: Mapping[str, Any]  # the "step", kind of "weights" and "measures" of those that are kept

    def __str__(self) -> str:
        state = "finished" if self.finished else "stopped for time"
        kept = f"{self.run} {state} at step {self.step:,}; it reads with the {self.best['weights']}"
        scores = ""
        if measures := self.best["measures"]:
            scores = " (validation: distance {distance:.2f}, {exact:.1%} exact)".format(**measures)
        return f"{kept} weights of step {self.best['step']:,}{scores}"


def train_translator(
    data: StrPath,
    run: StrPath,
    config: Config | TranslatorNetwork | None = None,
    *,
    mix: Mapping[StrPath, float] | None = None,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    last_leg: bool = False,
    resume_from: StrPath | None = None,
    cache: StrPath | None = None,
    report: Callable[[str], None] = print_now,
) -> TranslatorSummary:
    """Train on a folder of records, or on drawings of a list of molecules, on every device.

    In place of a config, it takes a network that `build_network` gave, and trains that one.
    `mix` has more of either, each with its weight in a batch beside a weight of 1 for `data`.
    Calling it again goes on from `run`, or from `resume_from`, an earlier run that is only read.
    With `last_leg`, the rate is cooled and the run finished within this call's `minutes`.
    `cache` is a folder in which several runs can share a fixed trunk's features.
    """
    began, run, earlier = time.monotonic(), Path(run), Path(resume_from) if resume_from else None
    given = config if isinstance(config, TranslatorNetwork) else None
    config, mix = given.config if given else config or make_config(), mix or {}
    timing = {"minutes": minutes, "finish_in_time": finish_in_time, "last_leg": last_leg}
    plan = replace(_plan(config), **timing)  # type: ignore[arg-type]

    def within_time(plan: Plan, share: float, of_the_rest: float) -> Plan:
        left = max(minutes - (time.monotonic() - began) / 60, 1e-9) * (
            of_the_rest if last_leg else 1
        )
        own = minutes * share if finish_in_time else left
        return replace(plan, minutes=own, finish_in_time=finish_in_time, last_leg=last_leg)

    with claimed_run(run, paths_among(data, cache, *mix)), devices.all_devices(config.precision):
        network, spec, source, labels = _opened(data, config, mix, _stored_spec(run, earlier))
        if given:
            network = build.checked_against(given, network)
        report(
            f"training {count_trainable([network]):,} parameters on {devices.describe_devices()}"
        )
        training_set = TrainingSet(network, source, labels, Path(cache or run / FEATURES), report)
        if not earlier and not (run / CHECKPOINT).exists():
            training_set.prepare()  # now, so that it does not count as training

        share = config.steps / (config.steps + config.refiner_steps)
        describe = partial(spec.save, run)  # only once the loop has accepted the settings
        step = train(
            network,
            training_set.trimmed_batches,
            run,
            within_time(plan, share, share),
            spec.identity() | source.identity(),
            report,
            describe,
            keep_best=True,
            validate=validator(
                lambda batch: inference.decode([network], [batch], beams=1), [network], training_set
            ),
            resume_from=earlier,
        )
        describe()
        finished = plan.ends_in_time or step >= config.steps
        if finished and config.refiner_steps:
            plan = within_time(refiner_plan(config), 1 - share, 1)
            refiner_step = train_refiner(network, training_set, run, plan, earlier, report)
            finished = plan.ends_in_time or refiner_step >= plan.steps
        if finished and (run / FEATURES).exists():
            shutil.rmtree(run / FEATURES)
        return TranslatorSummary(run, step, finished, checkpoint.load_header(run / BEST))


def build_network(
    data: StrPath,
    config: Config,
    mix: Mapping[StrPath, float] | None = None,
    begun: StrPath | None = None,
) -> TranslatorNetwork:
    """The network that training would begin with, to look at. `begun` is a run to go on from."""
    stored = _stored_spec(Path(begun) if begun else None)
    with devices.all_devices(config.precision):
        network = _opened(data, config, mix or {}, stored)[0]
        if begun and stored:
            checkpoint.restore(Path(begun, CHECKPOINT), "model", named_variables(network))
    return network


def _opened(
    data: StrPath, config: Config, mix: Mapping[StrPath, float], stored: ModelSpec | None
) -> tuple[TranslatorNetwork, ModelSpec, Mixture, Labels]:
    """The data, and a network fitted to it. `stored` is the spec of a run that is to go on."""
    # By name alone, as an input may be mounted elsewhere the next time.
    if stored and Path(config.start_from).name not in ("", Path(stored.config.start_from).name):
        raise ValueError(f"the run has begun, and not from {config.start_from}: give a new folder")
    start = run_folder(config.start_from) if config.start_from and not stored else None
    before = stored or (ModelSpec.load(start) if start else None)
    fold = Fold(config.folds, config.fold) if config.folds else None
    source = Mixture(open_source(data, None, before.preparation if before else None, fold), mix)
    labels = Labels(source, config.target)
    config = fitted(config, labels, before.config if before else None)
    size, vocabulary = source.image_size, labels.vocabulary
    if start and before and fold:
        _require_unseen(fold, start, before.config, data)
    if start:
        network, spec = warm_network(start, config, size, vocabulary)
    elif stored and (stored.config.encoder, stored.config.weights) == (
        config.encoder,
        config.weights,
    ):
        # It has its own copy of the trunk, and fetches nothing.
        spec = replace(stored, config=config, image_size=size, vocabulary=vocabulary)
        network = build.blank_network(spec)
    else:
        network, spec = build.new_network(config, size, vocabulary, source.preparation)
    return network, spec, source, labels


def _require_unseen(fold: Fold, start: Path, theirs: Config, data: StrPath) -> None:
    """A fold cannot judge weights that were trained on it."""
    if theirs.folds:
        has_seen = fold != Fold(theirs.folds, theirs.fold)
    else:
        path = start / CHECKPOINT
        trained = checkpoint.load_header(path).get("identity", {}) if path.exists() else {}
        has_seen = open_source(data).identity().items() <= trained.items()
    if has_seen:
        raise ValueError(
            f"{start} was not trained with fold {fold.number} of {fold.folds} held out: "
            "start from a run of that fold, or from one that had other data and no folds"
        )


def _stored_spec(*folders: Path | None) -> ModelSpec | None:
    """That of the run to go on with, if one has reached a checkpoint."""
    for folder in folders:
        if folder and (folder / SPEC_FILE).exists() and (folder / CHECKPOINT).exists():
            return ModelSpec.load(folder)
    return None


def _plan(config: Config) -> Plan:
    shared = {name: getattr(config, name) for name in _OF_THE_PLAN.split()}
    return Plan(config.steps, config.rate, config.warmup_steps, decay="inverse_sqrt", **shared)
