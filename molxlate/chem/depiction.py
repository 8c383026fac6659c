"""Coordinates for the atoms of a group, which a label names but does not draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rdkit import Chem

from molxlate.chem.elements import NONMETALS
from molxlate.chem.groups import ports
from molxlate.chem.sketch import BondKind

_RDKIT_BOND_LENGTH = 1.5
_KINDS = {Chem.BondType.DOUBLE: BondKind.DOUBLE, Chem.BondType.TRIPLE: BondKind.TRIPLE}
_WEDGES = {Chem.BondDir.BEGINWEDGE: BondKind.WEDGE, Chem.BondDir.BEGINDASH: BondKind.HASH}


class GroupAtom(NamedTuple):
    """An atom of a group. Its point is in bond lengths, with y pointing down."""

    symbol: str
    charge: int
    isotope: int
    hydrogens: int
    is_radical: bool
    point: complex


@dataclass(frozen=True, slots=True)
class Depiction:
    """A group laid out on its own."""

    atoms: tuple[GroupAtom, ...]
    bonds: tuple[tuple[int, int, BondKind], ...]
    hosts: tuple[int, ...]  # for each port, the atom that it is on
    ports: tuple[complex, ...]  # and where its bond ends

    def fit(
        self, pins: Mapping[int, complex], towards: Sequence[complex], centre: complex, size: float
    ) -> list[complex]:
        """The atoms' places in a drawing whose bonds are `size` long.

        Hosts go to their `pins`, with the ports facing `towards`; a group without ports goes to
        `centre`. The group is never mirrored, as that would invert its wedges.
        """
        points = [atom.point for atom in self.atoms]
        if not pins:
            middle = sum(points) / len(points)
            return [centre + size * (point - middle) for point in points]
        first, last = self.hosts[0], self.hosts[-1]
        if pins[first] != pins[last]:
            turn = (pins[last] - pins[first]) / (points[last] - points[first] or 1)
        else:
            turn = size * _heading(pins[first], towards) / _heading(points[first], self.ports)
        return [
            pins.get(index, pins[first] + turn * (point - points[first]))
            for index, point in enumerate(points)
        ]


def _heading(origin: complex, targets: Sequence[complex]) -> complex:
    """The mean direction of some targets; across them if they cancel out."""
    directions = [
        (target - origin) / abs(target - origin) for target in targets if target != origin
    ]
    total = sum(directions, 0j)
    if abs(total) < 0.1:
        return 1j * directions[0] if directions else 1
    return total / abs(total)


@lru_cache(maxsize=1024)
def depict(smiles: str) -> Depiction:
    """Lays out a group, showing the stereo that its SMILES has and no more."""
    from rdkit.Chem import rdDepictor  # not at the top: most drawings have no label

    mol = Chem.MolFromSmiles(smiles)
    metals = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetSymbol() not in NONMETALS]
    if metals:  # they get no implicit hydrogens later
        mol = Chem.AddHs(mol, onlyOnAtoms=metals)
    undefined = {
        element.centeredOn
        for element in Chem.FindPotentialStereo(mol)
        if element.type == Chem.StereoType.Bond_Double
        and element.specified != Chem.StereoSpecified.Specified
    }
    Chem.Kekulize(mol, clearAromaticFlags=True)
    rdDepictor.Compute2DCoords(mol)
    wedges = _wedges(mol)

    points = [complex(x, -y) / _RDKIT_BOND_LENGTH for x, y, _ in mol.GetConformer().GetPositions()]
    real = [atom for atom in mol.GetAtoms() if atom.GetAtomicNum()]
    places = {atom.GetIdx(): place for place, atom in enumerate(real)}
    bonds = []
    for bond in mol.GetBonds():
        kind = _KINDS.get(bond.GetBondType(), BondKind.SINGLE)
        kind = BondKind.CROSSED if bond.GetIdx() in undefined else kind
        as_it_is = (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), kind)
        begin, end, kind = wedges.get(bond.GetIdx(), as_it_is)
        if begin in places and end in places:
            bonds.append((places[begin], places[end], kind))
    return Depiction(
        atoms=tuple(_describe(atom, points[atom.GetIdx()]) for atom in real),
        bonds=tuple(bonds),
        hosts=tuple(places[port.GetNeighbors()[0].GetIdx()] for port in ports(mol)),
        ports=tuple(points[port.GetIdx()] for port in ports(mol)),
    )


def _describe(atom: Chem.Atom, point: complex) -> GroupAtom:
    symbol, charge = atom.GetSymbol(), atom.GetFormalCharge()
    is_radical = symbol in NONMETALS and atom.GetNumRadicalElectrons() == 1
    return GroupAtom(symbol, charge, atom.GetIsotope(), atom.GetTotalNumHs(), is_radical, point)


def _wedges(mol: Chem.Mol) -> dict[int, tuple[int, int, BondKind]]:
    """A wedge for each stereocentre, by bond. None is on a port, whose bond the drawing owns."""
    wedges: dict[int, tuple[int, int, BondKind]] = {}
    for atom in mol.GetAtoms():
        if atom.GetChiralTag() == Chem.ChiralType.CHI_UNSPECIFIED:
            continue
        free = [
            bond
            for bond in atom.GetBonds()
            if bond.GetBondType() == Chem.BondType.SINGLE
            and bond.GetIdx() not in wedges
            and bond.GetOtherAtom(atom).GetAtomicNum()
        ]
        if free:
            bond, centre = min(free, key=Chem.Bond.IsInRing), atom.GetIdx()
            Chem.WedgeBond(bond, centre, mol.GetConformer())
            kind = _WEDGES.get(bond.GetBondDir(), BondKind.SINGLE)
            wedges[bond.GetIdx()] = (centre, bond.GetOtherAtomIdx(centre), kind)
    return wedges
