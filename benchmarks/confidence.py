"""How well the confidence predicts a right answer.

    python benchmarks/confidence.py MOLECULES.smi FOLDER...    (each holds images/ and labels.csv)

Molecules are scored on the folders. Atoms and bonds are scored on synthetic drawings of the listed
molecules, as only those come with the truth about each of them.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import numpy as np

import molxlate
from molxlate.chem.sketch import TEXT, BondKind
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.results.reading import Reading
from molxlate.synth.drawing import Drawing
from molxlate.synth.lists import read_entries
from molxlate.synth.molecules import UndrawableError, parse
from molxlate.synth.styles import SHARES, draw, wear

Outcome = tuple[float, bool]  # a confidence, and whether the answer was right


def molecule_outcomes(folder: Path) -> Iterator[Outcome]:
    labels = {row.image_id: row.inchi for row in read_rows(folder / "labels.csv")}
    for reading in molxlate.read_many(find_images([folder / "images"]), min_confidence=0):
        yield reading.confidence, reading.inchi == labels[reading.image_id]


def drawings(molecules: Path, count: int) -> Iterator[Drawing]:
    rng = Random(0)
    for entry in islice(read_entries(molecules), count):
        (style,) = rng.choices(list(SHARES), list(SHARES.values()))
        with suppress(UndrawableError):
            yield wear(draw(parse(entry.text), style, rng), style, rng)


def graph_outcomes(drawing: Drawing, reading: Reading) -> tuple[list[Outcome], list[Outcome]]:
    """For atoms and for bonds. Text labels are left out: one may stand for several atoms."""
    atoms, places = [], {}
    for index, atom in enumerate(reading.atoms):
        gaps = np.linalg.norm(drawing.points - (atom.x, atom.y), axis=1)
        place = int(gaps.argmin())
        if TEXT not in (atom.symbol, drawing.symbols[place]):
            places[index] = place if gaps[place] < 0.4 * drawing.bond_length else -1
            same = (atom.symbol, atom.charge) == (drawing.symbols[place], drawing.charges[place])
            atoms.append((atom.confidence, same and places[index] >= 0))

    def key(begin: int, end: int, kind: BondKind) -> tuple[int, int, BondKind]:
        tapered = kind in (BondKind.WEDGE, BondKind.HASH)
        return (begin, end, kind) if tapered or begin < end else (end, begin, kind)

    true = {key(bond.begin, bond.end, bond.kind) for bond in drawing.bonds}
    return atoms, [
        (bond.confidence, key(places[bond.begin], places[bond.end], bond.kind) in true)
        for bond in reading.bonds
        if bond.begin in places and bond.end in places
    ]


def print_table(name: str, outcomes: Sequence[Outcome], edges: Sequence[float]) -> None:
    confidences, right = np.array(outcomes).T
    print(f"\n| confidence | {name} | mean confidence | right |\n" + "| --- " * 4 + "|")
    for low, high in [*pairwise(edges), (0.9, 1)]:
        chosen = (confidences >= low) & ((confidences < high) | (high == 1))
        if chosen.any():
            print(
                f"| {low} to {high} | {chosen.sum():,} ({chosen.mean():.1%}) "
                f"| {confidences[chosen].mean():.3f} | {right[chosen].mean():.2%} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("molecules", type=Path, metavar="MOLECULES")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--drawings", type=int, default=2000, help="synthetic ones to make")
    options = parser.parse_args()

    outcomes = [outcome for folder in options.folders for outcome in molecule_outcomes(folder)]
    print_table("drawings", outcomes, (0, 0.5, 0.8, 0.9, 0.98, 1))
    atoms, bonds = list[Outcome](), list[Outcome]()
    for drawing in drawings(options.molecules, options.drawings):
        reading = molxlate.read(255 - drawing.ink, min_confidence=0)
        for found, more in zip((atoms, bonds), graph_outcomes(drawing, reading), strict=True):
            found.extend(more)
    print_table("atoms", atoms, (0, 0.9, 0.99, 1))
    print_table("bonds", bonds, (0, 0.9, 0.99, 1))


if __name__ == "__main__":
    main()
