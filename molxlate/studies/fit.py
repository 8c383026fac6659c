"""A study's model, through the one training loop."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from molxlate.io.digests import digest
from molxlate.nn import checkpoint, devices
from molxlate.nn.backend import count_trainable, keras
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.loop import BEST, CHECKPOINT, Plan, train
from molxlate.nn.train.selection import Validate
from molxlate.studies.settings import StudyConfig

Report: TypeAlias = Callable[[str], None] | None  # None prints nothing
Epoch: TypeAlias = Callable[[np.random.Generator], Iterable[Batch]]

_FREE_TO_CHANGE = (
    *("epochs", "rate", "checkpoints", "precision", "ema", "awp", "awp_start"),
    *("data_files", "eval_sentences", "orders"),  # the data is known by its digest
)


@dataclass(frozen=True)
class StudySummary:
    run: Path
    finished: bool
    epochs: float
    seconds: float  # of training, with compiling and without validation
    examples: int  # in an epoch
    measures: Mapping[str, float]  # of the weights that are kept, on the validation data

    @property
    def per_second(self) -> float:
        return self.epochs * self.examples / self.seconds

    def __str__(self) -> str:
        state = "finished" if self.finished else "stopped for time"
        scores = ", ".join(
            f"{name} {value:.4g}"
            for name, value in self.measures.items()
            if name != "distance" and not name.startswith("angle")
        )
        return (
            f"{self.run} {state} after {self.epochs:.3g} epochs and {self.seconds / 60:.1f} "
            f"minutes, at {self.per_second:,.0f} examples a second"
        ) + f"; validation: {scores}" * bool(scores)


@dataclass(frozen=True)
class TrainingData:
    """What a model is trained on, and how it is validated."""

    epoch: Epoch
    examples: int
    digest: str  # of the data: a run goes on only with the same
    validate: Validate | None


def fit(
    model: keras.Model,
    data: TrainingData,
    run: Path,
    config: StudyConfig,
    describe: Callable[[], None],
    minutes: float,
    report: Report,
) -> StudySummary:
    """Train in `run`, or go on there. `describe` writes what is needed to open the run."""

    def epoch(number: int) -> Iterator[Batch]:
        rng = np.random.default_rng([config.seed, number])
        return chain.from_iterable(data.epoch(rng) for _ in count())

    # Epochs are made equally long, so that a step says where in the data a run is.
    length = sum(1 for _ in data.epoch(np.random.default_rng(0)))

    def batches(step: int) -> Iterator[Batch]:
        first, done = divmod(step, length)
        epochs = (islice(epoch(number), length) for number in count(first))
        return islice(chain.from_iterable(epochs), done, None)

    steps, shared = config.epochs * length, ("weight_decay", "ema", "fgm", "awp", "awp_start")
    plan = Plan(
        steps,
        config.rate,
        max(1, round(config.warmup * steps)),
        minutes=minutes,
        save_steps=length * math.ceil(config.epochs / config.checkpoints),
        **{name: getattr(config, name) for name in shared},
    )
    settings = {name: v for name, v in asdict(config).items() if name not in _FREE_TO_CHANGE}
    if settings.get("priors") is False:  # as in the checkpoints of 0.1.0, which lack the setting
        settings["priors"] = None
    report = or_silent(report)
    report(f"training {count_trainable([model]):,} parameters on {devices.describe_devices()}")
    step = train(
        model,
        batches,
        run,
        plan,
        settings | {"data": data.digest},
        report,
        describe,
        keep_best=True,
        validate=data.validate,
    )
    describe()  # an earlier call may have been cut off between its checkpoint and this
    seconds = checkpoint.load_header(run / CHECKPOINT)["seconds"]
    measures = checkpoint.load_header(run / BEST)["measures"]
    return StudySummary(run, step >= steps, step / length, seconds, data.examples, measures)


def or_silent(report: Report) -> Callable[[str], None]:
    return report or (lambda _: None)


def digest_of(items: Iterable[Any]) -> str:
    """Runs store this, so the `repr` of a `Pair` or a `Question` must never change."""
    return digest(repr(item).encode() for item in items)
