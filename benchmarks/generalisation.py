"""How well a translator reads molecules that it never saw, from their image files.

python benchmarks/generalisation.py DATA RECORDS RUN

It leaves out the images that chose the weights, and any whose label was trained on.
"""

import argparse
import time
from pathlib import Path
from random import Random

import numpy as np

import molxlate
from molxlate.api.models import ModelChoice
from molxlate.chem.scores import score
from molxlate.core.competition import image_path
from molxlate.io.tables import read_rows
from molxlate.translator.data.records import Records
from molxlate.translator.reranker import Reranker
from molxlate.translator.spec import ModelSpec
from molxlate.translator.translator import Translator


def unseen(data: Path, records: Path, run: Path) -> dict[Path, str]:
    held_out = {e.image_id: e.inchi for e in Records(records).examples("validation")}
    rows = read_rows(data / "train_labels.csv")
    trained_on = {row.inchi for row in rows if row.image_id not in held_out}
    rest = list(held_out.items())[ModelSpec.load(run).config.validation_size :]
    return {
        image_path(data, "train", name): label for name, label in rest if label not in trained_on
    }


def report(name: str, model: ModelChoice, images: list[Path], labels: list[str]) -> None:
    list(molxlate.read_many(images[:64], model=model))  # compiles
    start = time.perf_counter()
    readings = list(molxlate.read_many(images, model=model, min_confidence=0))
    rate = len(images) / (time.perf_counter() - start)
    scores = score(zip((reading.inchi for reading in readings), labels, strict=True))
    right = np.array([r.inchi == label for r, label in zip(readings, labels, strict=True)])
    sure = np.array([reading.confidence >= 0.9 for reading in readings])
    kept = f"{sure.mean():.1%}, {right[sure].mean():.1%}" if sure.any() else "none"
    print(
        f"| {name} | {scores.exact:.1%} | {scores.valid.value:.1%} | {kept} | {rate:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "records", "run"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    pairs = unseen(arguments.data, arguments.records, arguments.run)
    images, labels = list(pairs), list(pairs.values())
    greedy = Translator(arguments.run, beams=1)
    print(f"| {len(pairs):,} images | exact | valid | confidence ≥ 0.9: kept, right | images/s |")
    print("| --- " * 5 + "|")
    report("4 beams", arguments.run, images, labels)
    report("greedy", greedy, images, labels)
    report("greedy, images shuffled", greedy, Random(0).sample(images, len(images)), labels)
    report("the shipped reader", None, images, labels)
    report("the shipped reader, reranked", Reranker(greedy), images, labels)


if __name__ == "__main__":
    main()
