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
        dark = cv2.adaptiveThreshold(self._grey, 1, mean, inverse, 61, 55)  # tints are paper
        self._dark = np.asarray(dark, np.uint8)
        self._dark[:, [0, -1]] = 0  # so that every run of ink ends in its own row
        self._owners = np.asarray(cv2.connectedComponents(self._dark)[1], np.int32)
        self._boxes, area = _measured(self._dark, self._owners)
        width, height = _sides(self._boxes)
        heights = height[1:][(height[1:] >= _SMALLEST) & (width[1:] < 2 * height[1:])]
        self.letter_height = unit = float(np.median(heights)) if heights.size else _SMALLEST
        # Rings, chains and arrows are large and mostly paper. Rules and shafts are thin.
        fill = area / np.maximum(width * height, 1)
        is_stroke = (fill < 0.2) & (np.maximum(width, height) > 2.2 * unit)
        is_long = (width > 2.5 * unit) & (width > 6 * height)
        is_rule = is_long & ((height < 0.5 * unit) | (fill < 0.33))
        is_patch = (fill > 0.55) & (np.minimum(width, height) > 2 * unit)
        self._is_letter = (height < 3.5 * unit) & ~is_stroke & ~is_rule & ~is_patch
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
        """Runs of letters with no wide gap, from the top down, without the drawings' atoms."""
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
        return np.take(lines, np.argsort(lines[:, 1], kind="stable"), axis=0)

    def _attached(self, drawing: Boxes) -> Indices:
        """The pieces that are joined to a drawing's bonds by gaps of under half its letters."""
        x0, y0, x1, y1 = drawing
        owners, dark = self._owners[y0:y1, x0:x1], self._dark[y0:y1, x0:x1]
        if not dark.any():
            return np.empty(0, np.intp)
        inked = np.flatnonzero(dark.view(np.bool_))
        pieces = owners.ravel()[inked]
        heights = _sides(self._boxes[pieces[self._is_letter[pieces]]])[1]
        reach = 1 + int(0.45 * np.median(heights)) if heights.size else 1
        _, grown = cv2.connectedComponents(cv2.dilate(dark, np.ones((reach, reach))))
        clusters = grown.ravel()[inked]
        is_attached = np.isin(clusters, clusters[~self._is_letter[pieces]])
        return np.unique(pieces[is_attached]).astype(np.intp)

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


def _measured(dark: Pixels, owners: NDArray[np.int32]) -> tuple[Boxes, Indices]:
    """Each piece's box and area, from its runs: OpenCV's statistics take several times as long."""
    pixels = dark.ravel()
    starts, stops = (np.flatnonzero(pixels[1:] != pixels[:-1]) + 1).reshape(-1, 2).T
    pieces, (y, x) = owners.ravel()[starts], np.divmod(starts, dark.shape[1])
    areas = np.bincount(pieces, stops - starts, minlength=1).astype(np.intp)
    return _enclosing(pieces, np.c_[x, y, x + stops - starts, y + 1], len(areas)), areas


def _enclosing(groups: NDArray[np.integer], boxes: NDArray[np.integer], count: int) -> Boxes:
    """The box of each group's boxes. That of a group with none is empty."""
    edges = np.zeros((4, count), np.int32)
    edges[:, groups] = sides = boxes.T.astype(np.int32)
    for edge, side, outer in zip(edges, sides, [np.minimum] * 2 + [np.maximum] * 2, strict=True):
        outer.at(edge, groups, side)
    return edges.T


def _sides(boxes: Boxes) -> Boxes:
    """The widths and the heights."""
    return np.moveaxis(boxes[..., 2:] - boxes[..., :2], -1, 0)


def _within(boxes: Boxes, outer: Boxes, slack: float) -> NDArray[np.bool_]:
    overhangs = np.c_[outer[:2] - boxes[:, :2], boxes[:, 2:] - outer[2:]]
    return np.asarray(overhangs.max(axis=1) <= slack)


def _neighbours(owners: NDArray[np.int32], is_letter: NDArray[np.bool_]) -> Indices:
    """(2, pairs): letters that follow each other in some row, with nothing between them."""
    met = owners[owners > 0].astype(np.intp)
    changes = np.flatnonzero(np.diff(met))
    codes = np.unique(met[changes] * len(is_letter) + met[changes + 1])
    pairs = np.stack(np.divmod(codes, len(is_letter)))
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
    return roots[groups], _enclosing(roots[groups], boxes[groups], len(groups))
