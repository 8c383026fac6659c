"""What fine-tuning gains on a style that the reader has never seen, and what it forgets.

    python benchmarks/finetuning.py MOLECULES.smi

The style is a shaky hand in italics. Fine-tuning is given its images and InChIs, and no positions.
The defaults take about six minutes on two cores.
"""

import argparse
import csv
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

import molxlate
from molxlate.synth.lettering import DEJAVU_SANS
from molxlate.synth.lists import read_molecules
from molxlate.synth.molecules import UndrawableError, parse, standard_inchi
from molxlate.synth.styles import Style, draw, wear

Grey = NDArray[np.uint8]
Labelled = tuple[Grey, str]

FONT = DEJAVU_SANS.with_name("STIXGeneralItalic.ttf")  # the reader is trained on no italic
MOST_ATOMS = 36


def in_a_shaky_hand(molecule: Chem.Mol, rng: Random) -> Labelled:
    canvas = rdMolDraw2D.MolDraw2DCairo(-1, -1)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.fontFile = str(FONT)
    options.scalingFactor = rng.uniform(24, 30)
    options.baseFontSize = rng.uniform(0.75, 0.9)
    options.bondLineWidth = rng.uniform(1.2, 2.2)
    options.multipleBondOffset = rng.uniform(0.15, 0.25)
    options.padding = 0.08
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, molecule)
    canvas.FinishDrawing()
    png = np.frombuffer(canvas.GetDrawingText(), np.uint8)
    grey = np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE), np.uint8)
    return _wobbled(grey, rng), standard_inchi(molecule)


def _wobbled(grey: Grey, rng: Random) -> Grey:
    noise, (height, width) = np.random.default_rng(rng.getrandbits(64)), grey.shape
    sources = np.indices((width, height), np.float32).T  # (height, width, 2): x and y
    for wavelength, pixels in ((40, 1.5), (8, 1.5)):  # a drift and a tremor
        knots = noise.normal(0, pixels, (height // wavelength + 2, width // wavelength + 2, 2))
        sources += cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)
    columns, rows = (np.ascontiguousarray(sources[..., axis]) for axis in (0, 1))
    moved = cv2.remap(grey, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(moved, np.uint8)


def in_print(molecules: Iterator[Chem.Mol], rng: Random) -> Iterator[Labelled]:
    """The two styles that the reader is mostly trained on, in turn."""
    for place, molecule in enumerate(molecules):
        style = (Style.PEN, Style.COMPETITION)[place % 2]
        try:
            drawing = wear(draw(molecule, style, rng), style, rng)
        except UndrawableError:
            continue
        yield ~drawing.ink, standard_inchi(molecule)


def distinct_molecules(path: Path, rng: Random) -> Iterator[Chem.Mol]:
    texts, seen = read_molecules(path), set[str]()
    rng.shuffle(texts)
    for text in texts:
        try:
            molecule = parse(text)
            skeleton = Chem.InchiToInchiKey(standard_inchi(molecule))[:14]
        except UndrawableError:
            continue
        if molecule.GetNumAtoms() <= MOST_ATOMS and "." not in text and skeleton not in seen:
            seen.add(skeleton)
            yield molecule
    raise SystemExit(f"{path} has too few molecules")


def write_pairs(data: Path, pairs: Sequence[Labelled]) -> None:
    data.mkdir(parents=True, exist_ok=True)
    with (data / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(("image_id", "InChI"))
        for number, (grey, inchi) in enumerate(pairs):
            cv2.imwrite(str(data / f"{number}.png"), grey)
            table.writerow((number, inchi))


def exact_match(pairs: Sequence[Labelled], model: Path | None) -> float:
    readings = molxlate.read_many((grey for grey, _ in pairs), model=model, min_confidence=0)
    right = [reading.inchi == inchi for reading, (_, inchi) in zip(readings, pairs, strict=True)]
    return float(np.mean(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("molecules", type=Path)
    parser.add_argument("--pairs", type=int, default=600, help="to fine-tune on")
    parser.add_argument("--held-out", type=int, default=400, help="molecules in each test")
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    from molxlate.reader.train.finetune.run import finetune_reader  # Keras is slow to load

    rng = Random(options.seed)
    molecules = distinct_molecules(options.molecules, rng)
    unseen = (in_a_shaky_hand(molecule, rng) for molecule in molecules)
    tests = {
        "shaky italics": list(islice(unseen, options.held_out)),
        "ordinary": list(islice(in_print(molecules, rng), options.held_out)),
    }
    with TemporaryDirectory() as folder:
        data, run = Path(folder, "data"), Path(folder, "run")
        write_pairs(data, list(islice(unseen, options.pairs)))
        start = time.perf_counter()
        finetune_reader(
            data, run, steps=options.steps, batch_size=options.batch_size, seed=options.seed
        )
        print(f"\nfine-tuning took {(time.perf_counter() - start) / 60:.1f} minutes\n")
        print("| style | held-out molecules | exact before | exact after |\n" + "| --- " * 4 + "|")
        for name, pairs in tests.items():
            before, after = (exact_match(pairs, model) for model in (None, run))
            print(f"| {name} | {len(pairs)} | {before:.1%} | {after:.1%} |")


if __name__ == "__main__":
    main()
