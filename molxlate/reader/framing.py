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

_THUMBNAIL_PIXELS = 300 * 260
_MOST_PIXELS = 1200 * 1200
_CLEAR = (11, 64)  # bond lengths, in a thumbnail's pixels, that the gauge judges well


class Framing(NamedTuple):
    bond_length: float  # in the picture's pixels
    turns: int  # quarter turns anticlockwise that set it upright


def frame(ink: NDArray[np.uint8], gauge: Network) -> Framing:
    scale = min(1.0, math.sqrt(_THUMBNAIL_PIXELS / ink.size))
    for _ in range(3):
        thumbnail = shrunk(ink, scale) if scale < 1 else ink
        left, top, width, height = inked_box(thumbnail)
        octaves, turns = gauge(
            window(thumbnail, left - 16, top - 16, width + 32, height + 32)[..., None]
        )
        seen = BOND_LENGTH * 2 ** float(np.clip(octaves[0], -2, 3))
        bond_length = seen / scale
        better = min(1.0, BOND_LENGTH / bond_length, math.sqrt(_MOST_PIXELS / ink.size))
        if _CLEAR[0] < seen < _CLEAR[1] or better == scale:
            break
        scale = better
    if not width:
        raise NothingToRead("no structure found")
    turn_costs = costs(turns) - (1.0, 0, 0, 0)  # most pictures are upright
    return Framing(bond_length, -int(turn_costs.argmin()) % 4)
