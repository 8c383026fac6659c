"""Turns rings drawn with a circle into alternating single and double bonds."""

from collections.abc import Iterator, Mapping
from itertools import chain, combinations, islice

from molxlate.chem.diagram import PLACEHOLDER, Diagram
from molxlate.chem.elements import NONMETALS, valences
from molxlate.chem.sketch import Bond, BondKind

_MOST_GUESSES = 200


def kekulise(diagram: Diagram) -> None:
    """Replaces the diagram's aromatic bonds, giving as few nitrogens a hydrogen as will do."""
    aromatic = [at for at, bond in enumerate(diagram.bonds) if bond.kind == BondKind.AROMATIC]
    partners: dict[int, set[int]] = {}
    for index in aromatic:
        begin, end = diagram.bonds[index].begin, diagram.bonds[index].end
        partners.setdefault(begin, set()).add(end)
        partners.setdefault(end, set()).add(begin)
        diagram.bonds[index] = Bond(begin, end)
    for system in _connected({atom for atom in partners if _has_room(diagram, atom)}, partners):
        for begin, end in _double_bonds(diagram, system, partners):
            diagram.bonds[diagram.neighbours[begin][end]] = Bond(begin, end, BondKind.DOUBLE)


def _has_room(diagram: Diagram, index: int) -> bool:
    """Whether a ring atom can take a double bond."""
    atom, used = diagram.atoms[index], diagram.valence(index)
    if atom.symbol not in NONMETALS:
        return atom.symbol == PLACEHOLDER
    if (atom.symbol, atom.charge, used) == ("N", 0, 4):  # an N-oxide drawn as N=O
        return True
    usual = valences(atom.symbol, atom.charge)[:1]
    return any(used + (index in diagram.protonated) < valence for valence in usual)


def _double_bonds(
    diagram: Diagram, system: set[int], partners: Mapping[int, set[int]]
) -> list[tuple[int, int]]:
    optional = sorted(
        (atom for atom in system if _can_do_without(diagram, atom)),
        # A pyrrole's nitrogen takes the hydrogen before a pyridine's does.
        key=lambda at: (not any(diagram.in_ring(at, other, 5) for other in partners[at]), at),
    )
    sizes = range(len(system) % 2, len(optional) + 1, 2)
    guesses = chain.from_iterable(combinations(optional, size) for size in sizes)
    for left_out in islice(guesses, _MOST_GUESSES):
        pairs = _pair_up(system.difference(left_out), partners)
        if pairs is not None:
            return pairs
    raise diagram.invalid("an aromatic ring cannot have alternating double bonds", *system)


def _can_do_without(diagram: Diagram, index: int) -> bool:
    atom = diagram.atoms[index]
    if atom.symbol in ("N", "P"):
        return diagram.valence(index) == 2
    return atom.symbol in (PLACEHOLDER, "B") or (atom.symbol == "C" and atom.charge != 0)


def _pair_up(atoms: set[int], partners: Mapping[int, set[int]]) -> list[tuple[int, int]] | None:
    """A perfect matching. Starting from the atom with fewest choices, it seldom backtracks."""
    if not atoms:
        return []
    atom = min(atoms, key=lambda each: (len(partners[each] & atoms), each))
    for other in sorted(partners[atom] & atoms):
        rest = _pair_up(atoms - {atom, other}, partners)
        if rest is not None:
            return [(atom, other), *rest]
    return None


def _connected(atoms: set[int], partners: Mapping[int, set[int]]) -> Iterator[set[int]]:
    while atoms:
        system, frontier = set[int](), {min(atoms)}
        while frontier:
            system |= frontier
            frontier = {other for atom in frontier for other in partners[atom] & atoms} - system
        atoms = atoms - system
        yield system
