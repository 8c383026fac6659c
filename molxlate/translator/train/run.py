"""Training a translator and then, if it is asked for, its refiner."""

import math
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import Levenshtein
import numpy as np

from molxlate.core.paths import StrPath, paths_among
from molxlate.nn import checkpoint, devices
from molxlate.nn.backend import count_trainable, keras
from molxlate.nn.best import BEST, load_best
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import claimed_run
from molxlate.nn.train.loop import CHECKPOINT, Plan, print_now, train
from molxlate.translator.config import Config, make_config
from molxlate.translator.data.buckets import BatchStream
from molxlate.translator.data.sources import Source, open_source
from molxlate.translator.folder import SPEC_FILE
from molxlate.translator.networks import build, inference
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.refiner import Refiner
from molxlate.translator.spec import ModelSpec, fitted
from molxlate.translator.train.training_set import TrainingSet

FEATURES = ".features"  # a folder in a run, until it is finished
_REFINER_RATE = 2e-3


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
    config: Config | None = None,
    *,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    resume_from: StrPath | None = None,
    cache: StrPath | None = None,
    report: Callable[[str], None] = print_now,
) -> TranslatorSummary:
    """Train on a folder of records, or on drawings of a list of molecules, on every device.

    Calling it again goes on from `run`, or from `resume_from`, an earlier run that is only read.
    `cache` is a folder in which several runs can share a fixed trunk's features.
    """
    began, run, earlier = time.monotonic(), Path(run), Path(resume_from) if resume_from else None
    config = config or make_config()
    plan = _plan(config, minutes, finish_in_time)
    with claimed_run(run, paths_among(data, cache)), devices.all_devices(config.precision):
        stored = _stored_spec(run, earlier)
        source = open_source(data, preparation=stored.preparation if stored else None)
        network, spec = _network(fitted(config, source), source, stored)
        weights = count_trainable([network])
        report(f"training {weights:,} parameters on {devices.describe_devices()}")
        training_set = TrainingSet(network, source, Path(cache or run / FEATURES), report)
        trainer = _Trainer(source, training_set, report)

        if not earlier and not (run / CHECKPOINT).exists():
            training_set.prepare()  # now, so that it does not count as training

        def within_time(plan: Plan, share: float) -> Plan:
            left = minutes - (time.monotonic() - began) / 60
            return replace(plan, minutes=minutes * share if finish_in_time else max(left, 1e-9))

        share = config.steps / (config.steps + config.refiner_steps)
        step = trainer.train_network(network, spec, run, within_time(plan, share), earlier)
        finished = finish_in_time or step >= config.steps
        if finished and config.refiner_steps:
            plan = within_time(_refiner_plan(config, plan), 1 - share)
            refiner_step = trainer.train_refiner(network, run, plan, earlier)
            finished = finish_in_time or refiner_step >= plan.steps
        if finished and (run / FEATURES).exists():
            shutil.rmtree(run / FEATURES)
        return TranslatorSummary(run, step, finished, checkpoint.load_header(run / BEST))


@dataclass(frozen=True)
class _Trainer:
    source: Source
    training_set: TrainingSet
    report: Callable[[str], None]

    def train_network(
        self,
        network: TranslatorNetwork,
        spec: ModelSpec,
        run: Path,
        plan: Plan,
        earlier: Path | None,
    ) -> int:
        def decode(batch: Batch) -> Any:
            return inference.decode([network], [batch], beams=1)

        describe = partial(spec.save, run)  # only once the loop has accepted the settings
        step = train(
            network,
            self.training_set.trimmed_batches,
            run,
            plan,
            spec.identity() | self.source.identity(),
            self.report,
            describe,
            keep_best=True,
            validate=self._validator(decode, [network], network.config),
            resume_from=earlier,
        )
        describe()
        return step

    def train_refiner(
        self, network: TranslatorNetwork, run: Path, plan: Plan, earlier: Path | None
    ) -> int:
        """It learns to turn the best weights' own greedy output into the labels."""
        config, folder = network.config, run / build.REFINER
        load_best(network, run)
        keras.utils.set_random_seed(config.seed)
        refiner = Refiner(config.refiner_width, network.vocabulary)
        if folder.exists() and not build.refines(folder, run):
            shutil.rmtree(folder)  # it corrects the mistakes of weights that are gone
        first_pass = Compiled(
            lambda batch: inference.decode([network], [batch], beams=1, keep_steps=True).steps,
            [network],
            config.batch_size,
        )

        def batches(first_step: int) -> BatchStream:
            with closing(self.training_set.batches(config.steps + first_step)) as stream:
                for batch in stream:
                    tokens = batch.pop("tokens")
                    padding = (0, 0), (0, config.max_tokens - tokens.shape[1])
                    yield {"steps": first_pass(batch), "tokens": np.pad(tokens, padding)}

        def decode(batch: Batch) -> Any:
            return inference.decode_and_refine([network], refiner, [batch])

        self.report("training the refiner")
        begun = earlier and build.refines(earlier / build.REFINER, run)
        return train(
            refiner,
            batches,
            folder,
            plan,
            build.refiner_identity(run) | {"refiner_width": config.refiner_width},
            self.report,
            keep_best=True,
            validate=self._validator(decode, [network, refiner], config),
            resume_from=earlier / build.REFINER if earlier and begun else None,
        )

    def _validator(
        self, decode: Callable[[Batch], Any], models: Sequence[keras.Model], config: Config
    ) -> Callable[[], dict[str, float]] | None:
        if not (config.validation_size and self.source.count("validation")):
            return None
        compiled = Compiled(decode, models, config.batch_size)
        to_text = self.source.vocabulary.decode

        def validate() -> dict[str, float]:
            pictures = dict(self.training_set.validation)
            labels = map(to_text, pictures.pop("tokens"))
            texts = map(to_text, compiled(pictures).tokens[:, 0])
            distances = np.array(list(map(Levenshtein.distance, texts, labels)))
            return {"distance": distances.mean(), "exact": np.mean(distances == 0)}

        return validate


def _stored_spec(*folders: Path | None) -> ModelSpec | None:
    """That of the run to go on with, if one has reached a checkpoint."""
    for folder in folders:
        if folder and (folder / SPEC_FILE).exists() and (folder / CHECKPOINT).exists():
            return ModelSpec.load(folder)
    return None


def _network(
    config: Config, source: Source, stored: ModelSpec | None
) -> tuple[TranslatorNetwork, ModelSpec]:
    """A run that goes on has its own copy of the trunk, and fetches nothing."""
    size, vocabulary = source.image_size, source.vocabulary
    trunk = config.encoder, config.weights
    if stored and (stored.config.encoder, stored.config.weights) == trunk:
        spec = replace(stored, config=config, image_size=size, vocabulary=vocabulary)
        return build.blank_network(spec), spec
    return build.new_network(config, size, vocabulary, source.preparation)


def _plan(config: Config, minutes: float, finish_in_time: bool) -> Plan:
    shared = "weight_decay", "cooldown", "muon", "ema", "fgm", "awp", "awp_start", "average_last"
    return Plan(
        config.steps,
        config.rate,
        config.warmup_steps,
        minutes=minutes,
        finish_in_time=finish_in_time,
        decay="inverse_sqrt",
        save_steps=config.save_steps,
        **{name: getattr(config, name) for name in shared},
    )


def _refiner_plan(config: Config, main: Plan) -> Plan:
    steps = config.refiner_steps
    plan = Plan(steps, _REFINER_RATE, math.ceil(steps / 10), save_steps=config.save_steps)
    return replace(plan, minutes=main.minutes, finish_in_time=main.finish_in_time)
