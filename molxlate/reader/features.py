"""What the confidence is predicted from: one reading, summed up in a few dozen numbers."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from molxlate.chem.sketch import TEXT, Bond, BondKind
from molxlate.core.errors import CodedWarning
from molxlate.reader.coverage import INKED, Coverage
from molxlate.reader.view import View
from molxlate.reader.vote import Vote

Features = dict[str, float]

_PLAIN = BondKind.SINGLE, BondKind.DOUBLE, BondKind.TRIPLE, BondKind.AROMATIC
_NEAR = np.argwhere(np.ones((5, 5))) - 2  # steps to the pixels within two of a point


def features_of(
    coverage: Coverage,
    votes: Sequence[Vote],
    views: Sequence[View],
    warnings: Sequence[CodedWarning],
) -> Features:
    """A feature that is absent is 0."""
    general = _margins(coverage, votes, views) | _fit_to_ink(coverage) | _shape(coverage)
    general |= {f"warning {warning.code}": 1.0 for warning in warnings}
    # A few bonds can be found in any picture, so the same sign says more of a small molecule.
    small = 1 / (1 + len(coverage.bonds) / 4)
    products = {f"small x {name}": small * general[name] for name in _TELLING_IF_SMALL}
    products["no labels x stray ink"] = general["no labels"] * general["log stray ink"]
    return general | products | _edges(coverage) | {"small": small}


_TELLING_IF_SMALL = "log odds", "stray ink", "ink a bond", "uneven bonds", "odd angles", "inked"


def _margins(coverage: Coverage, votes: Sequence[Vote], views: Sequence[View]) -> Features:
    """How sure the networks are, and whether the views agree."""
    view, guess = coverage.view, coverage.guess
    odds = _log_odds(guess.probability)
    rivals = (other.probability for _, other in votes if other is not guess)
    agreeing = sum(other.guesses[0].molecule.key == view.guesses[0].molecule.key for other in views)
    weakest = min([a.confidence for a in coverage.atoms] + [b.confidence for b in coverage.bonds])
    return {
        "log odds": odds,
        "log odds below even": min(odds, 0),
        "log odds of the best view": _log_odds(view.guesses[0].probability),
        "log odds of the runner-up": _log_odds(max(rivals, default=0)),
        "log odds of the weakest mark": _log_odds(weakest),
        "views": math.log(len(views)),
        "views that disagree": 1 - agreeing / len(views),
        "scale error": min(1, abs(math.log(view.evidence.bond_length / view.pose.bond_length))),
        "not upright": 1 - math.exp(-view.evidence.turn_costs[0]),
    }


def _fit_to_ink(coverage: Coverage) -> Features:
    """How well the molecule, drawn again, matches the picture."""
    crop, ends = coverage.view.crop, [(bond.begin, bond.end) for bond in coverage.bonds]
    begins, stops = coverage.points[np.array(ends, int).reshape(-1, 2).T]
    near_ink = coverage.is_inked(((begins + stops) / 2).astype(int), _NEAR)
    area = coverage.inked_area - coverage.stray_area
    stray = coverage.stray_share
    return {
        "stray ink": stray,
        "log stray ink": math.log1p(100 * stray),
        "inked": coverage.inked_share,
        "ink a bond": math.log1p(area / coverage.bond_length / (1 + len(ends))),
        "bonds without ink": math.log1p(np.count_nonzero(~near_ink)),
        "short bonds": max(0, -math.log(crop.pixel[0])),
    }


def _shape(coverage: Coverage) -> Features:
    """What kind of molecule it is, and how regularly it is drawn."""
    atoms, bonds, points = coverage.atoms, coverage.bonds, coverage.points.tolist()
    lengths = [math.dist(points[bond.begin], points[bond.end]) for bond in bonds]
    uneven = [abs(math.log(length / coverage.bond_length + 1e-3)) for length in lengths]
    bends = [  # from the 120 degrees that most drawings keep to, where two bonds meet
        _angle(points, atom, *own) - math.tau / 3
        for atom, own in enumerate(coverage.touching)
        if len(own) == 2
    ]
    molecule, is_bare = coverage.guess.molecule, all(atom.symbol == "C" for atom in atoms)
    return {
        "bonds": math.log1p(len(bonds)),
        "uneven bonds": sum(uneven) / (len(uneven) or 1),
        "most uneven bond": max(uneven, default=0),
        "odd angles": sum(map(abs, bends)) / (len(bends) or 1),
        "no labels": float(is_bare),
        "bare and saturated": float(is_bare and all(bond.kind.order == 1 for bond in bonds)),
        "only single bonds": float(all(bond.kind is BondKind.SINGLE for bond in bonds)),
        "spelt labels": math.log1p(sum(atom.symbol == TEXT for atom in atoms)),
        "stereo marks": math.log1p(sum(bond.kind not in _PLAIN for bond in bonds)),
        "charges": math.log1p(sum(atom.charge != 0 for atom in atoms)),
        "parts": math.log1p(molecule.smiles.partition(" ")[0].count(".")),
        "indefinite": float(not molecule.inchi),
    }


def _angle(points: Sequence[Sequence[float]], atom: int, *bonds: Bond) -> float:
    one, other = (complex(*points[b.begin + b.end - atom]) - complex(*points[atom]) for b in bonds)
    return abs(cmath.phase(one * other.conjugate()))


def _edges(coverage: Coverage) -> Features:
    """A tight crop touches the picture's edge here and there. A cut crosses strokes on one side."""
    crop, unit = coverage.view.crop, coverage.view.evidence.bond_length
    sides = crop.ink[0], crop.ink[-1], crop.ink[:, 0], crop.ink[:, -1]
    # If the margins are wide, only a speck can touch it.
    if crop.margins.min() > 0.1 * unit or max(side.max() for side in sides) <= INKED:
        return {}
    runs = max(np.count_nonzero(np.diff(side > INKED, prepend=False)) + 1 for side in sides) // 2
    roomy = np.count_nonzero(crop.margins > 0.1 * unit) / 3
    room = crop.room(np.array([(atom.x, atom.y) for atom in coverage.atoms])).min(axis=1) / unit
    near = [own for own, gap in zip(coverage.touching, room.tolist(), strict=True) if gap < 0.15]
    return {
        "strokes at an edge": math.log1p(runs),
        "one edge touched": roomy,
        "strokes at one edge": math.log(runs) * roomy,
        "ends at one edge": math.log1p(sum(len(own) == 1 for own in near)) * roomy,
        "corners at one edge": math.log1p(sum(len(own) > 1 for own in near)) * roomy,
    }


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))
