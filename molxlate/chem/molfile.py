"""Writes a diagram as a V2000 molfile."""

import re

from molxlate.chem.diagram import PLACEHOLDER, Diagram
from molxlate.chem.elements import NONMETALS
from molxlate.chem.sketch import BondKind
from molxlate.chem.tokens import R_GROUP, plain

MOST_ATOMS = 999  # and bonds: the format has three digits for each

_BOND_LENGTH = 1.5
_NUMBERS = [f"{number:3d}" for number in range(1, MOST_ATOMS + 1)]
BOND_FIELDS = {  # order, then stereo
    BondKind.SINGLE: "  1  0",
    BondKind.DOUBLE: "  2  0",
    BondKind.TRIPLE: "  3  0",
    BondKind.WEDGE: "  1  1",
    BondKind.HASH: "  1  6",
    BondKind.WAVY: "  1  4",
    BondKind.CROSSED: "  2  3",
    BondKind.BOLD: "  1  0",
    BondKind.DASHED: "  1  0",
}
_NO_BONDS = 15  # in the valence field, where 0 means "the usual"
_MOST_R_GROUPS = 32  # Indigo reads no higher number
_ATOM_LINE = "%10.4f%10.4f    0.0000 %-3s 0  0  0  0  0%3d"


def to_molfile(diagram: Diagram) -> str:
    """The molfile of a kekulised diagram, laid out as it was drawn."""
    atoms, bonds = diagram.atoms, diagram.bonds
    if max(len(atoms), len(bonds)) > MOST_ATOMS:
        raise diagram.invalid(f"the molecule has more than {MOST_ATOMS} atoms or bonds")
    left, bottom = min([atom.x for atom in atoms]), max([atom.y for atom in atoms])
    extent = max(max([atom.x for atom in atoms]) - left, bottom - min([atom.y for atom in atoms]))
    scale = min(_BOND_LENGTH / diagram.bond_length, 9999 / (extent or 1))

    counts = f"{len(atoms):3d}{len(bonds):3d}  0  0  0  0  0  0  0  0999 V2000"
    lines = ["", "  molxlate          2D", "", counts]
    aliases, properties = [], []
    r_groups = _r_group_numbers(diagram) if diagram.errors else {}
    for index, atom in enumerate(atoms):
        symbol, valence = atom.symbol, 0
        if atom.symbol == PLACEHOLDER:
            if number := r_groups.get(plain(atom.text)):
                symbol = "R#"
                properties.append(f"M  RGP  1 {_NUMBERS[index]} {number:3d}")
                # Its name goes in the atom's value, as Indigo refuses an R group with an alias.
                aliases.append(f"V  {_NUMBERS[index]} {portable(atom.text)}")
            else:
                aliases += [f"A  {_NUMBERS[index]}", portable(atom.text)]
        elif atom.symbol not in NONMETALS:
            valence = min(diagram.valence(index), _NO_BONDS - 1) or _NO_BONDS
        x, y = (atom.x - left) * scale, (bottom - atom.y) * scale
        lines.append(_ATOM_LINE % (x, y, symbol, valence))
        if atom.charge:
            properties.append(f"M  CHG  1 {_NUMBERS[index]} {atom.charge:3d}")
    lines += [_NUMBERS[each.begin] + _NUMBERS[each.end] + BOND_FIELDS[each.kind] for each in bonds]
    properties += [f"M  ISO  1 {_NUMBERS[at]} {mass:3d}" for at, mass in diagram.isotopes.items()]
    properties += [f"M  RAD  1 {_NUMBERS[at]}   2" for at in sorted(diagram.radicals)]  # a doublet
    return "\n".join([*lines, *aliases, *properties, "M  END", ""])


def _r_group_numbers(diagram: Diagram) -> dict[str, int]:
    """R3 is number 3. Others, such as R' and Ar, take the lowest numbers that are free."""
    texts = [atom.text for atom in diagram.atoms if atom.symbol == PLACEHOLDER]
    names = dict.fromkeys(plain(text) for text in texts if R_GROUP.fullmatch(text))
    numbered = {f"R{number}": number for number in range(1, _MOST_R_GROUPS + 1)}
    free = [number for name, number in numbered.items() if name not in names]
    others = [name for name in names if name not in numbered]
    return numbered | dict(zip(others, free, strict=False))


def portable(label: str) -> str:
    """A label in the characters that both molfiles and extended SMILES can hold."""
    ascii_text = plain(label).replace("≡", "#").replace("·", ".")
    return re.sub(r"[^A-Za-z0-9()\[\]=#'*.,+-]", "_", ascii_text)[:70] or "?"
