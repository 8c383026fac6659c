"""What the spotter and the linker make of a drawing: probabilities, with nothing yet decided."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.geometry import window
from molxlate.reader import vocabulary as words
from molxlate.reader.sessions import Network
from molxlate.reader.views import at_working_scale, inked_box

Floats = NDArray[np.floating[Any]]

MOST_POINTS = 600
MOST_PIXELS = 2000 * 2000  # at the working scale: about 80 bonds each way
_FAINTEST_PEAK = -3.0  # a logit, low on purpose: the linker is the better judge of what is an atom
_MARGIN = 8
_OPPOSITE = list(words.OPPOSITE_LINKS)


class NothingToRead(ValueError):
    """The picture does not hold one structure of a size that can be read."""


@dataclass(frozen=True)
class Evidence:
    """N points and P pairs of them. Every `cost` is a negative log probability."""

    points: Floats  # (N, 2), in the pixels of the ink that was given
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


def gather(
    ink: NDArray[np.uint8], bond_length: float, spotter: Network, linker: Network
) -> Evidence:
    if ink.size * (words.BOND_LENGTH / bond_length) ** 2 > 16 * MOST_PIXELS:
        raise NothingToRead("the marks are too small, for so large a picture, to be one structure")
    scaled = at_working_scale(ink, bond_length)
    left, top, width, height = inked_box(scaled)
    if width * height > MOST_PIXELS:
        raise NothingToRead("the ink spreads too far to be one structure")
    wide, tall = (
        -(-(side + 2 * _MARGIN) // words.ALIGNMENT) * words.ALIGNMENT for side in (width, height)
    )
    left, top = left - (wide - width) // 2, top - (tall - height) // 2
    heat, offsets, features = spotter(window(scaled, left, top, wide, tall)[..., None])
    points = _peaks(heat[..., 0], offsets)
    if not 0 < len(points) <= MOST_POINTS:
        raise NothingToRead(
            "too many marks for one structure" if len(points) else "no structure found"
        )

    count = len(points)
    padded = np.zeros((max(count, words.NEIGHBOURS + 1), 2), np.float32)
    padded[:count] = points
    present = np.arange(len(padded)) < count
    *atoms, neighbours, links, turns = linker(features, padded, present)
    symbols, charges, hydrogens, lost = (costs(logits[:count]) for logits in atoms)
    pairs, link_costs = _pairs(neighbours[:count], links[:count])
    points = (points + (left, top)) * np.divide(ink.shape, scaled.shape)[::-1]
    return Evidence(points, symbols, charges, hydrogens, lost, pairs, link_costs, costs(turns))


def _peaks(heat: Floats, offsets: Floats) -> Floats:
    brightest = cv2.dilate(heat, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((heat == brightest) & (heat > _FAINTEST_PEAK))
    points = (np.stack([columns, rows], axis=1) + 0.5) * words.STRIDE + offsets[rows, columns]
    if len(points) > MOST_POINTS:
        return np.asarray(points)
    # Two cells can tie for one peak, since the heat is rounded to eight bits.
    twins = (abs(rows[:, None] - rows) <= 1) & (abs(columns[:, None] - columns) <= 1)
    return np.asarray(points[~np.tril(twins, -1).any(axis=1)])


def _pairs(neighbours: NDArray[np.intp], logits: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Average the two views of each pair, and leave out the pairs that are surely not bonded."""
    count = len(neighbours)
    doubt = logits[..., 1:].max(axis=-1) - logits[..., 0]
    starts, places = np.nonzero((doubt > -9) & (neighbours < count))
    ends = neighbours[starts, places]
    keys = np.unique(np.minimum(starts, ends) * count + np.maximum(starts, ends))
    first, second = np.divmod(keys[keys // count != keys % count], count)

    def view(start: NDArray[np.intp], end: NDArray[np.intp]) -> tuple[Floats, NDArray[np.bool_]]:
        match = neighbours[start] == end[:, None]
        seen = match.any(axis=1, keepdims=True)
        return logits[start, match.argmax(axis=1)] * seen, seen

    (forth, seen_forth), (back, seen_back) = view(first, second), view(second, first)
    mean = (forth + back[:, _OPPOSITE]) / np.add(seen_forth, seen_back, dtype=np.float32)
    return np.stack([first, second], axis=1), costs(mean)
