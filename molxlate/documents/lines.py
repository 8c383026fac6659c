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
# How far apart neighbours may be, in heights of the taller, and how much of the lower is level.
_IN_WORD, _IN_LINE = (0.35, 0.3), (0.8, 0.55)


class Components:
    """The connected pieces of a page's ink. The first is the paper."""

    def __init__(self, grey: Pixels) -> None:
        self._grey = np.ascontiguousarray(grey)
        mean, inverse = cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV
        self._dark = cv2.adaptiveThreshold(self._grey, 1, mean, inverse, 61, 55)  # tints are paper
        _, owners, stats, _ = cv2.connectedComponentsWithStats(self._dark)
        self._owners = np.asarray(owners, np.int32)
        self._boxes: Boxes = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]]
        width, height, area = stats[:, 2:].T
        heights = height[1:][(height[1:] >= _SMALLEST) & (width[1:] < 2 * height[1:])]
        self.letter_height = unit = float(np.median(heights)) if heights.size else _SMALLEST
        # Rings, chains and arrows are large and mostly paper. Rules and shafts are thin.
        is_stroke = (area < 0.2 * width * height) & (np.maximum(width, height) > 2.2 * unit)
        is_rule = (
            (width > 2.5 * unit)
            & (width > 6 * height)
            & ((height < 0.5 * unit) | (area < 0.33 * width * height))
        )
        self._is_letter: NDArray[np.bool_] = (height < 3.5 * unit) & ~is_stroke & ~is_rule
        self._is_letter[0] = False

    def is_sideways(self) -> bool:
        """Whether more letters follow each other down the page than across it."""
        counts = []
        for owners, boxes in (
            (self._owners, self._boxes),
            (self._owners.T, self._boxes[:, [1, 0, 3, 2]]),
        ):
            pairs = _neighbours(owners[::8], self._is_letter)
            is_tall = (_sides(boxes)[1][pairs] > 0.7 * self.letter_height).all(axis=0)
            counts.append(np.count_nonzero(_follow(boxes[pairs], _IN_WORD) & is_tall))
        return bool(counts[1] > 1.5 * counts[0] + 5)

    def lines(self, drawings: Boxes) -> Boxes:
        """Runs of letters with no gap wider than they are tall, apart from the drawings' atoms."""
        is_letter = self._is_letter.copy()
        pairs = _neighbours(self._owners[::2], is_letter)
        groups, boxes = _joined(np.arange(len(self._boxes)), self._boxes, pairs, _IN_WORD)
        for drawing in drawings:
            atoms = groups[self._attached(drawing)]
            is_letter &= ~np.isin(groups, atoms[_within(boxes[atoms], drawing, self.letter_height)])
        pairs = pairs[:, is_letter[pairs].all(axis=0)]
        for _ in range(2):  # a comma or an equals sign reaches further once it is in a line
            groups, boxes = _joined(groups, boxes, pairs, _IN_LINE)
        lines = boxes[np.unique(groups[is_letter])]
        width, height = _sides(lines)
        is_dash = width < 0.3 * height  # an upright bond, or a piece of a broken rule
        lines = lines[(height >= max(_SMALLEST, 0.4 * self.letter_height)) & ~is_dash]
        return lines[np.argsort(lines[:, 1], kind="stable")]

    def _attached(self, drawing: Boxes) -> Indices:
        """The pieces that are joined to a drawing's bonds by gaps of about half a letter."""
        x0, y0, x1, y1 = drawing
        owners, dark = self._owners[y0:y1, x0:x1], self._dark[y0:y1, x0:x1]
        if not dark.any():
            return np.empty(0, np.intp)
        reach = round(0.6 * self.letter_height)
        _, clusters = cv2.connectedComponents(cv2.dilate(dark, np.ones((reach, reach))))
        rows = np.flatnonzero(dark.view(np.bool_))
        owners, clusters = owners.ravel()[rows], clusters.ravel()[rows]
        return np.unique(owners[np.isin(clusters, clusters[~self._is_letter[owners]])]).astype(
            np.intp
        )

    def ink(self, box: Boxes) -> Pixels:
        """The ink of a line, at full contrast and without what only passes through its box."""
        x0, y0, x1, y1 = box
        grey, owners = self._grey[y0:y1, x0:x1], self._owners[y0:y1, x0:x1]
        if not owners.any():
            return np.zeros_like(grey)
        paper = self._grey[max(y0 - 2, 0) : y1 + 2, max(x0 - 2, 0) : x1 + 2].max()
        ink = (paper - grey) * (255 / max(paper - grey.min(), 1))
        is_foreign = (owners > 0) & ~_within(self._boxes, box, 0.3 * (y1 - y0))[owners]
        ink[cv2.dilate(is_foreign.view(np.uint8), np.ones((3, 3))) > 0] = 0
        return np.asarray(ink, np.uint8)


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


def _follow(pairs: Boxes, spacing: tuple[float, float]) -> NDArray[np.bool_]:
    """Of (2, pairs, 4) boxes, those that are level and close."""
    gap, rise = (pairs[..., :2].max(axis=0) - pairs[..., 2:].min(axis=0)).T
    lower, taller = np.sort(_sides(pairs)[1], axis=0)
    widest, level = spacing
    is_close = gap <= widest * np.minimum(taller, 2 * lower + 0.5 * taller)
    return np.asarray(is_close & (-rise >= level * lower))


def _joined(
    groups: Indices, boxes: Boxes, pairs: Indices, spacing: tuple[float, float]
) -> tuple[Indices, Boxes]:
    """Merge the groups of neighbours that are close. A group goes by its first piece's number."""
    ends = groups[pairs[:, _follow(boxes[groups[pairs]], spacing)]]
    roots = np.arange(len(groups))
    while (roots[ends[0]] != roots[ends[1]]).any():
        np.minimum.at(roots, roots[ends].max(axis=0), roots[ends].min(axis=0))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    merged = boxes.copy()
    np.minimum.at(merged[:, :2], roots, boxes[:, :2])
    np.maximum.at(merged[:, 2:], roots, boxes[:, 2:])
    return roots[groups], merged
