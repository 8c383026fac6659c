"""The parts of a page that each seem to hold one structure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.finding.detector import Layout
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark
from molxlate.results.reading import Box

Points = NDArray[np.float64]  # (N, 2): x and y, in the page's units

# In bond lengths:
_SHORTEST, _SHORTEST_ARROW = 1.25, 0.8
_SCRAP_REACH = 0.7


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

    def mask(self, layout: Layout) -> Pixels:
        """1 on its cells."""
        mask = np.zeros_like(layout.marks)
        columns, rows = (self.cells / layout.cell).astype(int).T
        mask[rows, columns] = 1
        return mask

    def joined(self, other: Self) -> Self:
        """With the bond length and the certainty of the larger."""
        larger = max(self, other, key=lambda region: len(region.cells))
        return replace(larger, cells=np.concatenate([self.cells, other.cells]))

    def gap(self, other: Self) -> float:
        """Between their nearest cells, in bond lengths."""
        these, those = (own.cells[:: 1 + len(own.cells) // 300] for own in (self, other))
        return float(distances(these, those).min() / self.bond_length)

    def is_near(self, other: Self, reach: float) -> bool:
        return self.box.gap(other.box) < reach * self.bond_length and self.gap(other) < reach

    def split(self, groups: Sequence[Points]) -> list[Self]:
        """A region for each group of points, of the cells that are nearest to it."""
        owners = np.argmin([distances(self.cells, own).min(axis=1) for own in groups], axis=0)
        return [replace(self, cells=self.cells[owners == own]) for own in np.unique(owners)]


def distances(these: Points, those: Points) -> NDArray[np.float64]:
    return np.asarray(abs((these @ (1, 1j))[:, None] - those @ (1, 1j)))


def find_regions(layout: Layout) -> list[Region]:
    """Each connected shape of structure, with the scraps that are nearest to it.

    A scrap is too small or too doubtful to be a structure or an arrow of its own.
    """
    regions, scraps = list[Region](), list[Region]()
    for shape in shapes(layout, Mark.STRUCTURE):
        (regions if shape.span > _SHORTEST else scraps).append(shape)
    arrows = shapes(layout, Mark.ARROW, Mark.ARROWHEAD)
    scraps += [shape for shape in arrows if not _is_arrow(shape)]
    whole = list(regions)
    for scrap in scraps:
        if owner := nearest(regions, scrap, _SCRAP_REACH):
            whole[regions.index(owner)] = whole[regions.index(owner)].joined(scrap)
    return whole


def nearest(regions: Sequence[Region], part: Region, reach: float) -> Region | None:
    near = (region for region in regions if region.is_near(part, reach))
    return min(near, key=lambda region: region.gap(part), default=None)


def taken_cells(layout: Layout, regions: Sequence[Region]) -> Pixels:
    """1 on the regions and on the arrows: where one's ink cannot be another's."""
    arrows = filter(_is_arrow, shapes(layout, Mark.ARROW, Mark.ARROWHEAD))
    return reduce(Region.joined, [*regions, *arrows]).mask(layout)


def _is_arrow(shape: Region) -> bool:
    return shape.span > _SHORTEST_ARROW and shape.certainty > 0.75


def shapes(layout: Layout, *marks: Mark) -> list[Region]:
    """The connected shapes that have any of these marks."""
    is_marked = np.logical_or.reduce([layout.marks == mark for mark in marks])
    places = np.flatnonzero(is_marked)
    owners = np.ravel(cv2.connectedComponents(is_marked.view(np.uint8))[1])[places]
    found = []
    for own in np.split(places[owners.argsort(kind="stable")], np.bincount(owners).cumsum()):
        if len(own) > 2:
            rows, columns = np.divmod(own, is_marked.shape[1])
            certainty = layout.chances(rows, columns, *marks).mean()
            length = np.median(layout.bond_lengths(rows, columns)) / layout.scale
            cells = (np.stack([columns, rows], axis=1) + 0.5) * layout.cell
            found.append(Region(cells, float(length), float(certainty)))
    return found
