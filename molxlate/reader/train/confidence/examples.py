"""Seeded pictures with known answers, to fit the confidence on: drawings, cut ones, and others."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw
from rdkit import Chem
from rdkit.Chem import Draw

from molxlate.chem.sketch import BRACKET
from molxlate.core.version import __version__
from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest_json
from molxlate.io.outputs import whole_binary_file
from molxlate.reader.train.confidence.answers import answer_of, drawn_molecule
from molxlate.reader.train.confidence.fit import Example
from molxlate.reader.train.confidence.other_pictures import NOT_MOLECULES, SEVERAL
from molxlate.synth import clutter, damage
from molxlate.synth.drawing import Drawing
from molxlate.synth.lettering import FONTS, Lettering
from molxlate.synth.lists import read_entries
from molxlate.synth.molecules import NATURAL, SMALL, parse, sample, standard_inchi
from molxlate.synth.stream import digest_file
from molxlate.synth.strokes import StrokeStyle
from molxlate.synth.styles import SHARES, Style, draw, wear

_TINY = """CO CCO C=O C#N CC#N O=C=O ClC(Cl)Cl CC(C)=O CC(=O)O C=C C=C C#C CC=C CC#C C=CC=C
    C1CC1 C1CCC1 C1=CCC=C1 C1CCCCC1 c1ccccc1 CCCC"""
_LISTED = 50_000  # molecules that are taken from the top of a list
_MARKUSH_SHARE = 0.15
_MARKUSH_STYLES = Style.PEN, Style.JOURNAL
_PATIENCE = 12  # drawings, among which one is nearly sure to have a variable or an attachment


@dataclass(frozen=True)
class SyntheticExamples:
    """Calling it gives the example with that number, or None if that one cannot be drawn.

    They do not depend on the reader, so a `cache` spares drawing them for each one.
    """

    molecules: Path
    fonts: Sequence[Path] = ()
    cache: Path | None = None

    def __call__(self, number: int) -> Example | None:
        if self.cache is None:
            return self._draw(number)
        sources = [digest_file(file) for file in (self.molecules, *self.fonts)]
        path = self.cache / digest_json([__version__, SHARES, sources]) / f"{number}.npz"
        if not path.exists():
            if (made := self._draw(number)) is None:
                return None
            with whole_binary_file(path, sync=False) as file:
                np.savez_compressed(file, ink=made.ink, answer=json.dumps(made.answer))
        with np.load(path) as stored:
            return Example(stored["ink"], json.loads(stored["answer"].item()))

    def _draw(self, number: int) -> Example | None:
        make = markush_example if Random(f"kind {number}").random() < _MARKUSH_SHARE else example
        with suppress(ValueError, RuntimeError):
            return make(_listed(self.molecules), self.fonts, Random(number))
        return None


@cache
def _listed(molecules: Path) -> list[str]:
    return [entry.text for entry in islice(read_entries(molecules), _LISTED)]


def markush_example(molecules: Sequence[str], fonts: Sequence[Path], rng: Random) -> Example:
    """A Markush structure or a fragment. Raises `ValueError` if none turns up."""
    style = rng.choice(_MARKUSH_STYLES)
    for _ in range(_PATIENCE):
        with suppress(ValueError):
            drawing = draw(parse(rng.choice(molecules)), style, rng, fonts=fonts, faithful=False)
            molecule = drawn_molecule(drawing)
            # The number of a bracket's repeats is not in the truth, and a random label is nonsense.
            is_sound = BRACKET not in drawing.symbols and "not a known" not in molecule.error
            if is_sound and "*" in molecule.smiles:
                return Example(wear(drawing, style, rng).ink, answer_of(molecule))
    raise ValueError("no drawing had a variable or an attachment")


def example(molecules: Sequence[str], fonts: Sequence[Path], rng: Random) -> Example:
    """Raises `ValueError` for a molecule that cannot be drawn."""
    roll = rng.random()
    if 0.08 < roll < 0.22:
        picture = rng.choice([*NOT_MOLECULES.values(), _shapes, _shapes])(rng)
        return Example(load_ink(picture), None)
    if roll < 0.02:
        return Example(load_ink(rng.choice([*SEVERAL.values()])(rng)), "")
    (style,) = rng.choices(list(SHARES), list(SHARES.values()))
    molecule = sample(molecules, rng, rng.choice(((), (), NATURAL, SMALL)))
    if 0.22 < roll < 0.26 or 0.02 < roll < 0.06:
        molecule = parse(rng.choice(_TINY.split()))
    elif roll > 0.93:
        molecule = parse(_alkane(rng))
    inchi = standard_inchi(molecule)
    if len(Chem.GetMolFrags(molecule)) > 1 and roll < 0.5:
        raise ValueError("a picture that is filled or cut should hold one part")
    if 0.235 < roll < 0.3:
        return Example(load_ink(Draw.MolToImage(molecule, (rng.randint(250, 900),) * 2)), inchi)
    drawing = draw(molecule, style, rng, fonts=fonts)
    if style is not Style.COMPETITION:
        drawing = _captioned(drawing, rng) if 0.85 < roll < 0.95 else drawing
        drawing = damage.askew(drawing, rng) if 0.8 < roll < 0.87 else drawing
    drawing = wear(drawing, style, rng)
    if 0.3 < roll < 0.37 or 0.5 < roll < 0.55:
        return Example(_cut(drawing, rng), "")
    return Example(_cropped(drawing, rng) if 0.37 < roll < 0.5 else drawing.ink, inchi)


def _alkane(rng: Random) -> str:
    """A bare skeleton, which is what a chart's line is most easily taken for."""
    links = rng.choices(("C", "C", "C(C)", "C(CC)", "C(C)(C)", "C1CCC(CC1)"), k=rng.randint(2, 7))
    return f"C{''.join(links)}C"


