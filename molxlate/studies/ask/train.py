"""Training the memory network, on stories or on drawings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.core.paths import StrPath
from molxlate.nn import devices
from molxlate.nn.backend import keras
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import claimed_run
from molxlate.studies.ask.asker import Asker, Knowledge
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.name_swaps import Renaming
from molxlate.studies.ask.quiz import Quiz
from molxlate.studies.ask.stories import read_stories
from molxlate.studies.batches import shuffled_batches, split
from molxlate.studies.fit import Course, Report, Summary, digest_of, fit, print_now

_SAMPLES = 30


def train_ask(
    stories: StrPath,
    run: StrPath,
    config: AskConfig | None = None,
    *,
    validation: StrPath | None = None,
    minutes: float = math.inf,
    report: Report = print_now,
) -> Summary:
    """Train on a file in the bAbI format, or go on in `run`. Only the answers supervise it."""
    config, run = config or AskConfig(), Path(run)
    with claimed_run(run, [Path(path) for path in (stories, validation) if path]):
        told = read_stories(Path(stories))
        parts = (
            (told, read_stories(Path(validation))) if validation else split(told, config.held_out)
        )
        taught, held = ([question for story in part for question in story] for part in parts)
        sentences = {
            text for question in taught + held for text in (*question.facts, question.text)
        }
        knowledge = replace(
            Knowledge.of([question[1:] for question in taught], sentences),
            samples=(held or taught)[:: max(1, len(held or taught) // _SAMPLES)][:_SAMPLES],
        )

        def prepare(asker: Asker) -> list[Quiz]:
            return [asker.quiz(questions) for questions in (taught, held) if questions]

        return teach(config, knowledge, run, prepare, digest_of([taught, held]), minutes, report)


def teach(
    config: AskConfig,
    knowledge: Knowledge,
    run: Path,
    prepare: Callable[[Asker], Sequence[Quiz]],
    digest: str,
    minutes: float,
    report: Report,
) -> Summary:
    """`prepare` gives the quiz to train on and then, if there is one, the one to validate on."""
    with devices.all_devices(config.precision):
        keras.utils.set_random_seed(config.seed)
        asker = Asker(config, knowledge, run)
        taught, *held = prepare(asker)
        rename = Renaming(config.interchangeable, asker.words, knowledge.answers)

        def epoch(rng: np.random.Generator) -> Iterator[Batch]:
            for rows, size in shuffled_batches(taught.lengths, batch_size, rng):
                batch = taught.batch(rows, size)
                yield rename(batch, rng) if config.interchangeable else batch

        batch_size = devices.divisible(config.batch_size)
        validate = partial(asker.measures, held[0]) if held else None
        course = Course(epoch, len(taught.facts), digest, validate)
        return fit(asker.network, course, run, config, asker.describe, minutes, report)
