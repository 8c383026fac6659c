"""What the spotter and the linker make of a drawing: probabilities, with nothing yet decided."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import BondKind
from molxlate.reader import vocabulary as words
from molxlate.reader.crop import Crop, Floats
from molxlate.reader.detector import AtomDetector
from molxlate.reader.long_bonds import long_bonds

_OPPOSITE = list(words.OPPOSITE_LINKS)
_MARGIN_ODDS = 8.0  # as a cost: how seldom a margin is wide by just the right amount by accident
_LONG_BOND = [{None: 3.0, (BondKind.SINGLE, False): 0.05}.get(link, 30.0) for link in words.LINKS]


@dataclass(frozen=True)
class Evidence:
    """N points and P pairs of them. Every `cost` is a negative log probability."""

    points: Floats  # (N, 2)
    bond_length: float  # the median, between the points
    symbol_costs: Floats  # (N, symbols)
    charge_costs: Floats  # (N, charges)
    hydrogen_costs: Floats  # (N, hydrogens)
    lost_methyl_costs: Floats  # (N, lost methyls)
    pairs: NDArray[np.intp]  # (P, 2)
    link_costs: Floats  # (P, links), from the first of the pair to the second
    turn_costs: Floats  # (4,)


def costs(logits: Floats) -> Floats:
    shifted = logits.max(axis=-1, keepdims=True) - logits
    return np.asarray(shifted + np.log(np.exp(-shifted).sum(axis=-1, keepdims=True)))


def gather(crop: Crop, detector: AtomDetector) -> Evidence:
    spots, (*atoms, neighbours, links, turns) = detector(crop.scaled)
    count = len(spots)
    symbols, charges, hydrogens, lost = (costs(logits[:count]) for logits in atoms)
    ranks = _ranks(neighbours[:count])
    pairs, link_costs = _pairs(ranks, links[:count])

    points = crop.from_scaled(spots)
    begins, ends = points[pairs[link_costs[:, 0] > 1].T]
    lengths = np.sort(np.hypot(*(ends - begins).T))
    length = float(lengths[len(lengths) // 2]) if len(lengths) else crop.bond_length
    real = np.flatnonzero(symbols.argmin(axis=1))
    unseen = (np.maximum(ranks, ranks.T) < 0)[real][:, real]
    if len(long := long_bonds(crop.scaled, spots[real], unseen, length / crop.pixel[0])):
        pairs = np.vstack([pairs, real[long]])
        link_costs = np.vstack([link_costs, *[_LONG_BOND] * len(long)])
    lost = weigh_margins(lost, crop.room(points) / length, crop.margins / length)
    return Evidence(
        points, length, symbols, charges, hydrogens, lost, pairs, link_costs, costs(turns)
    )


def weigh_margins(lost: Floats, room: Floats, margins: Floats) -> Floats:
    """Programs leave even margins, so one that is too wide shows where a stroke was lost.

    `room`, (N, 4), and `margins`, (4,), are in bond lengths.
    """
    narrowest, usual, third, _ = np.sort(margins)
    if third - narrowest > 0.17 or usual < 0.2:
        return lost
    overshoot = 1 + usual - room  # of a methyl in each direction, past where the ink should end
    lost = lost.copy()
    lost[:, 1:] += _MARGIN_ODDS * (overshoot > 0.25)
    for side in np.flatnonzero(margins > usual + 0.2):
        fitting = np.flatnonzero(abs(overshoot[:, side]) < 0.13)
        if len(fitting):
            lost[fitting[lost[fitting, 1 + side].argmin()], 1 + side] -= _MARGIN_ODDS
    return costs(-lost)


def _ranks(neighbours: NDArray[np.intp]) -> NDArray[np.intp]:
    """(N, N): each point's place among each one's nearest neighbours, or -1 if it is not one."""
    count, nearest = neighbours.shape
    ranks = np.full((count, count + 1), -1)  # the last column takes the padding
    ranks[np.arange(count)[:, None], np.minimum(neighbours, count)] = np.arange(nearest)
    return ranks[:, :count]


def _pairs(ranks: NDArray[np.intp], logits: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Average each pair's two directions, and leave out the pairs that are surely not bonded."""
    points, seen = np.arange(len(ranks)), ranks >= 0
    by_link = np.ascontiguousarray(logits.T)  # NumPy is slow along a short last axis
    possible = (by_link[1:].max(axis=0) > by_link[0] - 9)[ranks, points[:, None]] & seen
    pairs = np.argwhere((possible | possible.T) & (points[:, None] < points))
    starts, ends = pairs.T, pairs.T[::-1]  # (2, P): forth and back
    is_seen = seen[starts, ends, None]
    forth, back = logits[starts, ranks[starts, ends]] * is_seen
    return pairs, costs((forth + back[:, _OPPOSITE]) / is_seen.sum(axis=0, dtype=np.float32))
