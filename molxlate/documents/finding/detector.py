"""The page detector: what each point of a page belongs to, and how long the bonds there are."""

import math
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.pages import PageSource, on_white
from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark
from molxlate.reader.runtime import OnnxFile
from molxlate.results.reading import Box

SHIPPED, NAME = Path(__file__).parents[1] / "weights", "detector"
USUAL_BOND_LENGTH = 18  # in pixels, like the range that it is trained on
BOND_LENGTHS = 7, 44
STRIDE = 2  # pixels to a cell of the marks

_ALIGNMENT = 32
_PDF_SCALE = 1.75  # pixels to a point: print's bonds are then 8 to 40 long
_FIRST_PIXELS, _MOST_PIXELS = 2_200_000, 9_000_000
_COMFORTABLE = 9.5, 38


@dataclass(frozen=True)
class Layout:
    """A page as the detector sees it, on a grid of cells."""

    marks: Pixels  # (rows, columns): each cell's `Mark`
    logits: NDArray[np.float32]  # (rows, columns, marks)
    octaves: NDArray[np.float32]  # (rows / 2, columns / 2): log2 of bond length over the usual
    ink: Pixels  # (2 rows, 2 columns)
    scale: float  # pixels of the ink to a unit of the page

    @property
    def cell(self) -> float:
        """The side of one, in the page's units."""
        return STRIDE / self.scale

    def bond_lengths(
        self, rows: NDArray[np.intp], columns: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """At some cells, in pixels."""
        return np.asarray(USUAL_BOND_LENGTH * 2 ** self.octaves[rows // 2, columns // 2])

    def chances(
        self, rows: NDArray[np.intp], columns: NDArray[np.intp], *marks: Mark
    ) -> NDArray[np.float32]:
        """That each of some cells has any of these marks."""
        odds = np.exp(self.logits[rows, columns])
        return np.asarray(odds[:, marks].sum(axis=1) / odds.sum(axis=1))

    def has_structure(self, box: Box) -> bool:
        """Whether much of a box is marked as a part of one."""
        left, top, right, bottom = (int(edge / self.cell) for edge in box)
        return bool((self.marks[top : bottom + 1, left : right + 1] == Mark.STRUCTURE).mean() > 0.3)

    def has_sign_between(self, one: Box, other: Box) -> bool:
        """Whether an arrow or a plus stands in the gap between two boxes."""
        inner = np.maximum(one[:2], other[:2]), np.minimum(one[2:], other[2:])
        (left, top), (right, bottom) = (np.sort(inner, axis=0) / self.cell).astype(int)
        between = self.marks[top : bottom + 1, left : right + 1]
        return bool(np.isin(between, (Mark.ARROW, Mark.ARROWHEAD, Mark.PLUS)).sum() > 2)


def detect(page: PageSource, weights: Path = SHIPPED) -> Layout:
    """At the scale of print, and again at another if the bonds turn out too short or too long."""
    area = math.prod(page.size)
    scale = min(_PDF_SCALE, page.finest_scale, math.sqrt(_FIRST_PIXELS / area))
    layout = _at_scale(page, scale, weights)
    for _ in range(2):
        scale = min(layout.scale * _better_zoom(layout), math.sqrt(_MOST_PIXELS / area))
        if abs(math.log(scale / layout.scale)) < 0.2:
            break
        layout = _at_scale(page, scale, weights)
    return layout


def _better_zoom(layout: Layout) -> float:
    cells = np.divmod(np.flatnonzero(layout.marks == Mark.STRUCTURE), layout.marks.shape[1])
    lengths = layout.bond_lengths(*cells)
    # It is sure of some of even the smallest structure, and of next to none of a photograph.
    if len(lengths) < 100 or np.count_nonzero(layout.chances(*cells, Mark.STRUCTURE) > 0.9) < 10:
        return 1.0
    short, usual = map(float, np.quantile(lengths, (0.2, 0.5)))
    if short < _COMFORTABLE[0]:
        return 0.7 * USUAL_BOND_LENGTH / short
    return USUAL_BOND_LENGTH / usual if usual > _COMFORTABLE[1] else 1.0


def darkness(pixels: Pixels) -> Pixels:
    """By the darkest channel, so that yellow shows."""
    return ~np.asarray(reduce(cv2.min, cv2.split(on_white(pixels))), np.uint8)


def _at_scale(page: PageSource, scale: float, weights: Path) -> Layout:
    ink = darkness(page.render(scale))
    height, width = (-(-side // _ALIGNMENT) * _ALIGNMENT for side in ink.shape)
    ink = window(ink, 0, 0, width, height)
    logits, octaves = _network(weights)(ink[..., None])
    marks = logits.argmax(axis=2).astype(np.uint8)
    return Layout(marks, logits, octaves[..., 0], ink, scale)


@cache
def _network(weights: Path) -> OnnxFile:
    return OnnxFile(weights / f"{NAME}.onnx", NAME)
