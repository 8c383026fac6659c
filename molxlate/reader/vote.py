"""Which views to take of a drawing, and what they amount to together."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from molxlate.chem.mixtures import count_structures
from molxlate.chem.sketch import TEXT
from molxlate.reader.pose import Pose
from molxlate.reader.view import HOPELESS, Guess, View
from molxlate.reader.vocabulary import BOND_LENGTH

SURE = 0.8  # a probability that needs no second view
_UNLIKELY = 0.2
_POOR = 0.05  # on a page, two views that are no better show that a region is no structure
_MOST_CANDIDATES = 5
_OTHER_SCALES = (0.85, 1.18, 0.68)
_CLOSER, _LARGE = 10, 80  # how much closer to look, if bonds of this many pixels made no sense
_TURN_ODDS = (1, 0.5, 0.2, 0.5)  # of a picture needing each number of quarter turns

Vote = tuple[
    View, Guess
]  # a molecule, with its probability over all views, and the clearest view of it


def poses_to_try(gauged: Pose, views: Sequence[View]) -> Iterator[Pose]:
    """The poses worth trying, given the views that the caller adds meanwhile."""
    yield gauged
    if views:
        if views[0].measured.turns != gauged.turns or _is_misjudged(views[0]):
            yield views[0].measured
        best = max(views, key=_merit)
        flipped = best.pose._replace(turns=(best.pose.turns + 2) % 4)
        if _may_be_upside_down(best) and all(view.pose.turns != flipped.turns for view in views):
            yield flipped
    base = max(views, key=_weight).pose if views else gauged
    for factor in _OTHER_SCALES:
        merit = max(map(_merit, views), default=0)
        crowded = len(views) > 1 and len(views[-1].evidence.points) > 100  # and so slow to read
        is_poor = len(views) > 1 and views[0].options.on_a_page and merit < _POOR
        if merit >= SURE or is_poor or (crowded and merit < HOPELESS):
            return
        yield base._replace(bond_length=base.bond_length * factor)
        if views and _is_misjudged(views[-1], 0.8):
            yield views[-1].measured
    # In a thumbnail of a slide or of a very large molecule, the gauge cannot make out the bonds.
    are_poor = (len(view.guesses[0].sketch.bonds) < 5 or _merit(view) < HOPELESS for view in views)
    if gauged.bond_length > _LARGE and max(map(_merit, views), default=0) < SURE and all(are_poor):
        taken = len(views)
        yield Pose(max(gauged.bond_length / _CLOSER, BOND_LENGTH), 0)
        if len(views) > taken and _is_misjudged(views[-1]):
            yield views[-1].measured


def vote(views: Sequence[View]) -> list[Vote]:
    """The likeliest few molecules, in order."""
    weights = list(map(_weight, views))
    probabilities = defaultdict[str, float](float)
    clearest: dict[str, Vote] = {}
    for view, weight in zip(views, weights, strict=True):
        for guess in view.guesses:
            key = guess.molecule.key
            probabilities[key] += guess.probability * weight / sum(weights)
            if key not in clearest or _clarity(view, guess) > _clarity(*clearest[key]):
                clearest[key] = view, guess
    return [
        (clearest[key][0], replace(clearest[key][1], probability=probability))
        for key, probability in sorted(probabilities.items(), key=lambda entry: -entry[1])
    ][:_MOST_CANDIDATES]


def least_expected_distance(votes: Sequence[Vote]) -> Vote:
    """The best entry for the competition, which scores an edit distance."""
    from molxlate.chem.consensus import expected_distances  # `predict` starts sooner without it

    costs = expected_distances([(guess.molecule.inchi, guess.probability) for _, guess in votes])
    return votes[costs.index(min(costs))]


def _clarity(view: View, guess: Guess) -> float:
    return guess.probability * _TURN_ODDS[view.pose.turns]


def _is_misjudged(view: View, tolerance: float = 0.25) -> bool:
    return abs(math.log(view.evidence.bond_length / view.pose.bond_length)) > tolerance


def _may_be_upside_down(view: View) -> bool:
    """O, N, S and H look the same either way, so there may be no telling but to try."""
    spelt = any(atom.symbol == TEXT for atom in view.guesses[0].sketch.atoms)
    if spelt and view.guesses[0].probability < _UNLIKELY:
        return True
    # Few pictures are upside down, and a caption can be read only the right way up.
    is_suspect = view.pose.turns == 2 or _merit(view) < (0.98 if spelt else SURE)
    return is_suspect and bool(view.evidence.turn_costs[2] < 5)


def _merit(view: View) -> float:
    """A senseless label, or a molecule in pieces, suggests a wrong scale or turn."""
    best = view.guesses[0]
    probability = best.probability * (0.001 if _is_misjudged(view, 0.8) else 1)
    probability *= 1 if best.sketch.bonds or view.pose.bond_length < _LARGE else 0.01
    if best.molecule.inchi and count_structures(best.molecule.smiles) == 1:
        return probability
    if view.pose.turns == 2:
        return probability * 0.05
    # A page is full of Markush structures, and a region of it may hold two molecules.
    is_usual = view.options.on_a_page and not best.molecule.has_unknown_label
    return probability * (0.85 if is_usual else 0.3)


def _weight(view: View) -> float:
    """A view counts for more the surer it is, and the more upright its letters seemed."""
    upright = (0.02 + math.exp(-view.evidence.turn_costs[0])) * _TURN_ODDS[view.pose.turns]
    return math.sqrt(_merit(view)) * upright + 1e-9
