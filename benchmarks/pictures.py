"""How well drawings read as people save them, and how often other pictures are declined.

python benchmarks/pictures.py FOLDER... [--sample 30] [--seed 0]

Each folder holds images/ and labels.csv.
"""

import argparse
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random
from statistics import median

from PIL import Image

import molxlate
from file_variants import VARIANTS, saved, scaled
from molxlate.io.tables import read_rows
from molxlate.reader.train.confidence.other_pictures import NOT_MOLECULES, ONE_COMPOUND, SEVERAL

_SHORTEST_BOND = 15  # pixels


def sampled(folder: Path, count: int, seed: int) -> Iterator[tuple[Image.Image, str]]:
    files = {file.stem: file for file in (folder / "images").iterdir()}
    for row in Random(seed).sample(list(read_rows(folder / "labels.csv")), count):
        with Image.open(files[row.image_id]) as picture:
            yield picture.convert("L"), row.inchi


def with_short_bonds(picture: Image.Image) -> bytes:
    reading = molxlate.read(picture)
    points = [(atom.x, atom.y) for atom in reading.atoms]
    lengths = [math.dist(points[bond.begin], points[bond.end]) for bond in reading.bonds]
    return saved(scaled(picture, _SHORTEST_BOND / median(lengths or [60])))


def print_variants(folders: list[Path], count: int, seed: int) -> None:
    samples = [list(sampled(folder, count, seed)) for folder in folders]
    print_row("exact match", *(folder.name for folder in folders), "all")
    ways = {"plain": saved, **VARIANTS, f"bonds of {_SHORTEST_BOND} px": with_short_bonds}
    for name, save in ways.items():
        right = [
            [
                molxlate.read(save(picture), min_confidence=0).inchi == label
                for picture, label in sample
            ]
            for sample in samples
        ]
        print_row(name, *map(share, right), share(one for some in right for one in some))


def print_pages(count: int, seed: int) -> None:
    print_row("", "as wanted")
    wanted: list[tuple[str, dict[str, Callable[[Random], Image.Image]], Callable[..., bool]]] = [
        ("no InChI", NOT_MOLECULES, lambda reading: not reading.inchi),
        ("reported as several", SEVERAL, lambda reading: "separate structures" in reading.error),
        ("one compound", ONE_COMPOUND, lambda reading: "." in reading.inchi),
    ]
    for verdict, kinds, is_wanted in wanted:
        for name, make in kinds.items():
            rng = Random(seed)
            pages = (make(rng) for _ in range(count))
            readings = molxlate.read_many(pages, workers=1)
            print_row(f"{name}: {verdict}", share(map(is_wanted, readings)))


def share(verdicts: Iterable[bool]) -> str:
    listed = list(verdicts)
    return f"{sum(listed) / len(listed):.1%}"


def print_row(name: str, *cells: str) -> None:
    print(f"{name:44}", *(f"{cell:>9}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--sample", type=int, default=30, help="pictures of each folder or kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.folders:
        print_variants(options.folders, options.sample, options.seed)
    print_pages(options.sample, options.seed)
