"""The cells of an image that have ink in or beside them, and who neighbours whom.

Three quarters of a drawing is blank. The skimmer keeps a table with a row for each other cell, so
a convolution is a lookup and one matrix product. Row 0 stands for every blank cell, and is its own
neighbour.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.geometry import window
from molxlate.reader.vocabulary import STRIDE

Rows = NDArray[np.int32]

PATCH = 6  # pixels to a side. Patches overlap, and lie on the corners of the fine cells
_PATCH_SHAPE = np.ones((PATCH, PATCH), np.uint8)
_FAINTEST = 16  # of 255


class Cells(NamedTuple):
    """P patches, and F fine, M middle and C coarse cells: 4, 8 and 16 pixels to a side."""

    patches: NDArray[np.uint8]  # (P, 36)
    corners: Rows  # (F, 4): the patches of each fine cell
    fine: Rows  # (F, 9): the fine cells around it
    fine_parents: Rows  # (F,): 4 times its middle cell, plus which quarter of that it is
    middle_children: Rows  # (M, 9): the fine cells around each middle cell
    middle: Rows  # (M, 9)
    middle_parents: Rows  # (M,)
    coarse_children: Rows  # (C, 9)
    coarse: Rows  # (C, 9)
    grid: Rows  # (H/4, W/4): the row of every fine cell


def inked_cells(image: NDArray[np.uint8]) -> Cells:
    """The sides of `image` are multiples of 16."""
    (height, width), reach = image.shape, PATCH // 2
    framed = window(image, -reach, -reach, width + PATCH, height + PATCH)
    darkest = cv2.dilate(framed, _PATCH_SHAPE, anchor=(0, 0))
    inked = darkest[: height + 1 : STRIDE, : width + 1 : STRIDE] > _FAINTEST
    beside = inked[:-1] | inked[1:]
    patches, fine = _Grid(inked), _Grid(beside[:, :-1] | beside[:, 1:])
    middle = fine.halved()
    coarse = middle.halved()
    windows = np.ndarray(
        (height + 1, width + 1, PATCH, PATCH), np.uint8, framed, 0, framed.strides * 2
    )
    pixels = windows[STRIDE * patches.y, STRIDE * patches.x].reshape(-1, PATCH * PATCH)
    return Cells(
        _after_blank(pixels),
        patches.around(fine.y + 1, fine.x + 1, 2),
        fine.around(fine.y, fine.x),
        middle.above(fine),
        fine.around(2 * middle.y, 2 * middle.x),
        middle.around(middle.y, middle.x),
        coarse.above(middle),
        middle.around(2 * coarse.y, 2 * coarse.x),
        coarse.around(coarse.y, coarse.x),
        fine.rows[1:-1, 1:-1],
    )


class _Grid:
    def __init__(self, kept: NDArray[np.bool_]) -> None:
        self._kept = kept
        places = np.flatnonzero(kept)  # far quicker than `nonzero`
        self.y, self.x = places // kept.shape[1], places % kept.shape[1]
        self.rows = np.zeros((kept.shape[0] + 2, kept.shape[1] + 2), np.int32)  # in a blank frame
        self.rows[1:-1, 1:-1][kept] = np.arange(1, len(self.y) + 1)

    def halved(self) -> "_Grid":
        pairs = self._kept[::2] | self._kept[1::2]
        return _Grid(pairs[:, ::2] | pairs[:, 1::2])

    def around(self, y: NDArray[np.intp], x: NDArray[np.intp], size: int = 3) -> Rows:
        """The rows in each square that starts one cell above and to the left of (y, x)."""
        width = self.rows.shape[1]
        steps = [down * width + across for down in range(size) for across in range(size)]
        return _after_blank(self.rows.take(np.add.outer(steps, y * width + x)).T)

    def above(self, finer: "_Grid") -> Rows:
        parents = self.rows[(finer.y >> 1) + 1, (finer.x >> 1) + 1]
        return _after_blank((4 * parents + 2 * (finer.y & 1) + (finer.x & 1)).astype(np.int32))


def _after_blank(rows: NDArray[Any]) -> NDArray[Any]:
    table = np.zeros((len(rows) + 1, *rows.shape[1:]), rows.dtype)
    table[1:] = rows
    return table
