"""Training the memory network, on stories or on drawings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.core.paths import StrPath, paths_among
from molxlate.nn import devices
from molxlate.nn.backend import keras
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import claimed_run
from molxlate.nn.train.loop import print_now
from molxlate.studies.ask.asker import Asker, DatasetInfo
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.name_swaps import NameSwap
from molxlate.studies.ask.question_set import QuestionSet
from molxlate.studies.ask.stories import read_stories
from molxlate.studies.batches import shuffled_batches, split
from molxlate.studies.fit import Report, StudySummary, TrainingData, digest_of, fit

_SAMPLES = 30


def train_ask(
    stories: StrPath,
    run: StrPath,
    config: AskConfig | None = None,
    *,
    validation: StrPath | None = None,
    minutes: float = math.inf,
    report: Report = print_now,
) -> StudySummary:
    """Train on a file in the bAbI format, or go on in `run`. Only the answers supervise it."""
    config, run = config or AskConfig(), Path(run)
    with claimed_run(run, paths_among(stories, validation)):
        parsed = read_stories(Path(stories))
        if validation:
            parts = parsed, read_stories(Path(validation))
        else:
            parts = split(parsed, config.held_out)
        training, held_out = ([question for story in part for question in story] for part in parts)
        sentences = {text for q in training + held_out for text in (*q.facts, q.text)}
        shown = held_out or training
        info = replace(
            DatasetInfo.of([question[1:] for question in training], sentences),
            samples=shown[:: max(1, len(shown) // _SAMPLES)][:_SAMPLES],
        )

        def prepare(asker: Asker) -> list[QuestionSet]:
            return [asker.encode(questions) for questions in (training, held_out) if questions]

        digest = digest_of([training, held_out])
        return fit_asker(config, info, run, prepare, digest, minutes, report)


def fit_asker(
    config: AskConfig,
    info: DatasetInfo,
    run: Path,
    prepare: Callable[[Asker], Sequence[QuestionSet]],
    digest: str,
    minutes: float,
    report: Report,
) -> StudySummary:
    """`prepare` gives the questions to train on, and then any to validate on."""
    with devices.all_devices(config.precision):
        keras.utils.set_random_seed(config.seed)
        asker = Asker(config, info, run)
        training, *held_out = prepare(asker)
        swap_names = NameSwap(config.interchangeable, asker.words, info.answers)

        def epoch(rng: np.random.Generator) -> Iterator[Batch]:
            for rows, size in shuffled_batches(training.lengths, batch_size, rng):
                batch = training.batch(rows, size)
                yield swap_names(batch, rng) if config.interchangeable else batch

        batch_size = devices.divisible(config.batch_size)
        validate = partial(asker.measures, held_out[0]) if held_out else None
        data = TrainingData(epoch, len(training.facts), digest, validate)
        return fit(asker.network, data, run, config, asker.describe, minutes, report)
