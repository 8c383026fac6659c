"""The ink between a page's structures, as connected strokes. Its plus signs are among them."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.finding.detector import STRIDE, Layout
from molxlate.documents.finding.drawings import Drawn
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark

_INKED = 40  # of 255, above the paper or a panel's tint
_PLUS_SIDES = 0.2, 1.3  # bond lengths


class Strokes:
    """Lengths are in the pixels of the layout's ink."""

    def __init__(self, layout: Layout, structures: Sequence[Drawn]) -> None:
        self.layout = layout
        self.unit = float(np.median([own.region.bond_length for own in structures])) * layout.scale
        self.is_free = np.ones(layout.marks.shape, bool)  # the cells that are no structure's
        by_plus = cv2.dilate((layout.marks == Mark.PLUS).view(np.uint8), np.ones((5, 5))) > 0
        for own in structures:  # its region may have taken in an arrow or a plus sign beside it
            cells, box = own.region.cells, own.box.grown(layout.cell)
            cells = cells[((cells > box[:2]) & (cells < box[2:])).all(axis=1)]
            columns, rows = (cells / layout.cell).astype(int).T
            is_cation = any(atom.is_cation for atom in own.reading.atoms)
            self.is_free[rows, columns] = by_plus[rows, columns] & (not is_cation)
        thin = cv2.morphologyEx(layout.ink, cv2.MORPH_TOPHAT, np.ones((11, 11)))
        self.ink = np.asarray(thin, np.uint8)
        self.ink *= self.is_free.repeat(STRIDE, axis=0).repeat(STRIDE, axis=1)
        inked = (self.ink > _INKED).view(np.uint8)
        _, owners, self._boxes, _ = cv2.connectedComponentsWithStats(inked)
        rows, columns = np.divmod(np.flatnonzero(inked), inked.shape[1])
        self._owners = np.asarray(owners, np.int32)[rows, columns]
        self._cells = rows // STRIDE, columns // STRIDE

    def covered(self, *marks: Mark, least: float) -> NDArray[np.bool_]:
        """The cells of each long stroke whose mean chance of these marks is at least so much."""
        is_long = self._boxes[:, 2:4].max(axis=1) > 0.6 * self.unit
        rows, columns = (own[is_long[self._owners]] for own in self._cells)
        owners = self._owners[is_long[self._owners]]
        likely = np.bincount(owners, self.layout.chances(rows, columns, *marks))
        is_own = (likely > least * np.bincount(owners))[owners]
        cells = np.zeros_like(self.is_free)
        cells[rows[is_own], columns[is_own]] = True
        return cells

    def weight(self, cells: Iterable[complex]) -> int:
        """How much ink some cells hold."""
        corners = ((int(cell.imag) * STRIDE, int(cell.real) * STRIDE) for cell in cells)
        return sum(int(self.ink[y : y + STRIDE, x : x + STRIDE].sum()) for y, x in corners)

    def points(self, cells: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """The pixels of some cells that are well inked."""
        within = [complex(x, y) for x in range(STRIDE) for y in range(STRIDE)]
        points = (STRIDE * cells[:, None] + within).ravel()
        ink = self.ink[points.imag.astype(int), points.real.astype(int)]
        return np.asarray(points[ink > 0.35 * ink.max()], np.complex128)

    def pluses(self) -> list[complex]:
        """Their middles, in the page's units.

        The detector alone takes a lone digit for one, and the shape alone takes a charge.
        """
        width, height = self._boxes[:, 2], self._boxes[:, 3]
        least, most = np.multiply(_PLUS_SIDES, self.unit)
        is_square = abs(width - height) <= np.maximum(2, 0.25 * width)
        is_sized = (np.minimum(width, height) >= max(least, 4)) & (width < most)
        is_thin = self._boxes[:, 4] < np.maximum(0.62 * width * height, 4 * width)
        found = []
        for x, y, wide, tall, _ in self._boxes[is_square & is_sized & is_thin].tolist():
            room, (row, column) = max(2, wide // 3), np.array([[y + tall // 2], [x + wide // 2]])
            sides = np.s_[max(x - room, 0) : x], np.s_[x + wide : x + wide + room]
            is_alone = all((self.ink[y : y + tall + room, own] <= _INKED).all() for own in sides)
            marked = self.layout.chances(row // STRIDE, column // STRIDE, Mark.PLUS)[0]
            if (is_alone or marked > 0.2) and _is_cross(self.ink[y : y + tall, x : x + wide]):
                found.append(complex(x + wide / 2, y + tall / 2) / self.layout.scale)
        return found


def _is_cross(ink: Pixels) -> bool:
    """Its ink is in one row and one column, and about evenly so on either side of each."""
    offsets = []
    for totals in ink.sum(axis=1, dtype=float), ink.sum(axis=0, dtype=float):
        bar = (totals - 0.6 * totals.max()).clip(0)
        middle = np.average(np.arange(len(bar)), weights=bar)
        if abs(middle + 0.5 - len(bar) / 2) > 0.3 + 0.1 * len(bar) or bar[0] or bar[-1]:
            return False
        offsets.append(abs(np.arange(len(bar)) - middle) > 0.3 + 0.16 * len(bar))
    return bool(ink[np.outer(*offsets)].sum() < 0.04 * ink.sum())
