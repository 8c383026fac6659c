"""Exact match and confidence on each labelled set, apart for the third that is set aside.

    python benchmarks/accuracy.py FOLDER... [--model RUN]    (each holds images/ and labels.csv)

An empty label means that no InChI may be given.
"""

import argparse
from pathlib import Path

import numpy as np

import molxlate
from labelled_sets import contradicted, is_set_aside
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.results.options import MIN_CONFIDENCE


def print_rows(folder: Path, model: Path | None) -> None:
    labels = {row.image_id: row.inchi for row in read_rows(folder / "labels.csv")}
    files = find_images([folder / "images"])
    readings = list(molxlate.read_many(files, model=model, min_confidence=0))
    given = np.array(
        [r.withhold_below(MIN_CONFIDENCE).inchi == labels[r.image_id] for r in readings]
    )
    guessed = np.array([r.inchi == labels[r.image_id] for r in readings])
    is_sure = np.array([r.confidence >= 0.9 for r in readings])
    is_sound = np.array([r.image_id not in contradicted() for r in readings])
    is_aside = np.array([is_set_aside(r.image_id) for r in readings])
    for name, part in (("development", ~is_aside), ("set aside", is_aside)):
        shares = " | ".join(f"{each[part].mean():.1%}" for each in (given, guessed, is_sure))
        sure = guessed[part & is_sure & is_sound]
        print(f"| {folder.name} | {name} | {part.sum()} | {shares} | {sure.sum()} of {len(sure)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    print("| set | part | drawings | exact | with every guess | at 0.9 | right of those |")
    print("| --- " * 7 + "|")
    for each in options.folders:
        print_rows(each, options.model)
