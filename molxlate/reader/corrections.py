"""Corrections to a sketch that take a closer look, or a rule, rather than a network."""

import cmath
import math
import re
from collections.abc import Mapping
from dataclasses import replace

from molxlate.chem.diagram import position
from molxlate.chem.labels import is_companion
from molxlate.chem.notes import is_note
from molxlate.chem.sketch import ATTACHMENT, BRACKET, TEXT, Atom, Bond, BondKind, Sketch
from molxlate.reader import fine_details
from molxlate.reader.crop import Crop
from molxlate.reader.labels import LabelReader

_STRAIGHT = math.radians(4)  # a ring of 40 atoms, drawn as a circle, bends by 9° at each
_AMOUNT = re.compile(r"[·-]*([2-9]|\d[./]\d|½)")
_SPACE = 0.3  # bond lengths from the edge of a word to the middle of the character before it
_SURE_COUNT = 0.3  # a cost: an n that is taken for a number would give a polymer an InChI


def corrected(
    sketch: Sketch,
    crop: Crop,
    labels: LabelReader,
    bond_length: float,
    groups: Mapping[str, str] | None,
) -> Sketch:
    sketch, touching = _without_kinks(sketch, labels)
    atoms = list(sketch.atoms)

    def is_bare(index: int) -> bool:
        """A carbon that is not written out. Spelling is slow, so this is asked last."""
        return {"C", "H"}.isdisjoint(labels.text_at(atoms[index].x, atoms[index].y))

    def is_arrow(bond: Bond) -> bool:
        floats = fine_details.is_afloat(crop, atoms[bond.begin], atoms[bond.end], bond_length)
        return floats and is_bare(bond.begin) and is_bare(bond.end)

    bonds = [fine_details.with_fine_hashes(crop, atoms, b) for b in sketch.bonds if not is_arrow(b)]
    for index, own in enumerate(touching):
        is_methyl = atoms[index].symbol == "C" and [bond.kind for bond in own] == [BondKind.SINGLE]
        if (
            is_methyl
            and fine_details.mark_on(crop, atoms[index], bond_length) == "*"
            and is_bare(index)
        ):
            atoms[index] = replace(atoms[index], symbol=ATTACHMENT)
        elif atoms[index].symbol == "C" and _may_be_notation(atoms, own) and not is_bare(index):
            atoms[index] = replace(atoms[index], text="C")
        elif not own and atoms[index].symbol != BRACKET:
            atoms[index] = _with_amount(atoms[index], index, labels, bond_length)
    brackets = [index for index, atom in enumerate(atoms) if atom.symbol == BRACKET]
    for index in sorted(brackets, key=lambda index: atoms[index].x)[1::2]:
        if count := fine_details.repeat_count(crop, sketch, atoms[index], bond_length):
            text, cost = labels.spell_apart(count)
            is_sure = cost < _SURE_COUNT and len(text) == count.marks
            atoms[index] = replace(atoms[index], text=text if is_sure else "")
    sketch = Sketch(atoms, bonds)
    if not any(atom.is_cation for atom in atoms):
        sketch = _without_false_anions(sketch, crop, labels, bond_length)
    return _without_captions(sketch, groups)


def _without_false_anions(
    sketch: Sketch, crop: Crop, labels: LabelReader, bond_length: float
) -> Sketch:
    """With no cation, a minus must be seen up close, and a lone I is a compound's number.

    Many patents leave out the H of NH and OH, which the networks may take for a sign of a charge.
    """
    suspects = [i for i, atom in enumerate(sketch.atoms) if atom.charge or atom.symbol == "I"]
    if not suspects:
        return sketch
    atoms, numbers, touching = list(sketch.atoms), set(), sketch.bonds_by_atom()
    for index in suspects:
        atom = atoms[index]
        if atom.symbol == "I" and not touching[index]:
            if atom.charge or "H" not in labels.text_at(atom.x, atom.y):
                numbers.add(index)
        elif (
            atom.symbol in ("N", "O", "S")
            and not fine_details.has_mark_beside(crop, sketch, index, bond_length)
            and "⁻" not in labels.text_at(atom.x, atom.y)
        ):
            atoms[index] = replace(atom, charge=0)
    return Sketch(atoms, sketch.bonds).without(numbers)


def _with_amount(atom: Atom, index: int, labels: LabelReader, bond_length: float) -> Atom:
    """A space may part a counter-ion or solvent from its amount, as in `2 HCl`."""
    if atom.charge or not (letters := labels.line(atom.x, atom.y)):
        return atom
    text = atom.text or labels.text_at(atom.x, atom.y)
    if not _AMOUNT.match(text):
        before = labels.line(letters[0].left - _SPACE * bond_length, atom.y)
        amount = "".join(own.options[0][1] for own in before if own.right <= letters[0].left)
        text = match[1] + text if (match := _AMOUNT.fullmatch(amount)) else text
    is_counted = _AMOUNT.match(text) and text != atom.text and is_note(text)
    return replace(atom, symbol=TEXT, text=text, label_id=index) if is_counted else atom


def _may_be_notation(atoms: list[Atom], bonds: list[Bond]) -> bool:
    """Whether a carbon, if bare, may be an attachment point or a cross of a Fischer projection."""
    if len(bonds) == 1:
        return bonds[0].kind in (BondKind.DASHED, BondKind.WAVY)
    steps = (position(atoms[bond.end]) - position(atoms[bond.begin]) for bond in bonds)
    return len(bonds) == 4 and all(abs(cmath.phase(step**4)) < 1 for step in steps)


def _without_kinks(sketch: Sketch, labels: LabelReader) -> tuple[Sketch, list[list[Bond]]]:
    """A long bond is one bond, though a carbon could lie at its middle unwritten.

    Also gives the bonds of each atom.
    """
    touching, points = sketch.bonds_by_atom(), list(map(position, sketch.atoms))
    for index, (atom, bonds) in enumerate(zip(sketch.atoms, touching, strict=True)):
        if (
            len(bonds) == 2
            and bonds[0].kind is bonds[1].kind is BondKind.SINGLE
            and atom.symbol == "C"
        ):
            begin = bonds[0].begin + bonds[0].end - index
            end = bonds[1].begin + bonds[1].end - index
            bend = (points[index] - points[begin]) * (points[end] - points[index]).conjugate()
            straight = abs(cmath.phase(bend)) < _STRAIGHT
            if straight and not labels.line(atom.x, atom.y):
                kept = [bond for bond in sketch.bonds if bond not in bonds]
                kept.append(Bond(begin, end, confidence=bonds[0].confidence * bonds[1].confidence))
                return _without_kinks(Sketch(sketch.atoms, kept).without({index}), labels)
    return sketch, touching


def _without_captions(sketch: Sketch, groups: Mapping[str, str] | None) -> Sketch:
    """Text that stands alone and is no ion or solvent is left to be reported as stray ink."""
    atoms = sketch.atoms
    if all(atom.symbol != TEXT for atom in atoms):
        return sketch
    bonded = {atoms[end].label_id for bond in sketch.bonds for end in (bond.begin, bond.end)}
    alone = [
        i for i, atom in enumerate(atoms) if atom.symbol == TEXT and atom.label_id not in bonded
    ]
    return sketch.without({i for i in alone if not is_companion(atoms[i].text, groups)})
