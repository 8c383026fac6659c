"""The parts of a page that each seem to hold one structure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.detector import Layout
from molxlate.images.marks import Mark
from molxlate.results.reading import Box

Points = NDArray[np.float64]  # (N, 2): x and y, in the page's units

# In bond lengths:
_SHORTEST, _SHORTEST_ARROW = 1.25, 0.8
_SCRAP_REACH, _ION_REACH = 0.7, 3.0


@dataclass(frozen=True, eq=False)
class Region:
    """Lengths are in the page's units."""

    cells: Points  # their middles
    bond_length: float
    certainty: float  # the detector's, from 0 to 1

    @cached_property
    def box(self) -> Box:
        return Box(*self.cells.min(axis=0).tolist(), *self.cells.max(axis=0).tolist())

    @property
    def span(self) -> float:
        """Of its box from corner to corner, in bond lengths."""
        return math.dist(self.box[:2], self.box[2:]) / self.bond_length

    def joined(self, other: Self) -> Self:
        return replace(self, cells=np.concatenate([self.cells, other.cells]))

    def gap(self, other: Self) -> float:
        """Between their nearest cells, in bond lengths."""
        these, those = (own.cells[:: 1 + len(own.cells) // 300] for own in (self, other))
        return float(distances(these, those).min() / self.bond_length)

    def is_near(self, other: Self, reach: float) -> bool:
        return self.box.gap(other.box) < reach * self.bond_length and self.gap(other) < reach

    def split(self, groups: Sequence[Points]) -> list[Self]:
        """A region for each group of points, of the cells that are nearest to it."""
        nearest = np.argmin([distances(self.cells, own).min(axis=1) for own in groups], axis=0)
        return [replace(self, cells=self.cells[nearest == own]) for own in np.unique(nearest)]


def distances(these: Points, those: Points) -> NDArray[np.float64]:
    return np.asarray(abs((these @ (1, 1j))[:, None] - those @ (1, 1j)))


def find_regions(layout: Layout) -> list[Region]:
    """Each connected shape of structure, with the written ions and the scraps nearest to it.

    A scrap is too small or too doubtful to be a structure or an arrow of its own.
    """
    regions, scraps = list[Region](), list[Region]()
    for shape in shapes(layout, Mark.STRUCTURE):
        (regions if shape.span > _SHORTEST else scraps).append(shape)
    arrows = shapes(layout, Mark.ARROW, Mark.ARROWHEAD)
    scraps += [shape for shape in arrows if shape.span < _SHORTEST_ARROW or shape.certainty < 0.75]
    whole = list(regions)
    for parts, reach in ((scraps, _SCRAP_REACH), (shapes(layout, Mark.ION), _ION_REACH)):
        for part in parts:
            if near := [at for at, region in enumerate(regions) if region.is_near(part, reach)]:
                owner = min(near, key=lambda at: regions[at].gap(part))
                whole[owner] = whole[owner].joined(part)
    return whole


def shapes(layout: Layout, *marks: Mark) -> list[Region]:
    """The connected shapes that have any of these marks."""
    is_marked = np.logical_or.reduce([layout.marks == mark for mark in marks])
    _, owners, boxes, _ = cv2.connectedComponentsWithStats(is_marked.view(np.uint8))
    found = []
    for index, (left, top, width, height, area) in enumerate(boxes.tolist()):
        if index and area > 2:
            rows, columns = np.nonzero(owners[top : top + height, left : left + width] == index)
            rows, columns = rows + top, columns + left
            odds = np.exp(layout.logits[rows, columns])
            certainty = odds[:, marks].sum(axis=1) / odds.sum(axis=1)
            length = np.median(layout.bond_lengths(rows, columns)) / layout.scale
            cells = (np.stack([columns, rows], axis=1) + 0.5) * layout.cell
            found.append(Region(cells, float(length), float(certainty.mean())))
    return found
