"""Fit a reader's confidence, and report it with each labelled set left out in turn.

    python benchmarks/fit_confidence.py RUN MOLECULES FOLDER... [--font FOLDER] [--cache FOLDER]

Each folder holds images/ and labels.csv. A third of each is set aside, and never fitted on.
Nor are the drawings in contradicted_labels.csv.
"""

import argparse
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from labelled_sets import contradicted, is_set_aside
from molxlate.images.loader import load_ink
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.parallel.pool import ordered_map
from molxlate.reader.train.confidence.examples import SyntheticExamples
from molxlate.reader.train.confidence.fit import Example, Outcome, fit, outcome
from molxlate.synth.lettering import find_fonts

_SYNTHETIC, _MARKUSH = "synthetic", "half of the synthetic Markush structures and fragments"


def _labelled(reader: Path, entry: tuple[str, str, str]) -> tuple[str, Outcome | None]:
    source, file, inchi = entry
    return source, outcome(reader, Example(load_ink(file), inchi))


def _synthetic(reader: Path, made: SyntheticExamples, number: int) -> tuple[str, Outcome | None]:
    given = made(number)
    is_markush = bool(given and given.answer and not given.answer.startswith("InChI="))
    return _MARKUSH if is_markush and number % 2 else _SYNTHETIC, given and outcome(reader, given)


def entries(folder: Path) -> Iterator[tuple[str, str, str]]:
    labels = {row.image_id: row.inchi for row in read_rows(folder / "labels.csv")}
    for file in find_images([folder / "images"]):
        if (name := Path(file).stem) not in contradicted() and not is_set_aside(name):
            yield folder.name, file, labels[name]


def report(sources: Mapping[str, list[Outcome]]) -> None:
    print("| left out | answers | right | at 0.9 | right of those | below 0.5 | right of those |")
    print("| --- " * 7 + "|")
    for source in sorted(sources.keys() - {_SYNTHETIC}):
        model = fit([each for other in sources if other != source for each in sources[other]])
        own = [each for each in sources[source] if each.is_answer]
        confidences = np.array([model.confidence(each.features) for each in own])
        right = np.array([each.is_right for each in own], bool)
        parts = (np.ones(len(own), bool), confidences >= 0.9, confidences < 0.5)
        print(f"| {source} |", *(f"{part.sum()} | {right[part].sum()} |" for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("molecules", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--font", action="append", default=[])
    parser.add_argument("--drawings", type=int, default=4000, help="synthetic ones to make")
    parser.add_argument("--cache", type=Path, help="a folder to keep them in, for other readers")
    given = parser.parse_args()

    listed = [entry for folder in given.folders for entry in entries(folder)]
    made = SyntheticExamples(given.molecules, find_fonts(given.font), given.cache)
    found = [
        *ordered_map(partial(_labelled, given.run), listed, chunk_size=16),
        *ordered_map(partial(_synthetic, given.run, made), range(given.drawings), chunk_size=16),
    ]
    sources: dict[str, list[Outcome]] = {}
    for source, each in found:
        if each:
            sources.setdefault(source, []).append(each)
    fit([each for outcomes in sources.values() for each in outcomes]).save(given.run)
    report(sources)


if __name__ == "__main__":
    main()
