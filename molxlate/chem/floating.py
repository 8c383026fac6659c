"""Gives a substituent that points into a ring a variable at each place where it could be.

A place has the same variable in a reaction's product as in its reactants.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rdkit import Chem

from molxlate.chem.diagram import position
from molxlate.chem.positions import ring_round, skeleton_of
from molxlate.chem.sketch import ANYWHERE, TEXT, Atom, Bond, Sketch
from molxlate.chem.tokens import plain

PLACE = "Q9"  # how the name of such a variable begins

_DEPTH = 3  # bonds out from a ring, by which its atoms are told apart


class Place(NamedTuple):
    atom: int
    outwards: complex
    is_free: bool
    branch: Counter[tuple[int, int]]  # the elements at each depth, from its own at 0


def pinned(product: Sketch, reactants: Sequence[Sketch]) -> list[Sketch]:
    """The product and then the reactants. A ring that the product lacks is left as it is."""
    rings = _rings(product)
    names = {
        label: [f"{PLACE}{place.atom}" if place.is_free else "" for place in ring]
        for label, ring in rings.items()
    }

    def with_variables(sketch: Sketch) -> Sketch:
        atoms, bonds, dropped = list(sketch.atoms), list(sketch.bonds), set[int]()
        for label, ring in _rings(sketch).items():
            if len(ring) == len(rings.get(label, ())):
                dropped.update(_floating(sketch)[label])
                for name, place in zip(names[label], _aligned(ring, rings[label]), strict=True):
                    if name and place.is_free:
                        at = position(atoms[place.atom]) + place.outwards
                        bonds.append(Bond(place.atom, len(atoms)))
                        atoms.append(Atom(TEXT, at.real, at.imag, text=name))
        return replace(sketch, atoms=atoms, bonds=bonds).without(dropped)

    return [with_variables(sketch) for sketch in (product, *reactants)]


def _floating(sketch: Sketch) -> dict[str, tuple[int, int]]:
    """By its text, each label whose only bond points into a ring: that end, and the label."""
    touching = sketch.bonds_by_atom()
    return {
        plain(sketch.atoms[label].text): (end, label)
        for bond in sketch.bonds
        for end, label in ((bond.begin, bond.end), (bond.end, bond.begin))
        if (sketch.atoms[end].symbol, sketch.atoms[label].symbol) == (ANYWHERE, TEXT)
        and len(touching[label]) == 1
    }


def _rings(sketch: Sketch) -> dict[str, list[Place]]:
    rings, skeleton = {}, skeleton_of(sketch)
    for label, (end, _) in _floating(sketch).items():
        ring, middle = ring_round(sketch, skeleton, position(sketch.atoms[end]))
        depths = Chem.GetDistanceMatrix(skeleton)[ring]
        rings[label] = [
            Place(
                at,
                position(sketch.atoms[at]) - middle,
                sketch.atoms[at].symbol == "C" and skeleton.GetAtomWithIdx(at).GetDegree() == 2,
                Counter(
                    (int(depth), atom.GetAtomicNum())
                    for atom, depth in zip(skeleton.GetAtoms(), own, strict=True)
                    if depth <= _DEPTH and depth == depths[:, atom.GetIdx()].min()
                ),
            )
            for at, own in zip(ring, depths, strict=True)
        ]
    return rings


def _aligned(ring: list[Place], other: list[Place]) -> list[Place]:
    """Turned or flipped to agree most with another: in what it bears, and then as it is drawn."""

    def agreement(one: Place, two: Place) -> float:
        turn = one.outwards * two.outwards.conjugate()
        shared = sum(count / 2**depth for (depth, _), count in (one.branch & two.branch).items())
        return float(
            shared + 0.5 * (one.is_free == two.is_free) + 0.01 * turn.real / (abs(turn) or 1)
        )

    ways = [way[at:] + way[:at] for way in (ring, ring[::-1]) for at in range(len(ring))]
    return max(ways, key=lambda way: sum(map(agreement, way, other)), default=ring)
