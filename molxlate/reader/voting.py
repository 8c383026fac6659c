"""Which looks to take at a drawing, and what they amount to together."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from molxlate.chem.mixtures import count_structures
from molxlate.reader.framing import Framing
from molxlate.reader.look import Guess, Look

SURE = 0.8  # a chance that needs no second look
HOPELESS = 0.002  # a chance that is not worth giving
_MOST_CANDIDATES = 5
_OTHER_SCALES = (0.85, 1.18, 0.68)
_TURN_ODDS = (1, 0.5, 0.2, 0.5)  # of a picture needing each number of quarter turns
# A chance, and about how often a reading of a real drawing with that chance is right. The networks
# are surer than that, as they have seen only synthetic ones.
_CALIBRATION = np.array(
    [
        (0, 0),
        (0.4, 0.3),
        (0.6, 0.6),
        (0.8, 0.78),
        (0.97, 0.86),
        (0.993, 0.9),
        (0.998, 0.98),
        (1, 0.995),
    ]
)

Vote = tuple[Look, Guess]  # a molecule, with its chance over all looks, and the clearest look at it


def framings(gauged: Framing, looks: Sequence[Look]) -> Iterator[Framing]:
    """The framings worth trying, given the looks that the caller adds meanwhile."""
    yield gauged
    if looks:
        if looks[0].measured.turns != gauged.turns or _is_misjudged(looks[0]):
            yield looks[0].measured
        best = max(looks, key=_merit)
        flipped = best.framing._replace(turns=(best.framing.turns + 2) % 4)
        if _may_be_upside_down(best) and all(look.framing.turns != flipped.turns for look in looks):
            yield flipped
    base = max(looks, key=_weight).framing if looks else gauged
    for factor in _OTHER_SCALES:
        merit = max(map(_merit, looks), default=0)
        crowded = len(looks) > 1 and len(looks[-1].evidence.points) > 100  # and so slow to look at
        if merit >= SURE or (crowded and merit < HOPELESS):
            return
        yield base._replace(bond_length=base.bond_length * factor)
        if looks and _is_misjudged(looks[-1], 0.8):
            yield looks[-1].measured


def vote(looks: Sequence[Look]) -> list[Vote]:
    """The likeliest few molecules, in order."""
    weights = list(map(_weight, looks))
    chances = defaultdict[str, float](float)
    clearest: dict[str, Vote] = {}
    for look, weight in zip(looks, weights, strict=True):
        for guess in look.guesses:
            key = guess.molecule.key
            chances[key] += guess.chance * weight / sum(weights)
            if key not in clearest or guess.chance > clearest[key][1].chance:
                clearest[key] = look, guess
    return [
        (clearest[key][0], replace(clearest[key][1], chance=chance))
        for key, chance in sorted(chances.items(), key=lambda entry: -entry[1])
    ][:_MOST_CANDIDATES]


def least_expected_distance(votes: Sequence[Vote]) -> Vote:
    """The best entry for the competition, which scores an edit distance."""
    from Levenshtein import distance  # `predict` starts sooner without it

    def expected(entry: Vote) -> float:
        inchi = entry[1].molecule.inchi
        return sum(other.chance * distance(inchi, other.molecule.inchi) for _, other in votes)

    return min(votes, key=expected)


def calibrated(chance: float) -> float:
    return float(np.interp(chance, *_CALIBRATION.T))


def _is_misjudged(look: Look, tolerance: float = 0.25) -> bool:
    return abs(math.log(look.evidence.bond_length / look.framing.bond_length)) > tolerance


def _may_be_upside_down(look: Look) -> bool:
    """O, N, S and H look the same either way, so there may be no telling but to try."""
    spelt = any(atom.text for atom in look.guesses[0].sketch.atoms)
    return bool(look.evidence.turn_costs[2] < 5) and _merit(look) < (0.98 if spelt else SURE)


def _merit(look: Look) -> float:
    """A senseless label, or a molecule in pieces, suggests a wrong scale or turn."""
    best = look.guesses[0]
    chance = best.chance * (0.001 if _is_misjudged(look, 0.8) else 1)
    if best.molecule.inchi and count_structures(best.molecule.smiles) == 1:
        return chance
    return chance * (0.05 if look.framing.turns == 2 else 0.3)


def _weight(look: Look) -> float:
    """A look counts for more the surer it is, and the more upright its letters seemed."""
    upright = (0.02 + math.exp(-look.evidence.turn_costs[0])) * _TURN_ODDS[look.framing.turns]
    return math.sqrt(_merit(look)) * upright + 1e-9
