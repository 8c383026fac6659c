"""A small molecule that was stretched to fill a canvas, drawn again in the usual proportions.

Drawing programs stop enlarging letters and lines at some size. The networks have seen neither
so small beside a bond, and the gauge, which goes by them, takes the bonds to be short.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from molxlate.images.geometry import rescaled, window
from molxlate.images.ink import Pixels
from molxlate.results.reading import LOW_CONFIDENCE, Reading

_INKED = 64  # of 255
_SETTLED = 0.95  # a confidence
_MOST_ATOMS = 12
_MOST_MARKS = 160  # a hashed wedge has many
_SHORTEST_STROKE = 90  # pixels
_STROKE, _LETTER, _MARGIN = 44, 16, 48  # pixels of the new drawing

Rectangle = tuple[int, int, int, int]  # left, top, width and height


class Redrawn(NamedTuple):
    ink: Pixels
    scale: float


def with_second_try(read: Callable[[Pixels], Reading], ink: Pixels) -> Reading:
    """The reading of a picture, or that of its redrawing if that is surer."""
    first = read(ink)
    is_settled = first.confidence > _SETTLED or len(first.atoms) > _MOST_ATOMS
    if is_settled or not (new := redrawn(ink)):
        return first
    second = read(new.ink)
    is_clean = set(second.warnings) <= {LOW_CONFIDENCE}
    if not is_clean or second.confidence <= min(first.confidence, 0.8):
        return first
    return second.mapped(lambda x, y: ((x - _MARGIN) / new.scale, (y - _MARGIN) / new.scale))


def redrawn(ink: Pixels) -> Redrawn | None:
    """None unless the picture is a few long, thin strokes, with small labels at their ends."""
    outlines = _outlines(ink > _INKED)
    if not 0 < len(outlines) <= _MOST_MARKS:
        return None
    if (stroke := _stroke_length(outlines)) < _SHORTEST_STROKE:
        return None
    labels = list(_labels(outlines, stroke, ink.shape))
    lines = ink.copy()
    for left, top, width, height in (box for label in labels for box in label):
        lines[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1] = 0
    _thin_out_rungs(lines, stroke)
    ends = np.argwhere(lines > _INKED)[:, ::-1]
    scale, pen = _STROKE / stroke, np.ones((round(stroke / _STROKE),) * 2)
    thickened = np.asarray(cv2.dilate(lines, pen), np.uint8)
    drawing = np.pad(rescaled(thickened, scale, exact=True), _MARGIN)
    for label in labels:
        boxes = np.array(label)
        middles, height = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 3].max()
        gaps = np.array([np.hypot(*(ends - middle).T).min(initial=np.inf) for middle in middles])
        if gaps.min() > 2 * height + 0.05 * stroke:
            return None  # a caption, or no molecule at all
        is_capital = (boxes[:, 3] > 0.85 * height) & (boxes[:, 2] > 0.4 * height)
        anchor = middles[np.where(is_capital, gaps, np.inf).argmin()]
        corner, far = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
        text = rescaled(window(ink, *corner, *(far - corner)), _LETTER / height, exact=True)
        _paste(drawing, np.pad(text, 3), anchor * scale + (corner - anchor) * _LETTER / height - 3)
    return Redrawn(drawing, scale)


def _stroke_length(outlines: list[MatLike]) -> float:
    """That of the long, straight sides of the outlines, or 0 if these are not most of them."""
    slack = 0.02 * max(cv2.boundingRect(np.concatenate(outlines))[2:])
    corners = (cv2.approxPolyDP(outline, slack, closed=True)[:, 0] for outline in outlines)
    sides = np.concatenate([np.hypot(*(own - np.roll(own, 1, axis=0)).T) for own in corners])
    long = sides[sides > 0.3 * sides.max()]
    return float(np.median(long)) if long.sum() > 0.4 * sides.sum() else 0.0


def _labels(
    outlines: list[MatLike], stroke: float, shape: tuple[int, ...]
) -> Iterator[list[Rectangle]]:
    """The boxes of the characters of each label. A rung of a hashed wedge is too thin for one."""
    letters, bars = list[Rectangle](), list[Rectangle]()
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        if max(width, height) < 0.4 * stroke:
            narrow, wide = sorted(cv2.minAreaRect(outline)[1])
            if height > 7 and narrow > 0.35 * wide:
                letters.append((left, top, width, height))
            elif max(width, height) > 3 * min(width, height):  # an l, or a minus
                bars.append((left, top, width, height))
    space = max((box[3] for box in letters), default=0) // 4
    near = np.zeros(shape, np.uint8)
    for left, top, width, height in letters + bars:
        cv2.rectangle(near, (left - space, top - 1, width + 2 * space, height + space), 1, -1)
    patches = cv2.connectedComponents(near)[1]
    for patch in {patches[top, left] for left, top, _, _ in letters}:
        yield [box for box in letters + bars if patches[box[1], box[0]] == patch]


def _thin_out_rungs(lines: Pixels, stroke: float) -> None:
    """Those of a finely hashed wedge would merge into a solid one, of the other hand."""
    kept: list[complex] = []
    for outline in _outlines(lines > _INKED):
        middle, radius = cv2.minEnclosingCircle(outline)
        if radius < 0.2 * stroke:
            if all(abs(complex(*middle) - other) > 0.13 * stroke for other in kept):
                kept.append(complex(*middle))
            else:
                cv2.drawContours(lines, [outline], 0, 0, thickness=3)


def _outlines(inked: NDArray[np.bool_]) -> list[MatLike]:
    return list(cv2.findContours(inked.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])


def _paste(drawing: Pixels, text: Pixels, corner: NDArray[np.float64]) -> None:
    left, top = np.rint(corner + _MARGIN).astype(int).clip(0)
    place = drawing[top : top + len(text), left : left + text.shape[1]]
    place[:] = text[: len(place), : place.shape[1]]
