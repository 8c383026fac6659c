"""Details that are too fine for the networks' scale, measured in the picture's own pixels."""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.chem.diagram import position
from molxlate.chem.sketch import BRACKET, Atom, Bond, BondKind, Sketch
from molxlate.images.geometry import piece_boxes, window
from molxlate.reader.crop import Crop, Floats

_INKED, _FAINT = 100, 70  # of 255
_CORNERS = cv2.CHAIN_APPROX_SIMPLE
_LARGE = 110  # pixels to a bond, from which drawing programs stop enlarging their letters
_SMALLEST_LETTER = 0.22  # bond lengths: the networks were shown none smaller


class SmallLetters(NamedTuple):
    height: float  # 0 if the letters are of the usual size
    middles: dict[int, Floats]  # of the capital at each point that has one
    strays: bool = False  # some capital is near no point


class SmallText(NamedTuple):
    ink: NDArray[np.uint8]  # that shows nothing else
    x: float
    y: float
    height: float

    @property
    def marks(self) -> int:
        """How many separate pieces it has."""
        return cv2.connectedComponents((self.ink > _FAINT).view(np.uint8))[0] - 1


def small_letters(crop: Crop, points: Floats, bond_length: float) -> SmallLetters:
    """Finds letters that are too small for the spotter to tell apart, or even to place well."""
    if bond_length < _LARGE:
        return SmallLetters(0.0, {})
    inked = crop.ink > _INKED
    shaped = [
        (left, top, width, height)
        for left, top, width, height in piece_boxes(inked)
        if 10 <= height < 0.7 * bond_length
        and 0.4 < width / height < 1.4
        and _largest_area(inked[top : top + height, left : left + width]) > 0.22 * width * height
    ]
    boxes = np.reshape(shaped, (-1, 4))
    middles = boxes[:, :2] + boxes[:, 2:4] / 2
    gaps = np.linalg.norm(points[:, None] - middles, axis=2) / bond_length  # (points, letters)
    height = float(boxes[(gaps < 0.22).any(axis=0), 3].max(initial=0))
    if not 0 < height < _SMALLEST_LETTER * bond_length:
        return SmallLetters(0.0, {})
    gaps[:, boxes[:, 3] < 0.85 * height] = np.inf  # subscripts
    nearest = enumerate(gaps.argmin(axis=1).tolist())
    found = {point: middles[letter] for point, letter in nearest if gaps[point, letter] < 0.22}
    apart = gaps.min(axis=0) * bond_length
    return SmallLetters(height, found, bool((apart[np.isfinite(apart)] > 4 * height).any()))


def _largest_area(inked: NDArray[np.bool_]) -> int:
    return int(cv2.connectedComponentsWithStats(inked.astype(np.uint8))[2][1:, 4].max())


def with_fine_hashes(crop: Crop, atoms: list[Atom], bond: Bond) -> Bond:
    """Rungs that are close enough together shrink to a solid wedge, of the other hand."""
    if bond.kind is BondKind.WEDGE and crop.bond_length > 50:
        inked = _along(crop, atoms[bond.begin], atoms[bond.end], 0.35, 0.9)
        rungs = np.count_nonzero(np.diff(inked) > 0)
        if rungs >= 5 and inked.mean() < 0.8:
            return replace(bond, kind=BondKind.HASH)
    return bond


def is_afloat(crop: Crop, begin: Atom, end: Atom, bond_length: float) -> bool:
    """Whether a long stroke touches neither of the carbons that it lies between, like an arrow."""
    is_long = math.hypot(end.x - begin.x, end.y - begin.y) > 1.3 * bond_length
    if not (is_long and begin.symbol == end.symbol == "C"):
        return False
    ends = (_along(crop, begin, end, first, first + 0.3, reach=0.1) for first in (0, 0.7))
    middle = _along(crop, begin, end, 0.35, 0.65, reach=0.1)
    return bool(middle.all()) and all(part.mean() < 0.85 for part in ends)


