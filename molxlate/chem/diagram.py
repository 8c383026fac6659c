"""A sketch on its way to being a molecule: every atom is an element or a labelled `*`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import hypot

from molxlate.chem.depiction import Depiction
from molxlate.chem.sketch import Atom, Bond, Note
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
    radicals: set[int] = field(default_factory=set)
    notes: list[Note] = field(default_factory=list)  # their atoms are the sketch's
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

    def add_group(self, group: Depiction, points: Sequence[complex], source: Sequence[int]) -> None:
        """Appends a group's atoms, and the bonds among them."""
        offset = len(self.atoms)
        for index, (atom, point) in enumerate(zip(group.atoms, points, strict=True), offset):
            self.atoms.append(Atom(atom.symbol, point.real, point.imag, atom.charge))
            self.sources.append(tuple(source))
            if atom.isotope:
                self.isotopes[index] = atom.isotope
            if atom.hydrogens:
                self.protonated.add(index)
            if atom.is_radical:
                self.radicals.add(index)
        self.bonds += [Bond(offset + a, offset + b, kind) for a, b, kind in group.bonds]
        self.rewired()

    def add_copy(self, points: Mapping[int, complex]) -> dict[int, int]:
        """Copies some atoms to new places, with the bonds among them. Gives each one's copy."""
        copies = {atom: index for index, atom in enumerate(points, len(self.atoms))}
        for atom, point in points.items():
            self.atoms.append(replace(self.atoms[atom], x=point.real, y=point.imag))
            self.sources.append(self.sources[atom])
        self.isotopes |= {copies[at]: mass for at, mass in self.isotopes.items() if at in copies}
        self.protonated |= {copies[at] for at in self.protonated if at in copies}
        self.radicals |= {copies[at] for at in self.radicals if at in copies}
        drawn, hidden = (
            [
                Bond(copies[bond.begin], copies[bond.end], bond.kind)
                for bond in bonds
                if bond.begin in copies and bond.end in copies
            ]
            for bonds in (self.bonds[: self.drawn], self.bonds[self.drawn :])
        )
        self.bonds += hidden
        self.add_drawn(drawn)
        return copies

    def add_drawn(self, bonds: Sequence[Bond]) -> None:
        self.bonds[self.drawn : self.drawn] = bonds
        self.drawn += len(bonds)
        self.rewired()

    def rewired(self) -> None:
        """To be called once atoms are added, or bonds are given other ends."""
        vars(self).pop("neighbours", None)

    def add_charge(self, atom: int, charge: int) -> None:
        self.atoms[atom] = replace(self.atoms[atom], charge=self.atoms[atom].charge + charge)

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
