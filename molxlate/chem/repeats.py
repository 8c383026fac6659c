"""Writes out the unit between a pair of brackets as many times as the closing one says."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.molfile import MOST_ATOMS
from molxlate.chem.sketch import Atom, Bond, BondKind
from molxlate.chem.tokens import DIGIT_LOOKALIKES

_COUNT = re.compile(r"[1-9]\d{0,2}")
_REACH = 0.5  # bond lengths from a bracket's middle to the bond that it crosses
_MARGIN = 0.05  # by which that bond must be the nearest
_UP_DOWN = [(BondKind.WEDGE, BondKind.HASH), (BondKind.BOLD, BondKind.DASHED)]
_OTHER_FACE = {one: other for pair in _UP_DOWN for one, other in (pair, pair[::-1])}


def expand_repeats(diagram: Diagram, brackets: Sequence[Atom]) -> bool:
    """False, with the diagram as it was, unless every pair plainly holds a link of a chain."""
    opening = [bracket for bracket in brackets if not bracket.text]
    closing = sorted((bracket for bracket in brackets if bracket.text), key=lambda each: each.x)
    if len(opening) != len(closing):
        return False
    units: list[tuple[set[int], int]] = []
    for close in closing:
        digits = close.text.strip().translate(DIGIT_LOOKALIKES)
        found = [
            (len(unit), at, unit)
            for at, start in enumerate(opening)
            if (len(closing) == 1 or start.x < close.x)
            and (unit := unit_between(diagram, start, close))
        ]
        if not found or not _COUNT.fullmatch(digits):
            return False
        _, at, unit = min(found)
        if any(unit & other for other, _ in units) or not _can_repeat(diagram, unit):
            return False
        units.append((unit, int(digits)))
        del opening[at]
    if len(diagram.atoms) + sum(len(unit) * (count - 1) for unit, count in units) >= MOST_ATOMS:
        return False
    for unit, count in units:
        _repeat(diagram, unit, count)
    return True


def unit_between(diagram: Diagram, opening: Atom, closing: Atom) -> set[int] | None:
    """The atoms between the two bonds that the brackets cross. In a ring, the nearer arc."""
    one, other = (_crossed(diagram, position(bracket)) for bracket in (opening, closing))
    if one is None or other is None or one == other:
        return None
    first = diagram.bonds[one]
    sides = [_reachable(diagram, end, (one, other)) for end in (first.begin, first.end)]
    middle = (position(opening) + position(closing)) / 2
    return min(
        (side for side in sides if len(list(_exits(diagram, side))) == 2),
        key=lambda side: max(abs(position(diagram.atoms[at]) - middle) for at in side),
        default=None,
    )


def _crossed(diagram: Diagram, point: complex) -> int | None:
    def distance(bond: Bond) -> float:
        begin, end = (position(diagram.atoms[at]) for at in (bond.begin, bond.end))
        along = min(max(((point - begin) / (end - begin or 1)).real, 0), 1)
        return abs(begin + along * (end - begin) - point) / diagram.bond_length

    gaps = sorted((distance(bond), at) for at, bond in enumerate(diagram.bonds[: diagram.drawn]))
    is_clear = len(gaps) > 1 and gaps[0][0] < min(_REACH, gaps[1][0] - _MARGIN)
    return gaps[0][1] if is_clear else None


def _reachable(diagram: Diagram, start: int, cut: Collection[int]) -> set[int]:
    seen, waiting = {start}, [start]
    while waiting:
        for other, bond in diagram.neighbours[waiting.pop()].items():
            if bond not in cut and other not in seen:
                seen.add(other)
                waiting.append(other)
    return seen


def _exits(diagram: Diagram, unit: set[int]) -> Iterator[tuple[int, int, int]]:
    """The bonds that leave a unit: the atom inside, the atom outside, and the bond."""
    for atom in sorted(unit):
        yield from ((atom, *way) for way in diagram.neighbours[atom].items() if way[0] not in unit)


def _can_repeat(diagram: Diagram, unit: set[int]) -> bool:
    (_, head, one), (_, tail, other) = _exits(diagram, unit)
    bonds = {one, other}
    if head in _reachable(diagram, tail, bonds):  # copies are squeezed into a ring, losing stereo
        bonds = {bond for at in (*unit, tail) for bond in diagram.neighbours[at].values()}
    return all(diagram.bonds[bond].kind == BondKind.SINGLE for bond in bonds)


def _repeat(diagram: Diagram, unit: set[int], count: int) -> None:
    exits = sorted(_exits(diagram, unit), key=lambda way: diagram.atoms[way[1]].x)
    (first, head, one), (last, tail, other) = exits
    beyond = _reachable(diagram, tail, (one, other))
    points = {at: position(diagram.atoms[at]) for at in (*unit, *beyond, head)}
    is_ring = head in beyond
    step, mirrors = _step(points[head], points[first], points[last], points[tail])
    if is_ring:
        start, stride = points[last], (points[tail] - points[last]) / count
        points = {at: start + (points[at] - start) / count for at in unit}
        step, mirrors = stride.__add__, False

    previous = last
    for number in range(1, count):
        points = {at: step(point) for at, point in points.items()}
        copy = diagram.add_copy({at: points[at] for at in sorted(unit)})
        if mirrors and number % 2:
            _turn_over(diagram, set(copy.values()))
        diagram.add_drawn([Bond(previous, copy[first])])
        previous = copy[last]
    diagram.bonds[other] = Bond(previous, tail)
    diagram.rewired()
    for at in () if is_ring else beyond:
        diagram.atoms[at] = replace(diagram.atoms[at], x=points[at].real, y=points[at].imag)
    if mirrors and count % 2 == 0:
        _turn_over(diagram, beyond)


def _step(
    head: complex, first: complex, last: complex, tail: complex
) -> tuple[Callable[[complex], complex], bool]:
    """The motion that lays the bond into a unit on the bond out of it, and whether it mirrors.

    Every atom then keeps the angles between its bonds, and so its stereo. A zigzag of an odd
    number of atoms would curl up if it were only turned.
    """
    entering, leaving = ((arm / abs(arm)) if arm else 1 for arm in (first - head, tail - last))
    if abs(entering - leaving) < 0.2:
        return lambda point: tail + (point - first) * leaving / entering, False
    return lambda point: tail + ((point - first) / entering).conjugate() * leaving, True


def _turn_over(diagram: Diagram, atoms: set[int]) -> None:
    """A mirrored drawing shows the same isomer once its wedges and hashes change places."""
    for index, bond in enumerate(diagram.bonds):
        if bond.begin in atoms and bond.kind in _OTHER_FACE:
            diagram.bonds[index] = Bond(bond.begin, bond.end, _OTHER_FACE[bond.kind])