def mark_on(crop: Crop, atom: Atom, bond_length: float) -> str:
    """A star or a dot that stands free, on or beside an atom: "*", "·" or ""."""
    reach = round(0.42 * bond_length)
    corner = round(atom.x) - reach, round(atom.y) - reach
    inked = (window(crop.ink, *corner, 2 * reach, 2 * reach) > _INKED).view(np.uint8)
    for outline in cv2.findContours(inked, cv2.RETR_EXTERNAL, _CORNERS)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        free = min(left, top) > 0 and max(left + width, top + height) < 2 * reach
        sized = max(3, 0.03 * bond_length) <= min(width, height) and width < 0.3 * bond_length
        if free and sized and abs(width - height) <= max(1, 0.25 * height):
            shape = cv2.moments(inked * cv2.drawContours(0 * inked, [outline], 0, 1, cv2.FILLED))
            slant = abs(shape["mu11"]) / (shape["mu20"] + shape["mu02"])  # 0.5 for a diagonal dash
            middle = inked[top + (height - 1) // 2 :, left + (width - 1) // 2 :][:2, :2]
            if slant < 0.1 and middle.any():
                return "·" if shape["m00"] > 0.68 * width * height else "*" if width > 4 else ""
    return ""


def has_mark_beside(crop: Crop, sketch: Sketch, index: int, bond_length: float) -> bool:
    """Whether any small mark stands free beside an atom's letter, off its bonds."""
    reach, atom = round(0.9 * bond_length), sketch.atoms[index]
    corner = round(atom.x) - reach, round(atom.y) - reach
    inked = window(crop.ink, *corner, 2 * reach, 2 * reach) > _INKED
    points = [position(other) - complex(*corner) for other in sketch.atoms]
    strokes = [(points[bond.begin], points[bond.end]) for bond in sketch.bonds]
    for left, top, width, height in piece_boxes(inked):
        middle = complex(left + width / 2, top + height / 2)
        gap = abs(middle - points[index])
        is_close = width < 0.25 * bond_length and gap < 0.35 * bond_length  # before a bond starts
        if (
            max(width, height) < 0.65 * bond_length
            and 0.13 * bond_length < gap < 0.8 * bond_length
            and min(abs(middle - point) for point in points) > 0.7 * gap
            and (is_close or all(_distance(middle, *own) > 0.1 * bond_length for own in strokes))
        ):
            return True
    return False


def small_text_on(crop: Crop, sketch: Sketch, centre: int, bond_length: float) -> SmallText | None:
    """A few small letters that stand beside an atom, and belong to no bond and no other atom."""
    points = list(map(position, sketch.atoms))
    strokes = [(points[b.begin], points[b.end]) for b in sketch.bonds if centre in (b.begin, b.end)]

    def is_letter(middle: complex, height: int) -> bool:
        return (
            max(3, 0.04 * bond_length) < height < 0.3 * bond_length
            and (gap := abs(middle - points[centre])) < 0.7 * bond_length
            and min(_distance(middle, *stroke) for stroke in strokes) > 0.08 * bond_length
            and min(abs(middle - point) for point in points) > 0.9 * gap
        )

    small, width = _letters_around(crop, sketch.atoms[centre], 1.1 * bond_length, is_letter)
    return small._replace(height=small.height - 2) if 0 < 1.1 * small.height < width else None


def repeat_count(crop: Crop, sketch: Sketch, bracket: Atom, bond_length: float) -> SmallText | None:
    """The subscript at the foot of a closing bracket."""
    points = [position(atom) for atom in sketch.atoms if atom.symbol not in ("C", BRACKET)]

    def is_letter(middle: complex, height: int) -> bool:
        offset = (middle - position(bracket)) / bond_length
        return (
            0.12 * bond_length < height < 0.55 * bond_length
            and 0.05 < offset.real < 0.85
            and 0.15 < offset.imag < 1.3
            and all(abs(middle - point) > 0.3 * bond_length for point in points)
        )

    small, width = _letters_around(crop, bracket, 1.6 * bond_length, is_letter)
    return small._replace(height=0.8 * small.height) if width else None


def _letters_around(
    crop: Crop, atom: Atom, radius: float, is_letter: Callable[[complex, int], bool]
) -> tuple[SmallText, int]:
    """The marks that pass a test of their middle and their height, and their width together."""
    reach = round(radius)
    corner = round(atom.x) - reach, round(atom.y) - reach
    ink = window(crop.ink, *corner, 2 * reach, 2 * reach)
    outlines, _ = cv2.findContours((ink > _FAINT).view(np.uint8), cv2.RETR_LIST, _CORNERS)
    letters = np.zeros_like(ink)
    for left, top, width, height in map(cv2.boundingRect, outlines):
        if is_letter(complex(*corner) + complex(left + width / 2, top + height / 2), height):
            letters[top - 1 : top + height + 1, left - 1 : left + width + 1] = 1
    left, top, width, height = cv2.boundingRect(letters)
    return SmallText(ink * letters, left + width / 2, top + height / 2, height), width


def _distance(point: complex, begin: complex, end: complex) -> float:
    """From a point to a stroke."""
    share = ((point - begin) / (end - begin or 1)).real
    return abs(begin + min(max(share, 0), 1) * (end - begin) - point)


def _along(
    crop: Crop, begin: Atom, end: Atom, first: float, last: float, reach: float = 0.0
) -> NDArray[np.int8]:
    """1 for each pixel of a stretch of a line that has ink within `reach` bond lengths across."""
    start, step = position(begin), position(end) - position(begin)
    shares = np.linspace(first, last, 2 + round(abs(step) * (last - first)))
    half = round(reach * crop.bond_length)
    across = np.arange(-half, half + 1) * cmath.rect(1, cmath.phase(step) + math.pi / 2)
    points = start + step * shares[:, None] + across
    height, width = crop.ink.shape
    rows, columns = points.imag.clip(0, height - 1), points.real.clip(0, width - 1)
    inked = crop.ink[rows.astype(int), columns.astype(int)] > _INKED
    return np.asarray(inked.any(axis=1), np.int8)