def _captioned(drawing: Drawing, rng: Random) -> Drawing:
    """With words or marks around it, none of which says anything of the molecule."""
    margin, unit = round(3 * drawing.bond_length), drawing.bond_length
    drawing = drawing.moved(np.pad(drawing.ink, margin), shift=(margin, margin))
    lettering = Lettering.random(rng, rng.choice(FONTS), unit * rng.uniform(0.3, 0.45))
    text = rng.choice(
        ("Compound 12", "3a", "(IV)", "Example 104", "2-chloro-5-methylpyridine", "87%")
    )
    letters = lettering.set(text, len(text) // 2)
    if letters[-1].right - letters[0].left < drawing.ink.shape[1] - unit:
        lettering.write(
            drawing.ink, letters, complex(drawing.ink.shape[1] / 2, len(drawing.ink) - margin)
        )
    if rng.random() < 0.3:
        clutter.add_page_marks(drawing.ink, lettering, StrokeStyle.random(rng, unit), rng)
    return drawing


def _cropped(drawing: Drawing, rng: Random) -> Pixels:
    """Tight on some sides, as people crop."""
    left, top, width, height = cv2.boundingRect((drawing.ink > 64).view(np.uint8))
    tight = rng.sample(range(4), rng.choice((1, 1, 2, 3, 4)))
    room = [rng.choice((0, 0, 1)) if side in tight else rng.randint(4, 30) for side in range(4)]
    size = width + room[0] + room[2], height + room[1] + room[3]
    return window(drawing.ink, left - room[0], top - room[1], *size)


def _cut(drawing: Drawing, rng: Random) -> Pixels:
    """So that an atom or more is lost."""
    axis, side = rng.randrange(2), rng.choice((1, -1))
    places = side * drawing.points[:, axis]
    first, last = places.min() + 0.3 * drawing.bond_length, np.median(places)
    if first >= last:
        raise ValueError("it is too small to cut")
    edge = round(side * rng.uniform(first, last))
    kept = slice(edge, None) if side > 0 else slice(edge)
    return np.ascontiguousarray(drawing.ink[kept] if axis else drawing.ink[:, kept])


def _shapes(rng: Random) -> Image.Image:
    """A lone arrow, box, ellipse or pair of axes."""
    width, height, line = rng.randint(250, 700), rng.randint(200, 500), rng.randint(1, 5)
    pen = ImageDraw.Draw(sheet := Image.new("L", (width, height), 255))
    box = [rng.uniform(*span) * side for span in ((0.05, 0.3), (0.7, 0.95)) for side in sheet.size]
    start, stop = complex(*box[:2]), complex(box[2], rng.choice(box[1::2]))
    match rng.randrange(5):
        case 0:
            pen.rounded_rectangle(box, rng.uniform(6, 40), width=line)
        case 1:
            pen.ellipse(box, width=line)
        case 2:
            columns = np.linspace(box[0], box[2], rng.randint(4, 9))
            pen.line([box[0], box[1], box[0], box[3], box[2], box[3]], width=line)
            pen.line([(x, rng.uniform(box[1], box[3])) for x in columns], width=line)
        case _:
            step = (stop - start) / abs(stop - start) * rng.uniform(12, 35)
            head = [stop, stop - step * (1 + 0.4j), stop - step * (1 - 0.4j)]
            pen.line([start.real, start.imag, stop.real, stop.imag], width=line)
            pen.polygon([(point.real, point.imag) for point in head], 0)
    sheet.rotate(rng.choice((0, 90, 180, 270)), expand=True).save(file := BytesIO(), "PNG")
    return Image.open(file)
