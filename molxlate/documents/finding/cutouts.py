"""A region as a drawing: rendered at the scale that its bonds need, without its neighbours."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from molxlate.documents.finding.detector import Layout
from molxlate.documents.finding.regions import Region
from molxlate.documents.pages import PageSource
from molxlate.images.ink import Pixels, to_ink
from molxlate.results.reading import Box

_BOND_LENGTH = 48  # pixels: twice the reader's own, which shows it the finest marks
_MARGIN = 1.3  # bond lengths, like the rest
_REACH = 0.55  # beyond the detector's shape, to which a label or a stroke may run on
_SHORTEST_RULE = 2.5
_WORD_SPACE = 0.18
_INKED = 48  # of 255


class Cutout(NamedTuple):
    ink: Pixels
    box: Box  # on the page
    scale: float  # pixels to the page's unit

    def on_page(self, x: float, y: float) -> tuple[float, float]:
        return self.box.x0 + x / self.scale, self.box.y0 + y / self.scale


def cut_out(page: PageSource, layout: Layout, region: Region, taken: Pixels) -> Cutout:
    """`taken` is 1 on each cell that something holds. May raise `BlankImageError`."""
    scale = min(_BOND_LENGTH / region.bond_length, max(page.finest_scale, 24 / region.bond_length))
    around = region.box.grown(_MARGIN * region.bond_length)
    box = Box(*np.round(around).clip(0, page.size * 2).tolist())
    ink = _without_rules(to_ink(page.render(scale, box)), region.bond_length * scale)

    marked = np.maximum(taken, 2 * region.mask(layout))  # 1 for the others, and 2 for its own
    zoom, (left, top) = layout.cell * scale, np.multiply(box[:2], scale)
    warp = np.array([(zoom, 0, (zoom - 1) / 2 - left), (0, zoom, (zoom - 1) / 2 - top)])
    marks = np.asarray(cv2.warpAffine(marked, warp, ink.shape[::-1], flags=cv2.INTER_NEAREST))
    return Cutout(_own_ink(ink, marks == 2, marks == 1, region.bond_length * scale), box, scale)


def _without_rules(ink: Pixels, unit: float) -> Pixels:
    """A table's rules are long, level or upright, and run on to the edge."""
    inked, run = (ink > _INKED).view(np.uint8), np.ones((1, round(_SHORTEST_RULE * unit)), np.uint8)
    for kernel in (run, run.T) if _rim(cv2.dilate(inked, np.ones((3, 3)))).any() else ():
        runs = cv2.morphologyEx(inked, cv2.MORPH_OPEN, kernel, borderValue=0)
        if runs.any():
            lines = np.asarray(
                cv2.connectedComponents(cv2.dilate(runs, np.ones((3, 3))))[1], np.int32
            )
            ink = ink * ~(np.isin(lines, _rim(lines)) & (lines > 0))
    return ink


def _rim(labels: MatLike) -> NDArray[Any]:
    return np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])


def _own_ink(
    ink: Pixels, own: NDArray[np.bool_], foreign: NDArray[np.bool_], unit: float
) -> Pixels:
    """The detector's shape is rough, so words and strokes are kept or dropped whole."""
    places = np.flatnonzero(ink > 0)
    rows, columns = np.divmod(places, ink.shape[1])

    def distances(mask: NDArray[np.bool_]) -> NDArray[np.floating[Any]]:
        """From each of the places, in steps of two pixels, as a cell has several."""
        blank = (~mask[::2, ::2]).view(np.uint8)
        return np.asarray(cv2.distanceTransform(blank, cv2.DIST_L2, 3)[rows // 2, columns // 2])

    distance = distances(own)
    is_nearest = distance <= distances(foreign)
    places, distance = places[is_nearest], distance[is_nearest] / (unit / 2)
    levels, inked = ink.take(places), np.zeros_like(ink)
    inked.put(places, is_inked := levels > _INKED)
    spread = cv2.dilate(inked, np.ones((3, round(_WORD_SPACE * unit) | 1), np.uint8))
    count, found = cv2.connectedComponents(spread)
    words = np.asarray(found, np.int32).take(places)

    def share(within: float) -> NDArray[np.float64]:
        inside = np.bincount(words[is_inked & (distance <= within)], minlength=count)
        return np.asarray(inside / np.bincount(words[is_inked], minlength=count).clip(1))

    in_reach = share(_REACH)
    # A caption does the reader little harm, but a label that is dropped changes the molecule.
    is_own = (share(0) > 0.05) | (in_reach > 0.4)
    # What runs on to the edge is a frame, an arrow or a line of prose.
    rim = _rim(found)
    is_own[rim] &= in_reach[rim] > 0.95  # unless the page itself ends there
    kept = np.zeros_like(ink)
    kept.put(places, levels * (is_own[words] | (distance <= 0.05)))
    return kept
