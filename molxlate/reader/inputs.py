"""The networks' inputs, made alike in training and in reading."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from molxlate.images.geometry import rescaled, window
from molxlate.reader.vocabulary import BOND_LENGTH, STRIP_HEIGHT


def at_working_scale(
    ink: NDArray[np.uint8], bond_length: float, working_length: int = BOND_LENGTH
) -> NDArray[np.uint8]:
    """A drawing that is nearly the right size is left sharp."""
    scale = working_length / bond_length
    return ink if 0.9 < scale < 1.12 else shrunk(ink, scale, exact=True)


def shrunk(ink: NDArray[np.uint8], scale: float, *, exact: bool = False) -> NDArray[np.uint8]:
    """Rescaled, and darkened again if that has left the lines of a large picture faint."""
    small = rescaled(ink, scale, exact=exact)
    if scale > 0.3 or not (count := len(levels := np.sort(small[small > 4], kind="stable"))):
        return small
    dark = np.interp(0.7 * (count - 1), np.arange(count), levels)  # `np.percentile` is far slower
    return np.asarray(cv2.convertScaleAbs(small, alpha=max(1, 90 / dark)), np.uint8)


def inked_box(ink: NDArray[np.uint8]) -> tuple[int, int, int, int]:
    """Left, top, width and height of the ink, leaving out lone specks."""
    marked = cv2.threshold(ink, 24, 1, cv2.THRESH_BINARY)[1]
    density = cv2.boxFilter(marked, -1, (7, 7), normalize=False, borderType=cv2.BORDER_CONSTANT)
    left, top, width, height = cv2.boundingRect(cv2.threshold(density * marked, 2, 1, 0)[1])
    return left, top, width, height


def strip(
    ink: NDArray[np.uint8], scale: float, left: float, middle: float, width: int
) -> NDArray[np.uint8]:
    """A line of text for the speller: `width` columns that start at pixel `left` of the ink."""
    top = middle - STRIP_HEIGHT / 2 / scale
    column, row = int(left) - 2, int(top) - 2
    piece: MatLike = window(ink, column, row, int(width / scale) + 5, int(STRIP_HEIGHT / scale) + 5)
    zoom = scale
    if scale < 0.25:  # a blur as wide as this would need takes seconds
        shrink = int(0.5 / scale)
        piece = cv2.resize(piece, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        zoom *= shrink
    if zoom < 0.8:  # or sampling would miss thin strokes
        piece = cv2.GaussianBlur(piece, (0, 0), 0.4 / zoom)
    corner = (zoom - 1) / 2  # OpenCV measures from the middle of the first pixel
    right, down = (column - left) * scale + corner, (row - top) * scale + corner
    warp = np.array([[zoom, 0, right], [0, zoom, down]])
    return np.asarray(cv2.warpAffine(piece, warp, (width, STRIP_HEIGHT)), np.uint8)
