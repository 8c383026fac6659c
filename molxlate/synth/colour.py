"""Colour, as an ink map shows it: atoms in paler inks, and washes under part of a molecule."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.synth.drawing import Drawing


def coloured(
    drawing: Drawing, rings: Sequence[tuple[int, ...]], rng: Random, *, often: bool = False
) -> Drawing:
    """Most drawings are left as they are, unless their program is one that `often` colours."""
    if rng.random() < (0.5 if often else 0.1):
        drawing = tinted(drawing, palette(rng), rng.choice((0.28, 0.5)))
    elif rng.random() < (0.4 if often else 0.05):
        drawing = _two_toned(drawing, rng)
    if rng.random() < (0.2 if often else 0.05):
        drawing = highlighted(drawing, rings, rng)
    return drawing


def _two_toned(drawing: Drawing, rng: Random) -> Drawing:
    """A run of atoms in a second colour, as a scheme marks what came from one reactant."""
    strength, first = np.full_like(drawing.ink, 255), rng.randrange(len(drawing.points))
    shade, radius = rng.randint(110, 230), round(0.62 * drawing.bond_length)
    for at in drawing.points[first : first + rng.randint(2, 14)].astype(int).tolist():
        cv2.circle(strength, at, radius, shade, cv2.FILLED)
    return _dimmed(drawing, strength)


def has_washes(drawing: Drawing) -> bool:
    broad = cv2.erode(drawing.ink, np.ones((7, 7), np.uint8))
    return bool(cv2.countNonZero(cv2.inRange(broad, 20, 170)) > drawing.bond_length * 2)


def palette(rng: Random) -> dict[str, float]:
    """How dark each element's ink is, from 0 to 1."""
    shades = defaultdict[str, float](lambda: rng.triangular(0.45, 1, 1))
    shades.update(C=rng.uniform(0.7, 1), H=rng.uniform(0.45, 0.85))
    return shades


def tinted(drawing: Drawing, shades: Mapping[str, float], reach: float) -> Drawing:
    """Ink within `reach` bond lengths of an atom takes its shade. The rest has carbon's."""
    strength = np.full_like(drawing.ink, round(255 * shades["C"]))
    radius = round(reach * drawing.bond_length)
    for symbol, at in zip(drawing.symbols, drawing.points.astype(int).tolist(), strict=True):
        if symbol != "C":
            cv2.circle(strength, at, radius, round(255 * shades[symbol]), cv2.FILLED)
    return _dimmed(drawing, strength)


def _dimmed(drawing: Drawing, strength: NDArray[np.uint8]) -> Drawing:
    ink = cv2.multiply(drawing.ink, strength, scale=1 / 255)
    return replace(drawing, ink=np.asarray(ink, np.uint8))


def highlighted(drawing: Drawing, rings: Sequence[tuple[int, ...]], rng: Random) -> Drawing:
    """Filled rings, or discs and bands under a run of atoms and their bonds."""
    wash, shade = np.zeros_like(drawing.ink), rng.randint(20, 170)
    points, unit = drawing.points.astype(np.int32), drawing.bond_length
    if rings and rng.random() < 0.35:
        for ring in rng.sample(rings, min(len(rings), rng.randint(1, 3))):
            cv2.fillPoly(wash, [points[list(ring)]], shade, cv2.LINE_AA)
    else:
        first = rng.randrange(len(points))
        run = range(first, min(first + rng.randint(1, 12), len(points)))
        atoms = rng.choice(rings) if rings and rng.random() < 0.4 else run
        radius, band = round(unit * rng.triangular(0.12, 0.6, 0.2)), rng.uniform(0.12, 0.4)
        for atom in atoms:
            cv2.circle(wash, points[atom].tolist(), radius, shade, cv2.FILLED, cv2.LINE_AA)
        for bond in drawing.bonds if rng.random() < 0.75 else ():
            if bond.begin in atoms and bond.end in atoms:
                ends = points[[bond.begin, bond.end]]
                cv2.polylines(wash, [ends], False, shade, round(band * unit), cv2.LINE_AA)
    return replace(
        drawing, ink=~np.asarray(cv2.multiply(~drawing.ink, ~wash, scale=1 / 255), np.uint8)
    )
