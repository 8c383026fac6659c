"""An ink map to the translator's input image, made alike in training and in inference."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from molxlate.core.errors import ImageError
from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.reader.crop import NothingToRead
from molxlate.reader.inputs import shrunk
from molxlate.translator.orientation import upright
from molxlate.translator.preparation import LATEST, Preparation

Size: TypeAlias = tuple[int, int]  # height and width

SIZE_STEP = 32  # the coarsest stride of any image encoder
MARGIN = 4  # pixels of paper on every side of a drawing
MOST_SHIFT = SIZE_STEP // 2  # from the middle, in augmentation: it reaches every phase of a stride

_FITTING_SHARE = 0.99
_FAINT = 24  # of 255: paler pixels are the grain of the paper or the fringe of a stroke
_REACH = 0.17  # in bond lengths: marks this close belong together, as the hashes of a wedge do
_SPECK = 2  # pixels: a group of marks that has no more is removed
_STROKE = 6  # pixels: a group that has fewer is kept, but does not widen the crop
# Sixteen greys compress far better than 256.
_GREYS = (np.round(np.arange(256) / 17) * 17).astype(np.uint8)


def prepared(ink: Pixels, size: Size, preparation: Preparation = LATEST) -> Pixels:
    """The pixels that records hold and that a model is given. Raises `ImageError` if blank."""
    return on_canvas(tidy_drawing(ink, preparation), size)


def tidy_drawing(ink: Pixels, preparation: Preparation = LATEST) -> Pixels:
    """The drawing upright, without lone specks, cropped, and at the preparation's bond length."""
    try:
        ink, bond_length = upright(ink, preparation)
    except NothingToRead as reason:
        raise ImageError(str(reason)) from reason
    return preparation.scaled(without_specks(ink, bond_length), bond_length)


def without_specks(ink: Pixels, bond_length: float) -> Pixels:
    """Remove marks of a pixel or two that are far from all others, and crop to what is left."""
    marked = ink > _FAINT
    reach = max(3, round(_REACH * bond_length))
    spread = cv2.dilate(marked.view(np.uint8), np.ones((reach, reach), np.uint8))
    places = np.flatnonzero(marked)
    groups = np.asarray(cv2.connectedComponents(spread)[1], np.intc).ravel()[places]
    group_sizes = np.bincount(groups)[groups]  # (marked pixels,)
    rows, columns = np.divmod(places[group_sizes >= _STROKE], ink.shape[1])
    if not rows.size:
        raise ImageError("no structure found")
    clean = ink.copy()
    clean.flat[places[group_sizes <= _SPECK]] = 0
    left, top = int(columns.min()) - 1, int(rows.min()) - 1  # with the strokes' pale fringe
    return window(clean, left, top, int(columns.max()) + 2 - left, int(rows.max()) + 2 - top)


def on_canvas(drawing: Pixels, size: Size) -> Pixels:
    """The drawing in the middle of blank paper, shrunk evenly only if it would not fit."""
    height, width = checked_size(size)
    scale = min((height - 2 * MARGIN) / drawing.shape[0], (width - 2 * MARGIN) / drawing.shape[1])
    if scale < 1:
        drawing = shrunk(drawing, scale)
    left, top = (width - drawing.shape[1]) // 2, (height - drawing.shape[0]) // 2
    return window(np.asarray(cv2.LUT(drawing, _GREYS), np.uint8), -left, -top, width, height)


def checked_size(size: Sequence[int]) -> Size:
    if len(size) != 2 or any(side < SIZE_STEP or side % SIZE_STEP for side in size):
        raise ValueError(
            f"an image size is a height and a width that are multiples of {SIZE_STEP}, "
            f"such as 256x448, not {'x'.join(map(str, size))}"
        )
    return int(size[0]), int(size[1])


def size_for(shapes: Sequence[Sequence[int]]) -> Size:
    """The canvas of least area on which 99% of drawings of these shapes fit unshrunk."""
    needs = -(-(np.array(shapes) + 2 * MARGIN) // SIZE_STEP) * SIZE_STEP  # (drawings, 2)
    fitting = math.ceil(_FITTING_SHARE * len(needs))
    sizes = [
        (int(height), int(widths[fitting - 1]))
        for height in np.unique(needs[:, 0])
        if len(widths := np.sort(needs[needs[:, 0] <= height, 1])) >= fitting
    ]
    return min(sizes, key=math.prod)
