"""Neutral ligands on a metal, such as NH3, PPh3 and CO.

A dative bond is written as a single bond from a positive donor to a negative metal, and a carbonyl
as M=C=O. V2000 and InChI have no dative bond, and these forms give the usual InChI.
"""

import re
from collections.abc import Mapping, Sequence

from rdkit import Chem

from molxlate.chem.diagram import PLACEHOLDER, Diagram
from molxlate.chem.elements import ATOMIC_NUMBERS, NONMETALS, valences
from molxlate.chem.groups import group_table, ports
from molxlate.chem.labels import Expansion, expand
from molxlate.chem.sketch import TEXT, Atom, Bond, BondKind
from molxlate.chem.tokens import CHARGE, TokenKind, split

DONORS = frozenset({"N", "P", "As", "Sb", "O", "S", "Se", "Te"})
_NOT_METALS = NONMETALS | {PLACEHOLDER}
_NAMED = {
    name: smiles
    for names, smiles in {
        "CO OC C0 0C": "[1*]C#[O+]",
        "py Py": "[1*][n+]1ccccc1",
        "THF thf": "[1*][O+]1CCCC1",
    }.items()
    for name in names.split()
}


def is_metal(atom: Atom) -> bool:
    """Whether an atom of a sketch is a metal, or a label with one, such as `PdCl2`."""
    if atom.symbol != TEXT:
        return atom.symbol in ATOMIC_NUMBERS and atom.symbol not in NONMETALS
    splits = split(atom.text, group_table(), rare_metals=not re.fullmatch("Y|R.", atom.text))
    tokens = splits[0] if splits else ()
    return any(each.kind is TokenKind.ELEMENT and each.value not in NONMETALS for each in tokens)


def expand_ligand(
    text: str, attachments: Sequence[tuple[int, int]], groups: Mapping[str, str] | None = None
) -> Expansion | None:
    """A label with one bond too many, which goes to a metal. It gives the metal an electron."""
    if text in _NAMED and [order for _, order in attachments] == [1]:
        return Expansion(_NAMED[text])
    expansion = None if CHARGE.search(text) else expand(text + "⁺", attachments, groups)
    if expansion is None or expansion.guessed_hydrogens:
        return None
    group = Chem.MolFromSmiles(expansion.smiles)
    hosts = [port.GetNeighbors()[0] for port in ports(group)]
    gives = any(host.GetSymbol() in DONORS and host.GetFormalCharge() == 1 for host in hosts)
    return expansion if gives else None


def settle_ligands(diagram: Diagram) -> None:
    """Gives charges to each neutral donor that has one bond too many, and to its metal."""
    metals = [at for at, atom in enumerate(diagram.atoms) if atom.symbol not in _NOT_METALS]
    for metal in metals:
        for donor, bond in diagram.neighbours[metal].items():
            if diagram.bonds[bond].kind.order != 1:
                continue
            if (oxygen := _carbonyl_oxygen(diagram, donor)) is not None:
                diagram.add_charge(metal, diagram.atoms[oxygen].charge)
                diagram.add_charge(oxygen, -diagram.atoms[oxygen].charge)
                for other, index in diagram.neighbours[donor].items():
                    diagram.bonds[index] = Bond(donor, other, BondKind.DOUBLE)
            elif _has_a_bond_too_many(diagram, donor):
                diagram.add_charge(donor, 1)
                diagram.add_charge(metal, -1)


def _carbonyl_oxygen(diagram: Diagram, atom: int) -> int | None:
    carbon, others = diagram.atoms[atom], diagram.neighbours[atom]
    for other, bond in others.items() if (carbon.symbol, carbon.charge) == ("C", 0) else ():
        if diagram.atoms[other].symbol == "O" and diagram.bonds[bond].kind == BondKind.TRIPLE:
            return other
    return None


def _has_a_bond_too_many(diagram: Diagram, index: int) -> bool:
    atom = diagram.atoms[index]
    if atom.symbol not in DONORS or atom.charge:
        return False
    # Round a circle, a pyridine's nitrogen has a double bond to come, and a pyrrole's has not.
    in_pyridine = any(
        diagram.bonds[bond].kind == BondKind.AROMATIC and not diagram.in_ring(index, other, 5)
        for other, bond in diagram.neighbours[index].items()
    )
    return diagram.valence(index) + in_pyridine == valences(atom.symbol)[0] + 1
