"""Fit a reader's confidence, and report it with each labelled set left out in turn.

    python benchmarks/fit_confidence.py RUN MOLECULES FOLDER... [--font FOLDER]

Each folder holds images/ and labels.csv. A third of each is set aside, and never fitted on.
Nor are the drawings in contradicted_labels.csv.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from confidence_examples import Example, example
from labelled_sets import contradicted, is_set_aside
from molxlate.images.loader import load_ink
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.parallel.pool import ordered_map
from molxlate.reader.confidence import BIAS, ConfidenceModel
from molxlate.reader.crop import NothingToRead
from molxlate.reader.features import Features
from molxlate.reader.folder import open_reader
from molxlate.reader.rejection import reject
from molxlate.synth.lettering import find_fonts
from molxlate.synth.lists import read_entries

_SYNTHETIC = "synthetic"
_RIDGE = 1.0


class Outcome(NamedTuple):
    source: str
    features: Features
    is_structure: bool
    is_answer: bool  # it has an InChI, and is one structure
    is_right: bool


def outcome(run: Path, source: str, given: Example) -> Outcome | None:
    """None where the reader finds no molecule at all."""
    try:
        choice = open_reader(run).choose(given.ink)
    except NothingToRead:
        return None
    inchi = choice.coverage.guess.molecule.inchi
    try:
        reject(choice.coverage, is_structure=1)
    except NothingToRead:
        inchi = ""
    is_right = inchi == given.inchi != ""
    return Outcome(source, choice.features, given.inchi is not None, bool(inchi), is_right)


def _labelled(run: Path, entry: tuple[str, str, str]) -> Outcome | None:
    source, file, inchi = entry
    return outcome(run, source, Example(load_ink(file), inchi))


def _synthetic(run: Path, molecules: Path, fonts: Sequence[Path], seed: int) -> Outcome | None:
    with suppress(ValueError, RuntimeError):
        return outcome(run, _SYNTHETIC, example(_listed(molecules), fonts, Random(seed)))
    return None


@cache
def _listed(molecules: Path) -> list[str]:
    return [entry.text for entry in islice(read_entries(molecules), 50_000)]


def entries(folder: Path) -> Iterator[tuple[str, str, str]]:
    labels = {row.image_id: row.inchi for row in read_rows(folder / "labels.csv")}
    for file in find_images([folder / "images"]):
        if (name := Path(file).stem) not in contradicted() and not is_set_aside(name):
            yield folder.name, file, labels[name]


def logistic(rows: Sequence[Features], truths: Sequence[bool]) -> dict[str, float]:
    """Ridge regression by Newton's method."""
    names = [BIAS, *sorted({name for row in rows for name in row})]
    x = np.array([[1.0, *(row.get(name, 0) for name in names[1:])] for row in rows])
    weights, ridge = np.zeros(len(names)), np.diag([1e-3] + [_RIDGE] * len(names[1:]))
    for _ in range(30):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        gradient = x.T @ (p - truths) + ridge @ weights
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + ridge, gradient)
    return dict(zip(names, weights.round(4).tolist(), strict=True))


def fit(outcomes: Sequence[Outcome]) -> ConfidenceModel:
    shown = [each for each in outcomes if each.is_structure and each.is_answer]
    return ConfidenceModel(
        logistic([each.features for each in outcomes], [each.is_structure for each in outcomes]),
        logistic([each.features for each in shown], [each.is_right for each in shown]),
    )


def report(outcomes: Sequence[Outcome]) -> None:
    print("| left out | answers | right | at 0.9 | right of those | below 0.5 | right of those |")
    print("| --- " * 7 + "|")
    for source in sorted({each.source for each in outcomes} - {_SYNTHETIC}):
        model = fit([each for each in outcomes if each.source != source])
        own = [e for e in outcomes if e.source == source and e.is_answer]
        confidences = np.array([model.confidence(each.features) for each in own])
        right = np.array([each.is_right for each in own])
        parts = (np.ones(len(own), bool), confidences >= 0.9, confidences < 0.5)
        print(f"| {source} |", *(f"{part.sum()} | {right[part].sum()} |" for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("molecules", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--font", action="append", default=[])
    parser.add_argument("--drawings", type=int, default=5000, help="synthetic ones to make")
    given = parser.parse_args()
    run = given.run.absolute()

    # The glance gives way when the confidence is low, so begin from one that never is.
    ConfidenceModel({BIAS: 9}, {BIAS: 9}).save(run)
    listed = [entry for folder in given.folders for entry in entries(folder)]
    drawn = partial(_synthetic, run, given.molecules, find_fonts(given.font))
    found = [
        *ordered_map(partial(_labelled, run), listed, chunk_size=16),
        *ordered_map(drawn, range(given.drawings), chunk_size=16),
    ]
    outcomes = [each for each in found if each]
    fit(outcomes).save(run)
    report(outcomes)


if __name__ == "__main__":
    main()
