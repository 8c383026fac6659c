"""Rewrites a drawing's stereo marks as the strict ones that a molfile has.

A molfile's wedge speaks only of the atom at its narrow end, and its coordinates are exact.
Chemists are looser than that, and positions found in an image are a pixel or so out.
"""

from dataclasses import replace
from math import radians, sin

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.sketch import Bond, BondKind

WEDGES = (BondKind.WEDGE, BondKind.HASH)
_AS_WEDGE = {BondKind.BOLD: BondKind.WEDGE, BondKind.DASHED: BondKind.HASH}
MARKS = frozenset({*WEDGES, *_AS_WEDGE, BondKind.WAVY})

# A pixel of noise on bonds of 24 bends a straight line by about 6°; a real corner bends by 60°.
_STRAIGHT = sin(radians(18))
_T_SHAPED = sin(radians(10))  # tighter, as bridged rings have real corners this shallow
LARGEST_RING_WITHOUT_TRANS = 7


def settle_double_bonds(diagram: Diagram) -> None:
    """Crosses each double bond whose geometry the drawing does not show."""
    neighbours = diagram.neighbours
    for index, bond in enumerate(diagram.bonds[: diagram.drawn]):
        if bond.kind != BondKind.DOUBLE:
            continue
        begin, end = bond.begin, bond.end
        if len(neighbours[begin]) == 1 or len(neighbours[end]) == 1:
            continue
        shown = _shows_sides(diagram, begin, end) and _shows_sides(diagram, end, begin)
        if not shown and not diagram.in_ring(begin, end, LARGEST_RING_WITHOUT_TRANS):
            diagram.bonds[index] = Bond(begin, end, BondKind.CROSSED)


def _shows_sides(diagram: Diagram, atom: int, partner: int) -> bool:
    """Whether it is clear which side of a double bond the substituents at one end are on."""
    origin = position(diagram.atoms[atom])
    axis = origin - position(diagram.atoms[partner])
    sines = {}
    for other, index in diagram.neighbours[atom].items():
        kind = diagram.bonds[index].kind
        if other == partner:
            continue
        if kind.order > 1:
            return True  # an azide, an allene or a sulfone: there are no sides to show
        if kind == BondKind.WAVY:
            return False
        if index < diagram.drawn:
            sines[other] = _sine(axis, position(diagram.atoms[other]) - origin)
    clear = [sine for sine in sines.values() if abs(sine) > _STRAIGHT]
    if len(clear) != 1:
        return len(clear) > 1 and min(clear) < 0 < max(clear)
    for other, sine in sines.items():
        if abs(sine) <= _STRAIGHT:  # in line with the bond, so opposite the other substituent
            _bend(diagram, other, origin, axis, -clear[0])
    return True


def settle_t_shapes(diagram: Diagram) -> None:
    """Reads a wedge that stands on a straight line as a Fischer projection, as RDKit does.

    Left alone, the centre would take its configuration from the way that noise bends the line.
    """
    for bond in diagram.bonds[: diagram.drawn]:
        if bond.kind not in WEDGES or len(diagram.neighbours[bond.begin]) != 3:
            continue
        one, other = (atom for atom in diagram.neighbours[bond.begin] if atom != bond.end)
        origin = position(diagram.atoms[bond.begin])
        axis = origin - position(diagram.atoms[one])
        onward = position(diagram.atoms[other]) - origin
        if abs(_sine(axis, onward)) < _T_SHAPED and (onward * axis.conjugate()).real > 0:
            side = _sine(axis, position(diagram.atoms[bond.end]) - origin)
            _bend(diagram, other, origin, axis, side)
            diagram.warn(
                "ambiguous-stereo", "a wedge stands on a straight line, which is ambiguous"
            )


def _sine(one: complex, other: complex) -> float:
    """The sine of the angle from one direction to another."""
    turn = other * one.conjugate()
    return turn.imag / abs(turn) if turn else 0.0


