"""Which way up a drawing goes, as the shipped reader's networks judge it."""

from functools import cache

import numpy as np

from molxlate.images.ink import Pixels
from molxlate.reader.evidence import gather
from molxlate.reader.framing import frame
from molxlate.reader.scene import NothingToRead, Scene
from molxlate.reader.sessions import SHIPPED, Network

# As log odds:
_SURE = 5.0  # enough that the other way up needs no look
_RARELY_UPSIDE_DOWN = 4.0


def upright(ink: Pixels) -> tuple[Pixels, float]:
    """The picture turned upright, and its bond length. Raises `NothingToRead`.

    The gauge is quick, and knows when a drawing lies on its side, but often not on which. So a
    picture that it would turn is shown to the spotter and the linker, which cost far more.
    """
    bond_length, turns = frame(ink, _network("gauge"))
    if not turns:
        return ink, bond_length
    is_sideways = turns % 2
    level = _turned(ink, turns) if is_sideways else ink
    odds = _odds_of_upside_down(level, bond_length)
    if abs(odds) < _SURE:
        odds -= _odds_of_upside_down(_turned(level, 2), bond_length)
    if odds > (0 if is_sideways else _RARELY_UPSIDE_DOWN):
        level = _turned(level, 2)
    # Measured again, so that the result does not depend on how the picture lay.
    return level, frame(level, _network("gauge")).bond_length


def _odds_of_upside_down(ink: Pixels, bond_length: float) -> float:
    try:
        evidence = gather(Scene.of(ink, bond_length), _network("spotter"), _network("linker"))
    except NothingToRead:
        return 0.0
    return float(evidence.turn_costs[0] - evidence.turn_costs[2])


def _turned(ink: Pixels, turns: int) -> Pixels:
    return np.ascontiguousarray(np.rot90(ink, turns))


@cache
def _network(name: str) -> Network:
    return Network(SHIPPED, name, threads=1)
