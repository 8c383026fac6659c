"""How large a drawing is and which way up it goes, as the shipped reader's networks judge it."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader.crop import Crop, Floats, NothingToRead
from molxlate.reader.detector import FullDetector
from molxlate.reader.evidence import gather
from molxlate.reader.folder import SHIPPED
from molxlate.reader.inputs import inked_box, shrunk
from molxlate.reader.runtime import OnnxNetwork
from molxlate.reader.vocabulary import BOND_LENGTH

_THUMBNAIL_PIXELS = 300 * 260
_MOST_PIXELS = 1200 * 1200
_CLEAR = (11, 64)  # bond lengths, in a thumbnail's pixels, that the gauge judges well
# As log odds:
_MOSTLY_UPRIGHT = (1.0, 0, 0, 0)
_RARELY_UPSIDE_DOWN = 4.0
_SURE_OF_THE_GAUGE = 2.5  # enough that the spotter and the linker need not look
_SURE_OF_ONE_LOOK = 7.0  # enough that they need not look at the other way up


class _Gauged(NamedTuple):
    ink: Pixels
    bond_length: float
    turns: Floats  # (4,): logits of the quarter turns by which it lies from upright

    @property
    def upside_down(self) -> float:
        return float(self.turns[2] - self.turns[0])


def upright(ink: Pixels) -> tuple[Pixels, float]:
    """The picture turned upright, and its bond length. Raises `NothingToRead`.

    The gauge is quick, and knows when a drawing lies on its side, but often not on which. Where it
    is unsure, the picture is shown to the spotter and the linker, which cost far more.
    """
    pause()
    chosen = _gauged(ink)
    turns = int((chosen.turns + _MOSTLY_UPRIGHT).argmax())
    if turns % 2:
        level, flipped = (_gauged(_turned(ink, by)) for by in (-turns, 2 - turns))
        # Every network leans towards upright, which cancels when it is shown both ways up.
        odds = level.upside_down - flipped.upside_down
        if abs(odds) < _SURE_OF_THE_GAUGE:
            odds = _after_looking(level, odds)
        chosen = flipped if odds > 0 else level
    elif turns and _after_looking(chosen, 0) > _RARELY_UPSIDE_DOWN:
        chosen = _gauged(_turned(ink, 2))
    pause()
    return chosen.ink, chosen.bond_length


def _gauged(ink: Pixels) -> _Gauged:
    """Stored records were scaled by this measure, so it does not follow the reader's quicker one.

    A reader can look again if that is out; a translator sees one canvas, and was trained on these.
    """
    scale = min(1.0, math.sqrt(_THUMBNAIL_PIXELS / ink.size))
    for _ in range(3):
        thumbnail = shrunk(ink, scale) if scale < 1 else ink
        left, top, width, height = inked_box(thumbnail)
        cut = window(thumbnail, left - 16, top - 16, width + 32, height + 32)
        octaves, turns = _gauge()(cut[..., None])
        seen = BOND_LENGTH * 2 ** min(max(float(octaves[0]), -2), 3)
        bond_length = seen / scale
        better = min(1.0, BOND_LENGTH / bond_length, math.sqrt(_MOST_PIXELS / ink.size))
        if _CLEAR[0] < seen < _CLEAR[1] or better == scale:
            break
        scale = better
    if not width:
        raise NothingToRead("no structure found")
    return _Gauged(ink, bond_length, turns)


def _after_looking(level: _Gauged, odds: float) -> float:
    """The log odds that a picture is upside down, with what the spotter and the linker add."""
    with suppress(NothingToRead):
        crop = Crop.of(level.ink, level.bond_length)
        ways = [(1, crop), (-1, replace(crop, scaled=_turned(crop.scaled, 2)))]
        for sign, way in ways[::-1] if odds > 0 else ways:  # they are surer of what is upright
            costs = gather(way, _detector()).turn_costs
            odds += sign * float(costs[0] - costs[2])
            if abs(odds) > _SURE_OF_ONE_LOOK:
                break
    return odds


def _turned(ink: Pixels, turns: int) -> Pixels:
    return np.ascontiguousarray(np.rot90(ink, turns))


@cache
def _gauge() -> OnnxNetwork:
    return OnnxNetwork(SHIPPED, "gauge")


@cache
def _detector() -> FullDetector:
    return FullDetector(SHIPPED)
