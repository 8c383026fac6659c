"""The ink between a page's structures, as connected strokes. Its plus signs are among them."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.detector import STRIDE, Layout
from molxlate.documents.regions import Region
from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark

_INKED = 40  # of 255, above the paper or a panel's tint
_PLUS_SIDES = 0.2, 1.3  # bond lengths


class Strokes:
    """Lengths are in the pixels of the layout's ink."""

    def __init__(self, layout: Layout, structures: Sequence[Region]) -> None:
        self.layout = layout
        self.unit = float(np.median([own.bond_length for own in structures])) * layout.scale
        self.is_free = np.ones(layout.marks.shape, bool)  # the cells that are no structure's
        for region in structures:
            columns, rows = (region.cells / layout.cell).astype(int).T
            self.is_free[rows, columns] = False
        self.ink = np.asarray(cv2.morphologyEx(layout.ink, cv2.MORPH_TOPHAT, np.ones((11, 11))))
        self.ink *= self.is_free.repeat(STRIDE, axis=0).repeat(STRIDE, axis=1)
        inked = (self.ink > _INKED).view(np.uint8)
        _, owners, self._boxes, _ = cv2.connectedComponentsWithStats(inked)
        rows, columns = np.divmod(np.flatnonzero(inked), inked.shape[1])
        self._owners = np.asarray(owners, np.int32)[rows, columns]
        self._cells = rows // STRIDE, columns // STRIDE

    def covered(self, *marks: Mark, least: float) -> NDArray[np.bool_]:
        """The cells of the long strokes to which the detector gives these marks at least so much."""
        is_long = self._boxes[:, 2:4].max(axis=1) > 0.6 * self.unit
        rows, columns = (own[is_long[self._owners]] for own in self._cells)
        owners = self._owners[is_long[self._owners]]
        likely = np.bincount(owners, chance(self.layout, rows, columns, *marks))
        is_own = (likely > least * np.bincount(owners))[owners]
        cells = np.zeros_like(self.is_free)
        cells[rows[is_own], columns[is_own]] = True
        return cells

    def weight(self, cells: Iterable[complex]) -> int:
        """How much ink some cells hold."""
        corners = ((int(cell.imag) * STRIDE, int(cell.real) * STRIDE) for cell in cells)
        return sum(int(self.ink[y : y + STRIDE, x : x + STRIDE].sum()) for y, x in corners)

    def pluses(self) -> list[complex]:
        """Their middles, in the page's units. One that is hard by a letter is a charge."""
        width, height = self._boxes[:, 2], self._boxes[:, 3]
        least, most = np.multiply(_PLUS_SIDES, self.unit)
        is_square = abs(width - height) <= np.maximum(1, 0.25 * width)
        is_thin = self._boxes[:, 4] < np.maximum(0.5 * width * height, 5 * width)
        found = []
        sized = self._boxes[is_square & is_thin & (width >= max(least, 3)) & (width < most)]
        for x, y, wide, tall, _ in sized.tolist():
            room = max(2, round(0.35 * wide))
            before, after = np.s_[max(x - room, 0) : x], np.s_[x + wide : x + wide + room]
            if all(
                (self.ink[y : y + tall + room, side] <= _INKED).all() for side in (before, after)
            ):
                if _is_cross(self.ink[y : y + tall, x : x + wide]):
                    found.append(complex(x + wide / 2, y + tall / 2) / self.layout.scale)
        return found


def chance(
    layout: Layout, rows: NDArray[np.intp], columns: NDArray[np.intp], *marks: Mark
) -> NDArray[np.float32]:
    """That each of some cells has any of these marks."""
    odds = np.exp(layout.logits[rows, columns])
    return np.asarray(odds[:, marks].sum(axis=1) / odds.sum(axis=1))


def _is_cross(ink: Pixels) -> bool:
    """Its corners are blank, and its arms alike."""
    fine = cv2.resize(ink.astype(np.float32), (24, 24), interpolation=cv2.INTER_LINEAR)
    parts = np.add.reduceat(np.add.reduceat(fine, (0, 6, 18), axis=0), (0, 6, 18), axis=1)
    arms, corners = parts.ravel()[1::2], parts[::2, ::2]
    return bool(corners.max() < 0.12 * arms.mean() and arms.min() > 0.3 * arms.max())
