"""Adds the salt or solvate that a drawing's notes name to its diagram."""

from collections.abc import Mapping
from fractions import Fraction
from math import lcm

from rdkit import Chem

from molxlate.chem.depiction import depict
from molxlate.chem.diagram import Diagram, position
from molxlate.chem.mixtures import has_base
from molxlate.chem.salt_names import Salt, read_salts

# The most acidic first. A hydrogen that is drawn as an atom of its own stays.
_ACIDIC = [
    Chem.MolFromSmarts(f"[$({smarts});+0;!$(*[#1])]")
    for smarts in (
        "[OH]S=O",
        "[OH][C,P]=O",
        "[nH]1nnnc1),$([nH]1nncn1",
        "[NH](C=O)S(=O)=O),$([OH][C,c]=,:[C,c][C,c]=O",
        "[NH]S(=O)=O),$([NH](C=O)C=O),$([SH]",
        "[OH]c),$([nH]",
        "[F,Cl,Br,I;H1]),$([OH][N+]=O",
    )
]
_GAP = 1.5  # between the parts of a salt, in bond lengths


def add_salts(diagram: Diagram, mol: Chem.Mol, groups: Mapping[str, str] | None) -> bool:
    """Whether anything was added. `mol` is the diagram as it stands, atom for atom."""
    named = {salt.smiles: salt for note in diagram.notes for salt in read_salts(note.text, groups)}
    charge, sites = Chem.GetFormalCharge(mol), _acidic_atoms(mol) if named else []
    amounts = {
        salt.smiles: amount
        for salt in named.values()
        if (amount := _amount(salt, mol, charge, len(sites)))
    }
    if not amounts:
        return False
    copies = lcm(*(amount.denominator for amount in amounts.values()))
    points = dict(enumerate(map(position, diagram.atoms)))
    by_copy = [sites]
    for _ in range(copies - 1):
        shift = _free_edge(diagram) - min(point.real for point in points.values())
        copy = diagram.add_copy({atom: point + shift for atom, point in points.items()})
        by_copy.append([copy[site] for site in sites])

    added_sites = []
    middle = sum(point.imag for point in points.values()) / len(points)
    for smiles, amount in amounts.items():
        group, own = depict(smiles), _acidic_atoms(Chem.MolFromSmiles(smiles))
        places = group.fit({}, [], 1j * middle, diagram.bond_length)
        for _ in range(int(amount * copies)):
            added_sites.append([len(diagram.atoms) + site for site in own])
            shift = _free_edge(diagram) - min(place.real for place in places)
            diagram.add_group(group, [place + shift for place in places], ())

    # A drawn cation takes the acid as its anion, and a metal takes the place of a hydrogen.
    donors = [*_in_turn(added_sites), *_in_turn(by_copy)]
    has_cation = any(Chem.GetFormalCharge(Chem.MolFromSmiles(each)) > 0 for each in amounts)
    excess = max(sum(atom.charge for atom in diagram.atoms), 0)
    for site in (donors if has_cation else _in_turn(added_sites))[:excess]:
        diagram.add_charge(site, -1)
    return True


def _amount(salt: Salt, mol: Chem.Mol, charge: int, acidic: int) -> Fraction | None:
    """How much to add; None if the salt is drawn already, or the structure cannot form it."""
    partner = Chem.MolFromSmiles(salt.smiles)
    own = Chem.GetFormalCharge(partner)
    if _is_drawn(partner, mol, or_as_ester=salt.may_be_ester):
        return None
    if own < 0:
        return (salt.amount or Fraction(charge, -own)) if charge > 0 else None
    if own > 0:
        room = acidic - charge
        amount = salt.amount or Fraction(-charge if charge < 0 else min(own, room), own)
        return amount if 0 < amount * own <= room else None
    is_acid = partner.GetNumAtoms() > 1
    if salt.may_be_ester and is_acid and charge <= 0 and not has_base(mol):
        return None
    return salt.amount or Fraction(1)


def _is_drawn(partner: Chem.Mol, mol: Chem.Mol, *, or_as_ester: bool) -> bool:
    if partner.GetNumAtoms() == 1:
        symbol = partner.GetAtomWithIdx(0).GetSymbol()
        is_metal = symbol != "N" and Chem.GetFormalCharge(partner) > 0  # ONa is drawn with a bond
        same = [atom for atom in mol.GetAtoms() if atom.GetSymbol() == symbol]
        return any(is_metal or not _heavy_degree(atom) for atom in same)
    return any(
        all(
            _heavy_degree(mol.GetAtomWithIdx(index)) == atom.GetDegree()
            or (or_as_ester and atom.GetSymbol() == "O")
            for atom, index in zip(partner.GetAtoms(), match, strict=True)
        )
        for match in mol.GetSubstructMatches(partner)
    )


def _heavy_degree(atom: Chem.Atom) -> int:
    return sum(other.GetAtomicNum() != 1 for other in atom.GetNeighbors())


def _acidic_atoms(mol: Chem.Mol) -> list[int]:
    matches = (match for pattern in _ACIDIC for match in mol.GetSubstructMatches(pattern))
    return list(dict.fromkeys(atom for (atom,) in matches))


def _in_turn(sites: list[list[int]]) -> list[int]:
    """Each molecule's most acidic atom, then each one's next."""
    ranked = [(rank, atom) for own in sites for rank, atom in enumerate(own)]
    return [atom for _, atom in sorted(ranked)]


def _free_edge(diagram: Diagram) -> float:
    return max(atom.x for atom in diagram.atoms) + _GAP * diagram.bond_length