def _bend(diagram: Diagram, index: int, origin: complex, axis: complex, side: float) -> None:
    """Moves an atom that is almost on an axis to just off it, so that noise picks no side."""
    atom = diagram.atoms[index]
    offset = position(atom) - origin
    if _sine(axis, offset) * side < 0.1 * abs(side):
        point = origin + abs(offset) * axis / abs(axis) * complex(1, 0.1 if side > 0 else -0.1)
        diagram.atoms[index] = replace(atom, x=point.real, y=point.imag)


def is_drawn_out(diagram: Diagram, atom: int) -> bool:
    """Whether enough of an atom's bonds are drawn, not hidden in a label, for a wedge to count."""
    return len(diagram.drawn_neighbours(atom)) >= 3


def settle_wedges(diagram: Diagram, centres: set[int]) -> None:
    """Makes every mark a wedge or wavy bond that starts at one of `centres`, or a plain bond."""
    centres = {centre for centre in centres if is_drawn_out(diagram, centre)}
    drawn = diagram.bonds[: diagram.drawn]
    marks = {index: bond for index, bond in enumerate(drawn) if bond.kind in MARKS}
    wedges = {index: bond for index, bond in marks.items() if bond.kind in WEDGES}
    marked = {bond.begin for bond in wedges.values()} & centres
    perspective = _perspective(diagram, marks)
    if perspective:
        diagram.warn("perspective", "a ring is drawn in perspective, so some stereo may be missing")

    undefined = set()
    for index, bond in marks.items():
        if bond.kind == BondKind.WAVY:
            ends = {bond.begin, bond.end} & centres
            undefined |= ends - marked or ends
            if bond.begin not in (ends - marked or ends) and ends:
                diagram.bonds[index] = Bond(bond.end, bond.begin, bond.kind)

    loose = []
    for index, bond in marks.items():
        if bond.kind == BondKind.WAVY or (index in wedges and bond.begin in centres - undefined):
            continue
        diagram.bonds[index] = Bond(bond.begin, bond.end)
        if index not in perspective and not (index in wedges and bond.begin in centres):
            loose.append(index)

    # Even bonds come before backward wedges, and those with one possible centre before the rest.
    unmarked = centres - marked - undefined
    loose.sort(key=lambda at: (at in wedges, len({marks[at].begin, marks[at].end} & unmarked)))
    for index in loose:
        if centre_and_other := _owner(diagram, marks[index], unmarked):
            diagram.bonds[index] = Bond(*centre_and_other, _AS_WEDGE[marks[index].kind])
            unmarked.remove(centre_and_other[0])


def _owner(diagram: Diagram, bond: Bond, unmarked: set[int]) -> tuple[int, int] | None:
    """The ends of a mark that does not point at its stereocentre, the stereocentre first."""
    ways = [way for way in ((bond.begin, bond.end), (bond.end, bond.begin)) if way[0] in unmarked]
    if ways and bond.kind in WEDGES:  # conventions disagree on whether this is up or down
        diagram.warn(
            "ambiguous-stereo", "a stereocentre at the wide end of a wedge was left undefined"
        )
        return None
    if len(ways) == 2:  # a substituent is shown above or below its ring, not the other way round
        ways = [way for way in ways if _is_ring_atom(diagram, way[0])] or ways
    if len(ways) == 2:
        diagram.warn(
            "ambiguous-stereo", "a bold or dashed bond could belong to either of two stereocentres"
        )
    return ways[0] if ways else None


def _is_ring_atom(diagram: Diagram, atom: int) -> bool:
    return any(diagram.in_ring(atom, other, 8) for other in diagram.neighbours[atom])


def _perspective(diagram: Diagram, marks: dict[int, Bond]) -> set[int]:
    """The bonds that show a ring's near edge: a bold one, and the two wedges that widen into it."""
    widening: dict[int, set[int]] = {}
    for index, bond in marks.items():
        if bond.kind == BondKind.WEDGE and diagram.in_ring(bond.begin, bond.end, 8):
            widening.setdefault(bond.end, set()).add(index)
    found: set[int] = set()
    for index, bond in marks.items():
        if bond.kind == BondKind.BOLD and bond.begin in widening and bond.end in widening:
            found |= {index, *widening[bond.begin], *widening[bond.end]}
    return found
