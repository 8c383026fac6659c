"""Where the lines of text are in a page's ink, without reading them.

Boxes here are rows of left, top, right and bottom, in pixels.
"""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels

Boxes: TypeAlias = NDArray[np.int32]
Indices: TypeAlias = NDArray[np.intp]

_SMALLEST = 6  # pixels of height, below which nothing can be read
_WORD_GAP, _LINE_GAP = 0.35, 1.0  # the widest within each, in heights


class Components:
    """The connected pieces of a page's ink. The first is the paper."""

    def __init__(self, grey: Pixels) -> None:
        mean, inverse = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV
        self.dark = cv2.adaptiveThreshold(grey, 1, mean, inverse, 61, 55)  # tints are paper
        self._label()
        width, height = _sides(self.boxes)
        heights = height[1:][(height[1:] >= _SMALLEST) & (width[1:] < 2 * height[1:])]
        self.letter_height = float(np.median(heights)) if heights.size else _SMALLEST

    def _label(self) -> None:
        _, owners, stats, _ = cv2.connectedComponentsWithStats(self.dark)
        self.owners = np.asarray(owners, np.int32)
        self.boxes: Boxes = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]]
        self.areas = stats[:, 4]

    @property
    def is_letter(self) -> NDArray[np.bool_]:
        """Not a ring, a chain, an arrow or a rule, which are large and mostly paper, or thin."""
        width, height = _sides(self.boxes) / self.letter_height
        is_sparse = self.areas < 0.2 * np.prod(_sides(self.boxes), axis=0)
        is_stroke = is_sparse & (np.maximum(width, height) > 2.2)
        is_rule = (width > 2.5) & (width > 6 * height) & (height < 0.5)
        is_letter: NDArray[np.bool_] = (height < 3.5) & ~is_stroke & ~is_rule
        is_letter[0] = False
        return is_letter

    def is_sideways(self) -> bool:
        """Whether more letters follow each other down the page than across it."""
        counts = []
        for owners, boxes in (
            (self.owners, self.boxes),
            (self.owners.T, self.boxes[:, [1, 0, 3, 2]]),
        ):
            pairs = _neighbours(owners[::8], self.is_letter)
            is_tall = (_sides(boxes)[1][pairs] > 0.7 * self.letter_height).all(axis=0)
            counts.append(np.count_nonzero(_follow(boxes[pairs], _WORD_GAP) & is_tall))
        return bool(counts[1] > 1.5 * counts[0] + 5)

    def lines(self, drawings: Boxes) -> Boxes:
        """Runs of letters with no gap wider than they are tall, apart from the drawings' atoms."""
        is_letter = self.is_letter
        pairs = _neighbours(self.owners[::2], is_letter)
        groups, boxes = _joined(np.arange(len(self.boxes)), self.boxes, pairs, _WORD_GAP)
        for drawing in drawings:
            atoms = groups[self._attached(drawing)]
            is_letter &= ~np.isin(groups, atoms[_within(boxes[atoms], drawing, self.letter_height)])
        pairs = pairs[:, is_letter[pairs].all(axis=0)]
        for _ in range(2):  # a comma or an equals sign reaches further once it is in a line
            groups, boxes = _joined(groups, boxes, pairs, _LINE_GAP)
        lines = boxes[np.unique(groups[is_letter])]
        return lines[_sides(lines)[1] >= max(_SMALLEST, 0.4 * self.letter_height)]

    def _attached(self, drawing: Boxes) -> Indices:
        """The pieces that are joined to a drawing's bonds by gaps of less than half a letter."""
        x0, y0, x1, y1 = drawing.clip(0)
        owners, dark = self.owners[y0:y1, x0:x1], self.dark[y0:y1, x0:x1]
        if not dark.any():
            return np.empty(0, np.intp)
        reach = round(0.45 * self.letter_height)
        _, clusters = cv2.connectedComponents(cv2.dilate(dark, np.ones((reach, reach))))
        rows = np.flatnonzero(dark.view(np.bool_))
        owners, clusters = owners.ravel()[rows], clusters.ravel()[rows]
        return np.unique(owners[np.isin(clusters, clusters[~self.is_letter[owners]])]).astype(
            np.intp
        )

    def foreign(self, box: Boxes) -> Pixels:
        """Within a line's box, the ink of what only passes through it."""
        x0, y0, x1, y1 = box
        owners = self.owners[y0:y1, x0:x1]
        is_own = _within(self.boxes, box, 0.3 * (y1 - y0))
        return np.asarray(
            cv2.dilate(((owners > 0) & ~is_own[owners]).view(np.uint8), np.ones((3, 3))), np.uint8
        )


def _sides(boxes: Boxes) -> Boxes:
    """The widths and the heights."""
    return np.moveaxis(boxes[..., 2:] - boxes[..., :2], -1, 0)


def _within(boxes: Boxes, outer: Boxes, slack: float) -> NDArray[np.bool_]:
    return np.asarray(
        np.c_[outer[:2] - boxes[:, :2], boxes[:, 2:] - outer[2:]].max(axis=1) <= slack
    )


def _neighbours(owners: NDArray[np.int32], is_letter: NDArray[np.bool_]) -> Indices:
    """(2, pairs): letters that follow each other in some row, with nothing between them."""
    met = owners[owners > 0].astype(np.intp)
    changes = np.flatnonzero(np.diff(met))
    pairs = np.stack(
        np.divmod(np.unique(met[changes] * len(is_letter) + met[changes + 1]), len(is_letter))
    )
    return pairs[:, is_letter[pairs].all(axis=0)]


def _follow(pairs: Boxes, widest: float) -> NDArray[np.bool_]:
    """Of (2, pairs, 4) boxes, those that are level and close."""
    gap, rise = (pairs[..., :2].max(axis=0) - pairs[..., 2:].min(axis=0)).T
    lower, taller = np.sort(_sides(pairs)[1], axis=0)
    return np.asarray(
        (gap <= widest * np.minimum(taller, 2 * lower + 0.5 * taller)) & (-rise >= 0.3 * lower)
    )


def _joined(groups: Indices, boxes: Boxes, pairs: Indices, widest: float) -> tuple[Indices, Boxes]:
    """Merge the groups of neighbours that are close. A group goes by its first piece's number."""
    ends = groups[pairs[:, _follow(boxes[groups[pairs]], widest)]]
    roots = np.arange(len(groups))
    while (roots[ends[0]] != roots[ends[1]]).any():
        np.minimum.at(roots, roots[ends].max(axis=0), roots[ends].min(axis=0))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    merged = boxes.copy()
    np.minimum.at(merged[:, :2], roots, boxes[:, :2])
    np.maximum.at(merged[:, 2:], roots, boxes[:, 2:])
    return roots[groups], merged
