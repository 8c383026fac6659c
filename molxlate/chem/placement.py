"""Replaces a sketch's labels by the atoms that they stand for, laid out where the text was."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite

from molxlate.chem.depiction import depict
from molxlate.chem.diagram import (
    PLACEHOLDER,
    Diagram,
    InvalidMolecule,
    position,
    typical_bond_length,
)
from molxlate.chem.elements import ATOMIC_NUMBERS, HYDROGEN_ISOTOPES, NONMETALS
from molxlate.chem.labels import Expansion, expand, is_variable
from molxlate.chem.ligands import expand_ligand, is_metal
from molxlate.chem.markush import expand_markush, name_variables
from molxlate.chem.notes import is_note, is_radical_dot
from molxlate.chem.peptides import check_direction, is_level
from molxlate.chem.repeats import expand_repeats
from molxlate.chem.sketch import (
    ANYWHERE,
    ATTACHMENT,
    BRACKET,
    TEXT,
    Atom,
    Bond,
    BondKind,
    Note,
    Sketch,
)
from molxlate.chem.tokens import CHARGE, SUPERSCRIPTS

UNKNOWN_GROUP = "is not a known group"
INDEFINITE = {
    ATTACHMENT: "the drawing is a fragment with an attachment point",
    ANYWHERE: "a bond points into a ring, so its position is not fixed",
    BRACKET: "the drawing has repeat brackets",
}
_SYMBOLS = {*ATOMIC_NUMBERS, *HYDROGEN_ISOTOPES, *INDEFINITE, TEXT}

_End = tuple[int, int]  # a bond's end: its own atom, and the atom at its other end


def to_diagram(sketch: Sketch, groups: Mapping[str, str] | None = None) -> Diagram:
    """The sketch with its labels expanded. The sketch is left as it was."""
    _check(sketch)
    atoms, bonds = sketch.atoms, sketch.bonds
    length = typical_bond_length(atoms, bonds)
    if all(atom.symbol in ATOMIC_NUMBERS for atom in atoms):
        sources: list[tuple[int, ...]] = [(index,) for index in range(len(atoms))]
        diagram = Diagram(list(atoms), list(bonds), sources, len(bonds), length)
    else:
        diagram = _Builder(sketch, groups, length).build()
    diagram.notes += sketch.notes
    for note in sketch.notes:
        if is_radical_dot(note.text):
            dotted = [at for at, source in enumerate(diagram.sources) if note.atom in source]
            if len(dotted) == 1 and diagram.atoms[dotted[0]].symbol in NONMETALS:
                diagram.radicals.add(dotted[0])
    return diagram


def _check(sketch: Sketch) -> None:
    if not sketch.atoms:
        raise InvalidMolecule("no atoms were found")
    for index, atom in enumerate(sketch.atoms):
        if atom.symbol not in _SYMBOLS:
            raise InvalidMolecule(f"{atom.symbol!r} is not an element", (index,))
        if not isfinite(atom.x + atom.y):
            raise InvalidMolecule("an atom has no position", (index,))
    count = len(sketch.atoms)
    for bond in sketch.bonds:
        if bond.begin == bond.end or not (0 <= bond.begin < count and 0 <= bond.end < count):
            raise InvalidMolecule("a bond does not join two atoms")
    if any(note.atom is not None and not 0 <= note.atom < count for note in sketch.notes):
        raise InvalidMolecule("a note is not beside an atom")


class _Builder:
    def __init__(self, sketch: Sketch, groups: Mapping[str, str] | None, length: float) -> None:
        self.atoms, self.groups = sketch.atoms, groups
        self.diagram = Diagram([], [], [], 0, length)
        # The sketch's atoms that make up each label; any other atom is on its own.
        self.members: dict[tuple[str, int], list[int]] = {}
        owners = []
        for index, atom in enumerate(self.atoms):
            shared = atom.symbol == TEXT and atom.label_id is not None
            owners.append((atom.text, atom.label_id or 0) if shared else ("", -1 - index))
            self.members.setdefault(owners[-1], []).append(index)
        # A stroke within a label is one of its own bond signs, and the text already has it.
        self.bonds = [bond for bond in sketch.bonds if owners[bond.begin] != owners[bond.end]]
        self.kinds: list[dict[int, BondKind]] = [{} for _ in self.atoms]
        for bond in self.bonds:
            self.kinds[bond.begin][bond.end] = self.kinds[bond.end][bond.begin] = bond.kind
        self.landing: dict[_End, int] = {}  # the diagram's atom at each bond's end
        self.donations: list[_End] = []  # the metal's end of each bond from a neutral ligand

    def build(self) -> Diagram:
        diagram = self.diagram
        brackets = []
        for members in self.members.values():
            if self.atoms[members[0]].symbol == TEXT:
                self._add_label(members)
            elif self.atoms[members[0]].symbol == BRACKET and not self.kinds[members[0]]:
                brackets += members
            else:
                self._add_single(self.atoms[members[0]], members)
        drawn = [
            Bond(self.landing[bond.begin, bond.end], self.landing[bond.end, bond.begin], bond.kind)
            for bond in self.bonds
        ]
        diagram.add_drawn(drawn)
        for end in self.donations:
            diagram.add_charge(self.landing[end], -1)
        check_direction(diagram, self.atoms, self.groups)
        if brackets and not expand_repeats(diagram, [self.atoms[at] for at in brackets]):
            for index in brackets:
                self._add_single(self.atoms[index], [index])
            diagram.rewired()
        if not diagram.atoms:
            raise InvalidMolecule("no atoms were found")
        return diagram

    def _add_single(self, atom: Atom, members: list[int]) -> None:
        index = len(self.diagram.atoms)
        if atom.symbol in HYDROGEN_ISOTOPES:
            self.diagram.isotopes[index] = HYDROGEN_ISOTOPES[atom.symbol]
            atom = replace(atom, symbol="H")
        elif atom.symbol in INDEFINITE:
            self.diagram.errors.append(INDEFINITE[atom.symbol])
            atom = Atom(PLACEHOLDER, atom.x, atom.y, text=atom.symbol)
        self.diagram.atoms.append(atom)
        self.diagram.sources.append(tuple(members))
        for member in members:
            for other in self.kinds[member]:
                self.landing[member, other] = index

    def _add_label(self, members: list[int]) -> None:
        first = self.atoms[members[0]]
        charge = next((self.atoms[at].charge for at in members if self.atoms[at].charge), 0)
        centre = sum(position(self.atoms[member]) for member in members) / len(members)
        if first.text in NONMETALS and first.text not in (self.groups or ()):
            self._add_single(Atom(first.text, centre.real, centre.imag, charge), members)
            return
        text = first.text if CHARGE.search(first.text) else first.text + _superscript(charge)
        ends = [(member, other) for member in members for other in self.kinds[member]]
        ends.sort(key=lambda end: (self.atoms[end[0]].anchor, self.atoms[end[1]].x))
        if self._add_formula(text, members, ends):
            return
        if not ends and is_note(text, self.groups):
            self.diagram.notes.append(Note(text))
            return
        head, dot, tail = text.partition("·")  # NH2·½H2SO4
        if is_note(dot + tail, self.groups) and self._add_formula(head, members, ends):
            self.diagram.notes.append(Note(dot + tail))
            return
        self.diagram.errors.append(
            f"the label {text} is a variable"
            if is_variable(text)
            else f"the label {text or '?'} {UNKNOWN_GROUP} with {_bonds(len(ends))}"
        )
        self._add_single(Atom(PLACEHOLDER, centre.real, centre.imag, text=text), members)

    def _add_formula(self, text: str, members: list[int], ends: list[_End]) -> bool:
        """Adds the atoms of a label, if it can be read."""
        offset, expansion = len(self.diagram.atoms), self._expand(text, ends)
        if expansion is None or expansion.guessed_hydrogens:
            expansion = self._expand_ligand(text, ends) or expansion
        expansion = expansion or expand_markush(text, self._attachments(ends), self.groups)
        arms = [position(self.atoms[other]) - position(self.atoms[own]) for own, other in ends]
        if not expansion or not (text in (self.groups or ()) or is_level(text, arms)):
            return False
        self._add_group(expansion.smiles, members, ends)
        name_variables(self.diagram, offset, expansion.variables)
        if expansion.guessed_hydrogens:
            self.diagram.warn("added-hydrogen", f"a hydrogen was added to the label {text}")
        return True

    def _attachments(self, ends: list[_End]) -> list[tuple[int, int]]:
        return [(self.atoms[own].anchor, self.kinds[own][other].order) for own, other in ends]

    def _expand_ligand(self, text: str, ends: list[_End]) -> Expansion | None:
        to_metals = [(other, own) for own, other in ends if is_metal(self.atoms[other])]
        expansion = expand_ligand(text, self._attachments(ends), self.groups) if to_metals else None
        self.donations += to_metals[:1] if expansion else []
        return expansion

    def _expand(self, text: str, ends: list[_End]) -> Expansion | None:
        kinds = [self.kinds[own][other] for own, other in ends]
        bonds = self._attachments(ends)
        expansion = expand(text, bonds, self.groups)
        if expansion is None and BondKind.AROMATIC in kinds:  # a CH in a ring with a circle
            side = kinds.index(BondKind.AROMATIC)
            bonds[side] = (bonds[side][0], 2)
            return expand(text, bonds, self.groups)
        return expansion

    def _add_group(self, smiles: str, members: list[int], ends: list[_End]) -> None:
        diagram, group, offset = self.diagram, depict(smiles), len(self.diagram.atoms)
        pins = self._pins(group.hosts, ends)
        towards = [position(self.atoms[other]) for _, other in ends]
        points = group.fit(pins, towards, position(self.atoms[members[0]]), diagram.bond_length)
        diagram.add_group(group, points, members)
        self.landing.update(zip(ends, (offset + host for host in group.hosts), strict=True))

    def _pins(self, hosts: tuple[int, ...], ends: list[_End]) -> dict[int, complex]:
        """Where the group's bonded atoms must lie for the drawn bonds to keep their directions."""
        pins: dict[int, complex] = {}
        # An atom can be in one place only, so a neighbour that may have stereo has the last word.
        for host, (own, other) in sorted(
            zip(hosts, ends, strict=True),
            key=lambda pair: set(self.kinds[pair[1][1]].values()) != {BondKind.SINGLE},
        ):
            pins[host] = position(self.atoms[own])
            if any(end[0] == own and at != host for at, end in zip(hosts, ends, strict=True)):
                pins[host] += 0.4 * (position(self.atoms[other]) - pins[host])  # make room
        return pins


def _superscript(charge: int) -> str:
    size = "".join(SUPERSCRIPTS[int(digit)] for digit in str(abs(charge)))
    return (size if abs(charge) > 1 else "") + "⁺" * (charge > 0) + "⁻" * (charge < 0)


def _bonds(count: int) -> str:
    return {0: "no bonds", 1: "one bond"}.get(count, f"{count} bonds")
