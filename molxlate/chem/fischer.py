"""Finds Fischer projections: an upright carbon chain whose level bonds point at the viewer."""

from collections.abc import Iterator
from math import cos, radians

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.perspective import Vector
from molxlate.chem.sketch import BondKind

_UP, _DOWN, _LEFT, _RIGHT = -1j, 1j, -1 + 0j, 1 + 0j
_ALIGNED = cos(radians(12))
_SUBSTITUENTS = frozenset({"O", "N", "S", "F", "Cl", "Br", "I"})

_Cross = dict[complex, int]  # the neighbour in each direction


def fischer_centres(diagram: Diagram) -> Iterator[tuple[int, dict[int, Vector]]]:
    """Each centre, with the direction in space of each of its neighbours."""
    crosses = {at: cross for at in range(len(diagram.atoms)) if (cross := _cross(diagram, at))}
    for top, cross in crosses.items():
        if cross[_UP] in crosses:
            continue
        chain = [top]
        while (below := crosses[chain[-1]][_DOWN]) in crosses:
            chain.append(below)
        if _is_projection(diagram, chain, cross[_UP]):
            for centre in chain:
                ways = crosses[centre].items()
                yield centre, {at: (w.real, -w.imag, -1.0 if w.imag else 1.0) for w, at in ways}


def _cross(diagram: Diagram, centre: int) -> _Cross | None:
    """Carbons above and below, a hydrogen to one side, and a heteroatom to the other."""
    atoms, others = diagram.atoms, diagram.neighbours[centre]
    if len(others) != 4 or atoms[centre].symbol != "C":
        return None
    cross = {}
    for other, bond in others.items():
        if bond >= diagram.drawn or diagram.bonds[bond].kind != BondKind.SINGLE:
            return None
        arm = position(atoms[other]) - position(atoms[centre])
        for way in (_UP, _DOWN, _LEFT, _RIGHT):
            if (arm / way).real > _ALIGNED * abs(arm):
                cross[way] = other
    if len(cross) < 4 or any(diagram.in_ring(centre, other, 8) for other in others):
        return None
    chain, sides = (
        {atoms[cross[w]].symbol for w in ways} for ways in ((_UP, _DOWN), (_LEFT, _RIGHT))
    )
    return cross if chain == {"C"} and "H" in sides and sides & _SUBSTITUENTS else None


def _is_projection(diagram: Diagram, chain: list[int], top: int) -> bool:
    """A condensed formula has crosses too, but writes each C, and seldom stacks them so."""
    if len(chain) >= 3:
        return True
    if any(diagram.atoms[centre].text for centre in chain):
        return False
    # The convention puts the most oxidised carbon on top.
    return any(
        diagram.atoms[other].symbol == "O" and diagram.bonds[bond].kind.order == 2
        for other, bond in diagram.neighbours[top].items()
    )
