"""A sketch on its way to being a molecule: every atom is an element or a labelled `*`."""

from dataclasses import dataclass, field
from functools import cached_property
from math import hypot

from molxlate.chem.sketch import Atom, Bond
from molxlate.core.errors import CodedWarning

PLACEHOLDER = "*"  # the symbol of an atom that is not definite; its `text` is its label


class InvalidMolecule(ValueError):  # noqa: N818
    """No valid molecule matches a sketch. `atoms` holds the sketch's atoms that are at fault."""

    def __init__(self, message: str, atoms: tuple[int, ...] = ()) -> None:
        super().__init__(message)
        self.atoms = atoms


@dataclass
class Diagram:
    """Atoms and bonds that a molfile can hold.

    They may be shared with the sketch, so a step that changes one replaces it.
    """

    atoms: list[Atom]
    bonds: list[Bond]
    sources: list[tuple[int, ...]]  # for each atom, the sketch's atoms that it came from
    drawn: int  # the bonds before this one were drawn; the rest lie inside labels
    bond_length: float
    isotopes: dict[int, int] = field(default_factory=dict)
    protonated: set[int] = field(default_factory=set)  # atoms whose label shows a hydrogen
    errors: list[str] = field(default_factory=list)  # why there can be no InChI
    warnings: list[CodedWarning] = field(default_factory=list)

    @cached_property
    def neighbours(self) -> list[dict[int, int]]:
        """For each atom, its neighbours and the bond to each."""
        neighbours: list[dict[int, int]] = [{} for _ in self.atoms]
        for index, bond in enumerate(self.bonds):
            neighbours[bond.begin][bond.end] = neighbours[bond.end][bond.begin] = index
        return neighbours

    def drawn_neighbours(self, atom: int) -> list[int]:
        """The neighbours whose direction from an atom the drawing shows."""
        return [other for other, bond in self.neighbours[atom].items() if bond < self.drawn]

    def valence(self, atom: int) -> int:
        """The sum of the orders of an atom's bonds."""
        return sum(self.bonds[bond].kind.order for bond in self.neighbours[atom].values())

    def in_ring(self, begin: int, end: int, largest: int) -> bool:
        """Whether the bond between two atoms is in a ring of at most `largest` atoms."""
        frontier = set(self.neighbours[begin]) - {end}
        seen = {begin} | frontier
        for _ in range(largest - 2):
            frontier = {other for atom in frontier for other in self.neighbours[atom]} - seen
            if end in frontier:
                return True
            seen |= frontier
        return False

    def warn(self, code: str, text: str) -> None:
        self.warnings.append(CodedWarning(code, text))

    def invalid(self, message: str, *atoms: int) -> InvalidMolecule:
        """An error that blames the sketch's atoms behind some of this diagram's."""
        sources = {source for atom in atoms for source in self.sources[atom]}
        return InvalidMolecule(message, tuple(sorted(sources)))


def position(atom: Atom) -> complex:
    """An atom's place as a complex number, which turns and scales by multiplication."""
    return complex(atom.x, atom.y)


def typical_bond_length(atoms: list[Atom], bonds: list[Bond]) -> float:
    """The median length of the bonds, in pixels."""
    ends = [(atoms[bond.begin], atoms[bond.end]) for bond in bonds]
    lengths = sorted([hypot(one.x - other.x, one.y - other.y) for one, other in ends])
    return (lengths[len(lengths) // 2] if lengths else 0.0) or 24.0
