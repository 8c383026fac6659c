"""How large a drawing is, and which way up, as the gauge judges from a thumbnail."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader.crop import NothingToRead
from molxlate.reader.evidence import costs
from molxlate.reader.inputs import inked_box, shrunk
from molxlate.reader.runtime import OnnxNetwork

_FIRST_PIXELS = 48_000
_MARGIN = 8
_MOST_INK = 0.4  # of a picture
_MOST_PIXELS = 1200 * 1200
_CLEAR = (9, 40)  # bond lengths, in a thumbnail's pixels, that the gauge judges well
_BEST = 28  # and the one at which it best tells which way up the letters are
_PLAINLY_UPRIGHT = 1.2  # a cost


class Pose(NamedTuple):
    bond_length: float  # in the picture's pixels
    turns: int  # quarter turns anticlockwise that set it upright


def estimate_pose(ink: Pixels, gauge: OnnxNetwork) -> Pose:
    """A small thumbnail settles most drawings. The others get one that suits them."""
    pause()
    sample = ink[:: 1 + len(ink) // 32, :: 1 + len(ink[0]) // 32]
    if np.count_nonzero(sample > 64) > _MOST_INK * sample.size:
        raise NothingToRead("no structure found: the picture is not a line drawing")
    ink, scale, thumbnail = _first_thumbnail(ink)
    for attempt in range(3):
        pause()
        octaves, turns = gauge(thumbnail[..., None])
        measured = gauge.manifest.bond_length * 2 ** min(max(float(octaves[0]), -2), 3)
        bond_length, turn_costs = measured / scale, costs(turns)
        if _CLEAR[0] < measured < _CLEAR[1] and (attempt or turn_costs[0] < _PLAINLY_UPRIGHT):
            break
        better = min(1.0, _BEST / bond_length, math.sqrt(_MOST_PIXELS / ink.size))
        if abs(math.log(better / scale)) < 0.15:
            break
        scale, thumbnail = better, _thumbnail(ink, better)[0]
    # Most pictures are upright, and the gauge sees no letters if they are small for their bonds.
    turn_costs[0] -= 1 if bond_length < 200 else 4
    return Pose(bond_length, -int(turn_costs.argmin()) % 4)


def _first_thumbnail(ink: Pixels) -> tuple[Pixels, float, Pixels]:
    """The picture less any wide margins, the scale of a small thumbnail, and that thumbnail."""
    scale = 1.0
    while ink.size * scale**2 > _FIRST_PIXELS:
        scale /= 2  # far quicker than any other factor
    thumbnail, (left, top) = _thumbnail(ink, scale)
    if scale < 1 and 4 * thumbnail.size < ink.size * scale**2:
        height, width = thumbnail.shape
        return _first_thumbnail(
            window(ink, *(round(side / scale) for side in (left, top, width, height)))
        )
    return ink, scale, thumbnail


def _thumbnail(ink: Pixels, scale: float) -> tuple[Pixels, tuple[int, int]]:
    """The inked part at a scale, and its corner."""
    small = shrunk(ink, scale, exact=True) if scale < 1 else ink
    left, top, width, height = inked_box(small)
    if not width:  # a fleck on a large page may shrink to a speck
        left, top, width, height = cv2.boundingRect(small)
    if not width:
        raise NothingToRead("no structure found")
    corner = left - _MARGIN, top - _MARGIN
    return window(small, *corner, width + 2 * _MARGIN, height + 2 * _MARGIN), corner
