"""How large a drawing is, and which way up, as the gauge judges from a thumbnail."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.images.geometry import window
from molxlate.reader.evidence import costs
from molxlate.reader.scene import NothingToRead
from molxlate.reader.sessions import Network
from molxlate.reader.views import inked_box, shrunk
from molxlate.reader.vocabulary import BOND_LENGTH

_GLANCE_PIXELS = 48_000
_MOST_PIXELS = 1200 * 1200
_CLEAR = (9, 40)  # bond lengths, in a thumbnail's pixels, that the gauge judges well
_BEST = 28  # and the one at which it best tells which way up the letters are
_PLAINLY_UPRIGHT = 1.2  # a cost


class Framing(NamedTuple):
    bond_length: float  # in the picture's pixels
    turns: int  # quarter turns anticlockwise that set it upright


def frame(ink: NDArray[np.uint8], gauge: Network) -> Framing:
    """A glance at a small thumbnail settles most drawings. The others get one that suits them."""
    scale = 1.0
    while ink.size * scale**2 > _GLANCE_PIXELS:
        scale /= 2  # far quicker than any other factor
    for attempt in range(3):
        thumbnail = shrunk(ink, scale) if scale < 1 else ink
        left, top, width, height = inked_box(thumbnail)
        box = left - 8, top - 8, width + 16, height + 16
        octaves, turns = gauge(window(thumbnail, *box)[..., None])
        seen = BOND_LENGTH * 2 ** min(max(float(octaves[0]), -2), 3)
        bond_length, turn_costs = seen / scale, costs(turns)
        if width and _CLEAR[0] < seen < _CLEAR[1] and (attempt or turn_costs[0] < _PLAINLY_UPRIGHT):
            break
        if width and 4 * box[2] * box[3] < thumbnail.size:  # wide margins need not be scaled again
            ink = window(ink, *(round(side / scale) for side in box))
        better = min(1.0, _BEST / bond_length, math.sqrt(_MOST_PIXELS / ink.size))
        if abs(math.log(better / scale)) < 0.15:
            break
        scale = better
    if not width:
        raise NothingToRead("no structure found")
    # Most pictures are upright, and the gauge sees no letters if they are small for their bonds.
    turn_costs[0] -= 1 if bond_length < 200 else 4
    return Framing(bond_length, -int(turn_costs.argmin()) % 4)
