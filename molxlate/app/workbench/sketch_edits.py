"""The changes that a click on a drawing makes to its atoms and bonds."""

import re
from dataclasses import replace

from molxlate.chem.elements import ATOMIC_NUMBERS, HYDROGEN_ISOTOPES, NONMETALS
from molxlate.chem.sketch import TEXT, Atom, Bond, BondKind, Sketch
from molxlate.chem.tokens import SUPERSCRIPTS

_CHARGED = re.compile(r"(.+?)(?:([+-]+)([1-9]?))?")  # N, O-, NH3+, Fe+3, Mg++
_COUNTED = re.compile(r"([A-Z][a-z]?)([1-9])")
_ISOTOPE = re.compile(r"\d+(?=[A-Z][a-z]?(H\d?|D\d?)?$)")  # 18F, 13CH3
_RAISED = str.maketrans("0123456789", SUPERSCRIPTS)


def rename_atom(sketch: Sketch, index: int, written: str) -> Sketch:
    """To an element or any label. The other atoms of its label follow it."""
    text, charge = _text_and_charge(written)
    members, atoms = _label_of(sketch, index), list(sketch.atoms)
    for at in members:
        old = atoms[at]
        if len(members) > 1:
            anchor = min(old.anchor, len(text) - 1)
            atoms[at] = Atom(TEXT, old.x, old.y, charge, text, anchor, old.label_id)
        elif text in NONMETALS or text in HYDROGEN_ISOTOPES:
            atoms[at] = Atom(text, old.x, old.y, charge)
        else:
            atoms[at] = Atom(TEXT, old.x, old.y, charge, text)
    return replace(sketch, atoms=atoms)


def delete_atom(sketch: Sketch, index: int) -> Sketch:
    return sketch.without(_label_of(sketch, index))


def set_bond(sketch: Sketch, index: int, kind: BondKind) -> Sketch:
    """A bond that is already of that kind is turned round, which matters to a wedge."""
    bonds, old = list(sketch.bonds), sketch.bonds[index]
    ends = (old.end, old.begin) if kind == old.kind else (old.begin, old.end)
    bonds[index] = Bond(*ends, kind)
    return replace(sketch, bonds=bonds)


def delete_bond(sketch: Sketch, index: int) -> Sketch:
    return replace(sketch, bonds=[bond for at, bond in enumerate(sketch.bonds) if at != index])


def add_bond(sketch: Sketch, begin: int, end: int) -> Sketch:
    if begin == end or any({bond.begin, bond.end} == {begin, end} for bond in sketch.bonds):
        raise ValueError("a new bond needs two atoms that have none between them")
    return replace(sketch, bonds=[*sketch.bonds, Bond(begin, end)])


def add_carbon(sketch: Sketch, neighbour: int, x: float, y: float) -> Sketch:
    larger = replace(sketch, atoms=[*sketch.atoms, Atom("C", x, y)])
    return add_bond(larger, neighbour, len(sketch.atoms))


def _text_and_charge(written: str) -> tuple[str, int]:
    """A keyboard has no superscripts: the digits of `Mg2+` and `13C` are, and of `N3-` are not."""
    if not (match := _CHARGED.fullmatch("".join(written.split()).replace("\N{MINUS SIGN}", "-"))):
        raise ValueError("write an element or a label, such as N, O-, NH3+, OMe or R1")
    text, signs, size = match.groups("")
    ion = _COUNTED.fullmatch(text) if signs and not size else None
    if ion and ion[1] in ATOMIC_NUMBERS.keys() - NONMETALS:
        text, size = ion.groups()
    if mass := _ISOTOPE.match(text):
        text = mass[0].translate(_RAISED) + text[mass.end() :]
    return text, (signs.count("+") - signs.count("-")) * int(size or 1)


def _label_of(sketch: Sketch, index: int) -> set[int]:
    if (label := sketch.atoms[index].label_id) is None:
        return {index}
    return {at for at, atom in enumerate(sketch.atoms) if atom.label_id == label}
