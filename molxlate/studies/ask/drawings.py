"""Questions about drawings of molecules."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molxlate.api.read import read
from molxlate.core.paths import StrPath, paths_among
from molxlate.images.loader import load_ink
from molxlate.images.picture import Picture
from molxlate.images.search import find_images, most_readable
from molxlate.io.outputs import copy_file
from molxlate.io.tables import read_rows
from molxlate.nn.train.folder import claimed_run, locked
from molxlate.nn.train.loop import print_now
from molxlate.parallel.pool import ordered_map
from molxlate.studies.ask.asker import Answer, Asker, DatasetInfo, ErrorRates
from molxlate.studies.ask.chemistry import gist
from molxlate.studies.ask.config import AskConfig, DrawingsConfig
from molxlate.studies.ask.examples import DrawingExample, drawn_example, labelled_example
from molxlate.studies.ask.question_set import QuestionSet
from molxlate.studies.ask.regions import PREPARATION, SPOTTER, Regions, regions_of
from molxlate.studies.ask.train import fit_asker
from molxlate.studies.batches import split
from molxlate.studies.fit import Report, StudySummary, digest_of, or_silent
from molxlate.studies.molecules import Molecules, listed


class DrawingAnswer(NamedTuple):
    answer: Answer
    regions: Regions  # what its attention is over

    def __str__(self) -> str:
        return str(self.answer)


def train_ask_drawings(
    molecules: Molecules,
    run: StrPath,
    config: AskConfig | None = None,
    *,
    limit: int = 4000,
    minutes: float = math.inf,
    report: Report = print_now,
) -> StudySummary:
    """Draw the first `limit` molecules, in every style, and learn each question about each."""
    config, run = config or DrawingsConfig(), Path(run)
    with claimed_run(run, paths_among(molecules)):
        texts = listed(molecules, limit)
        with locked(run):
            if not (run / SPOTTER).exists():
                copy_file(PREPARATION.folder / SPOTTER, run / SPOTTER)
        or_silent(report)(f"drawing {len(texts):,} molecules")
        drawn = ordered_map(partial(drawn_example, run), enumerate(texts), chunk_size=32)
        examples = [example for example in drawn if example and len(example.features)]
        if not examples:
            raise ValueError("none of the molecules can be drawn: give SMILES or InChIs")
        or_silent(report)(f"{len(texts) - len(examples):,} could not be drawn")
        training, held_out = split(examples, config.held_out)
        info = DatasetInfo.of(asked for example in training for asked in example.asked)
        info = replace(info, channels=examples[0].features.shape[1])

        def prepare(asker: Asker) -> list[QuestionSet]:
            means = [example.features.mean(axis=0, dtype=np.float32) for example in training]
            assert asker.network.region
            asker.network.region.mean.assign(np.mean(means, axis=0))
            return [_encode(asker, part) for part in (training, held_out) if part]

        return fit_asker(config, info, run, prepare, digest_of(texts), minutes, report)


def ask_drawing(asker: Asker, picture: Picture, question: str) -> DrawingAnswer:
    """`question` is one that the run was trained on, give or take words such as `there`."""
    known = {gist(own): own for own in _questions(asker)}
    if gist(question) not in known:
        raise ValueError(f"this run can answer only these: {' '.join(known.values())}")
    reading = read(picture, min_confidence=0)  # any guess will do: the answer does not rest on it
    if not reading.smiles:  # the network would answer about any picture
        raise ValueError(f"the picture shows no molecule: {reading.error}")
    regions = regions_of(load_ink(picture), asker.run)
    return DrawingAnswer(asker.answer(regions.features, known[gist(question)]), regions)


def evaluate_drawings(asker: Asker, folder: StrPath, labels: StrPath) -> dict[str, ErrorRates]:
    """Each question's error rates, and those of "all", on images with a table of their InChIs.

    A drawing in which no atom is found counts as wrong. One without a valid InChI is left out.
    """
    questions = _questions(asker)
    inchis = {row.image_id: row.inchi for row in read_rows(Path(labels))}
    by_stem = defaultdict(list)
    for path in find_images([folder]):
        by_stem[Path(path).stem].append(path)
    given = [(p, inchis.get(name)) for name, own in by_stem.items() for p in most_readable(own)]
    labelled = [(path, inchi) for path, inchi in given if inchi]
    made = ordered_map(partial(labelled_example, asker.run), labelled, chunk_size=32)
    examples = list(filter(None, made))
    if not any(len(example.features) for example in examples):
        raise ValueError(f"{folder} holds no drawing of which {labels} has a valid InChI")
    rates = {}
    for question in questions:
        own = [e._replace(asked=[a for a in e.asked if a[0] == question]) for e in examples]
        asked = [example.asked[0] for example in own]
        rates[question] = asker.error_rates(_encode(asker, own), asked)
    errors = np.mean([own[1:] for own in rates.values()], axis=0).tolist()
    return rates | {"all": ErrorRates(len(questions) * len(examples), *errors)}


def _questions(asker: Asker) -> list[str]:
    if not asker.knowledge.channels:
        raise ValueError(f"{asker.run} was trained on stories, not on drawings")
    return list(asker.knowledge.usual)


def _encode(asker: Asker, examples: Sequence[DrawingExample]) -> QuestionSet:
    """Of the drawings in which an atom was found."""
    examples = [example for example in examples if len(example.features)]
    facts = [example.features for example in examples for _ in example.asked]
    asked = [own for example in examples for own in example.asked]
    return QuestionSet.of(facts, asked, asker.words, asker.knowledge.answers)
