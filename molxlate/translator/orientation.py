"""A drawing's bond length and which way up it goes, from a preparation's frozen networks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple, TypeVar

import numpy as np

from molxlate.images.geometry import turned, window
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.parallel.lockstep import pause
from molxlate.reader.crop import Floats, NothingToRead
from molxlate.reader.inputs import inked_box, shrunk
from molxlate.translator.preparation import MOST_POINTS, Preparation

Item = TypeVar("Item")

_THUMBNAIL_PIXELS = 300 * 260
_MOST_PIXELS = 1200 * 1200
_RELIABLE = (11, 64)  # bond lengths, in a thumbnail's pixels, that the gauge estimates well
_LEAST_LOGIT = -3.0  # of a candidate atom
_FEWEST_POINTS = 13  # the linker takes each point and its 12 neighbours
_SAMPLE = 256  # images of a split that are searched for sideways ones
_FEWEST_SIDEWAYS, _MOST_SIDEWAYS = 8, 128  # fewer may be upright ones that the gauge mistook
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

    @property
    def likeliest(self) -> int:
        return int((self.turns + _UPRIGHT_PRIOR).argmax())


def upright(ink: Pixels, preparation: Preparation) -> tuple[Pixels, float]:
    """The picture turned upright, and its bond length. Raises `NothingToRead`.

    The gauge is quick, and detects that a drawing lies on its side, but often not on which. Where
    it is unsure, the spotter and the linker are run too, which cost far more.
    """
    pause()
    chosen = _estimate(ink, preparation)
    if chosen.likeliest % 2:
        chosen, _ = _from_its_side(chosen, preparation)
    elif chosen.likeliest and _with_linker(chosen, 0, preparation) > _UPSIDE_DOWN_THRESHOLD:
        chosen = _estimate(turned(ink, 2), preparation)
    pause()
    return chosen.ink, chosen.bond_length


def fitted(preparation: Preparation, sample: Iterable[Path]) -> Preparation:
    """With the odds that a sideways image of the sample's set was turned clockwise.

    N, O, S and H look alike both ways up, so one drawing often cannot tell. But a set's images are
    mostly turned alike, which those that can tell will show.
    """
    if not preparation.refines or preparation.clockwise:
        return preparation
    odds = np.array(list(islice(_clockwise_odds(sample, preparation), _MOST_SIDEWAYS)))
    if len(odds) < _FEWEST_SIDEWAYS:
        return preparation
    odds /= 2  # each network judged the same letters twice, once each way up
    # The clockwise share's posterior mean. A prior that is even in log odds expects a share near 0
    # or 1.
    shares = 1 / (1 + np.exp(np.linspace(-10, 10, 201)))[:, None]  # (201, 1)
    log_likelihoods = np.logaddexp(np.log(shares) + odds, np.log1p(-shares)).sum(axis=1)
    share = np.average(shares[:, 0], weights=np.exp(log_likelihoods - log_likelihoods.max()))
    return replace(preparation, clockwise=round(math.log(share / (1 - share)), 2))


def sample_of(items: Sequence[Item]) -> list[Item]:
    """Enough of a split for `fitted`. Any start of it is from all over the split too."""
    return Random(0).sample(items, min(len(items), _SAMPLE))


def _clockwise_odds(paths: Iterable[Path], preparation: Preparation) -> Iterator[float]:
    for path in paths:
        with suppress(ValueError):  # whoever prepares it will report that
            if (first := _estimate(load_ink(path), preparation)).likeliest % 2:
                yield _from_its_side(first, preparation)[1]


def _from_its_side(first: _Estimate, preparation: Preparation) -> tuple[_Estimate, float]:
    """A sideways picture turned upright, and the log odds that it had been turned clockwise."""
    ink, turns = first.ink, first.likeliest
    level, flipped = (_estimate(turned(ink, by), preparation) for by in (-turns, 2 - turns))
    sign = 1 if turns == 1 else -1  # `level` undoes an anticlockwise turn, or a clockwise one
    # Every network is biased towards upright, which cancels when it is run both ways up.
    odds = level.upside_down - flipped.upside_down + sign * preparation.clockwise
    if abs(odds) < _GAUGE_THRESHOLD:
        odds = _with_linker(level, odds, preparation)
    return flipped if odds > 0 else level, sign * odds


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
        ways = [(1, image), (-1, turned(image, 2))]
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
