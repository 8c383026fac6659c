"""A region as a drawing: rendered at the scale that its bonds need, without its neighbours."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.detector import Layout
from molxlate.documents.pages import PageSource
from molxlate.documents.regions import Region
from molxlate.images.ink import Pixels, to_ink
from molxlate.images.marks import Mark
from molxlate.results.reading import Box

_BOND_LENGTH = 48  # pixels: twice the reader's own, which shows it the finest marks
_MARGIN = 1.0  # bond lengths, like the rest
_REACH = 0.5  # beyond the detector's shape, to which a label or a stroke may run on
_WORD_SPACE = 0.14
_INKED = 48  # of 255


class Cutout(NamedTuple):
    ink: Pixels
    box: Box  # on the page
    scale: float  # pixels to the page's unit

    def on_page(self, x: float, y: float) -> tuple[float, float]:
        return self.box.x0 + x / self.scale, self.box.y0 + y / self.scale


def cut_out(page: PageSource, layout: Layout, region: Region) -> Cutout:
    """Raises `BlankImageError` if there is no ink."""
    scale = min(_BOND_LENGTH / region.bond_length, max(page.finest_scale, 24 / region.bond_length))
    corners = np.add(region.box, np.multiply((-1, -1, 1, 1), _MARGIN * region.bond_length))
    box = Box(*corners.round().clip(0, page.size * 2).tolist())
    ink = to_ink(page.render(scale, box))

    marked = (layout.marks != Mark.OTHER).view(np.uint8)  # 1 for the others, and 2 for its own
    columns, rows = (region.cells / layout.cell).astype(int).T
    marked[rows, columns] = 2
    zoom, (left, top) = layout.cell * scale, np.multiply(box[:2], scale)
    warp = np.array([(zoom, 0, (zoom - 1) / 2 - left), (0, zoom, (zoom - 1) / 2 - top)])
    marks = np.asarray(cv2.warpAffine(marked, warp, ink.shape[::-1], flags=cv2.INTER_NEAREST))
    is_kept = _own_ink(ink > _INKED, marks == 2, marks == 1, region.bond_length * scale)
    return Cutout(ink * is_kept, box, scale)


def _own_ink(
    inked: NDArray[np.bool_], own: NDArray[np.bool_], foreign: NDArray[np.bool_], unit: float
) -> NDArray[np.bool_]:
    """The detector's shape is rough, so words and strokes are kept or dropped whole."""
    distance, from_foreign = (
        cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3) / unit
        for mask in (own, foreign)
    )
    inked = inked & (distance <= from_foreign)
    spread = cv2.dilate(inked.view(np.uint8), np.ones((3, round(_WORD_SPACE * unit) | 1), np.uint8))
    count, found, boxes, _ = cv2.connectedComponentsWithStats(spread)
    words = np.asarray(found, np.int32)

    def share(within: float) -> NDArray[np.float64]:
        inside = np.bincount(words[inked & (distance <= within)], minlength=count)
        return np.asarray(inside / np.bincount(words[inked], minlength=count).clip(1))

    is_own = (share(0) > 0.2) | (share(_REACH) > 0.6)
    # A stroke that runs far beyond the shape is a table's rule, or an arrow, that touches it.
    runs_on = (share(_REACH) < 0.9) & (boxes[:, 2:4].max(axis=1) > 2 * unit)
    reach = np.where(is_own & ~runs_on, 2 * _REACH, 0.05 * (share(0) > 0.02))
    reach[0] = 0.05
    return np.asarray((distance <= reach[words]) & (distance <= from_foreign))
