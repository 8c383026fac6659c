"""A drawing's bond length and which way up it goes, from a preparation's frozen networks."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader.crop import Floats, NothingToRead
from molxlate.reader.inputs import inked_box, shrunk
from molxlate.translator.preparation import MOST_POINTS, Preparation

_THUMBNAIL_PIXELS = 300 * 260
_MOST_PIXELS = 1200 * 1200
_RELIABLE = (11, 64)  # bond lengths, in a thumbnail's pixels, that the gauge estimates well
_LEAST_LOGIT = -3.0  # of a candidate atom
_FEWEST_POINTS = 13  # the linker takes each point and its 12 neighbours
# As log odds:
_UPRIGHT_PRIOR = (1.0, 0, 0, 0)
_UPSIDE_DOWN_THRESHOLD = 4.0
_GAUGE_THRESHOLD = 2.5  # beyond it, the spotter and the linker are not run
_LINKER_THRESHOLD = 7.0  # beyond it, they are not run on the other way up


class _Estimate(NamedTuple):
    ink: Pixels
    bond_length: float
    turns: Floats  # (4,): logits of the quarter turns by which it lies from upright

    @property
    def upside_down(self) -> float:
        return float(self.turns[2] - self.turns[0])


def upright(ink: Pixels, preparation: Preparation) -> tuple[Pixels, float]:
    """The picture turned upright, and its bond length. Raises `NothingToRead`.

    The gauge is quick, and detects that a drawing lies on its side, but often not on which. Where
    it is unsure, the spotter and the linker are run too, which cost far more.
    """
    pause()
    chosen = _estimate(ink, preparation)
    turns = int((chosen.turns + _UPRIGHT_PRIOR).argmax())
    if turns % 2:
        level, flipped = (_estimate(_turned(ink, by), preparation) for by in (-turns, 2 - turns))
        # Every network is biased towards upright, which cancels when it is run both ways up.
        odds = level.upside_down - flipped.upside_down
        if abs(odds) < _GAUGE_THRESHOLD:
            odds = _with_linker(level, odds, preparation)
        chosen = flipped if odds > 0 else level
    elif turns and _with_linker(chosen, 0, preparation) > _UPSIDE_DOWN_THRESHOLD:
        chosen = _estimate(_turned(ink, 2), preparation)
    pause()
    return chosen.ink, chosen.bond_length


def _estimate(ink: Pixels, preparation: Preparation) -> _Estimate:
    """The gauge on a thumbnail, which is made again if its bonds come out too short or long."""
    scale, wanted = min(1.0, math.sqrt(_THUMBNAIL_PIXELS / ink.size)), preparation.bond_length
    for _ in range(3):
        thumbnail = shrunk(ink, scale) if scale < 1 else ink
        left, top, width, height = inked_box(thumbnail)
        cut = window(thumbnail, left - 16, top - 16, width + 32, height + 32)
        octaves, turns = preparation.network("gauge")(cut[..., None])
        in_thumbnail = wanted * 2 ** min(max(float(octaves[0]), -2), 3)
        bond_length = in_thumbnail / scale
        better = min(1.0, wanted / bond_length, math.sqrt(_MOST_PIXELS / ink.size))
        if _RELIABLE[0] < in_thumbnail < _RELIABLE[1] or better == scale:
            break
        scale = better
    if not width:
        raise NothingToRead("no structure found")
    return _Estimate(ink, bond_length, turns)


def _with_linker(level: _Estimate, odds: float, preparation: Preparation) -> float:
    """The log odds that a picture is upside down, with what the spotter and the linker add."""
    with suppress(NothingToRead):
        image, _, _ = preparation.spotter_input(level.ink, level.bond_length)
        ways = [(1, image), (-1, _turned(image, 2))]
        for sign, way in ways[::-1] if odds > 0 else ways:  # they are surer of what is upright
            points, features = preparation.spot(preparation.network("spotter"), way, _LEAST_LOGIT)
            if not 0 < len(points) <= MOST_POINTS:
                break
            padded = np.pad(points, ((0, max(0, _FEWEST_POINTS - len(points))), (0, 0)))
            present = np.arange(len(padded)) < len(points)
            *_, turns = preparation.network("linker")(features, padded, present)
            odds += sign * float(turns[2] - turns[0])
            if abs(odds) > _LINKER_THRESHOLD:
                break
    return odds


def _turned(ink: Pixels, turns: int) -> Pixels:
    return np.ascontiguousarray(np.rot90(ink, turns))
