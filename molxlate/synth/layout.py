"""Molecules to 2D coordinates and wedges, by Indigo or RDKit. A layout travels as a molfile."""

import cmath
from functools import cache
from random import Random

import numpy as np
from indigo import Indigo, IndigoException
from indigo.inchi import IndigoInchi
from rdkit import Chem, rdBase
from rdkit.Chem import rdCoordGen, rdDepictor

from molxlate.chem.sketch import Bond, BondKind
from molxlate.synth.figure import Figure, Node
from molxlate.synth.molecules import UndrawableError

# A molfile's bond type and stereo flag.
_KINDS = {
    (1, 0): BondKind.SINGLE,
    (1, 1): BondKind.WEDGE,
    (1, 4): BondKind.WAVY,
    (1, 6): BondKind.HASH,
    (2, 0): BondKind.DOUBLE,
    (2, 3): BondKind.CROSSED,
    (3, 0): BondKind.TRIPLE,
}


@cache
def _indigo() -> tuple[Indigo, IndigoInchi]:
    indigo = Indigo()
    indigo.setOption("timeout", 5000)  # milliseconds: some macrocycles would take minutes
    indigo.setOption("molfile-saving-mode", "2000")
    return indigo, IndigoInchi(indigo)


def indigo_layout(molecule: Chem.Mol, *, through_inchi: bool) -> str:
    """Going through the InChI gives the competition's tautomers and explicit hydrogens."""
    indigo, inchi = _indigo()
    try:
        if through_inchi:
            with rdBase.BlockLogs():
                loaded = inchi.loadMolecule(Chem.MolToInchi(molecule))
        else:
            loaded = indigo.loadMolecule(Chem.MolToSmiles(molecule, kekuleSmiles=True))
        loaded.layout()
        return str(loaded.molfile())
    except IndigoException as error:
        raise UndrawableError(f"Indigo cannot lay it out: {error}") from error


def rdkit_layout(molecule: Chem.Mol, rng: Random) -> str:
    """Sometimes with hydrogens drawn on the stereocentres."""
    centres = [index for index, _ in Chem.FindMolChiralCenters(molecule, includeCIP=False)]
    shown = centres if rng.random() < 0.25 else []
    molecule = Chem.AddHs(molecule, onlyOnAtoms=shown) if shown else Chem.Mol(molecule)
    rdDepictor.Compute2DCoords(molecule, useRingTemplates=True)
    if rng.random() < 0.8:
        rdDepictor.StraightenDepiction(molecule)
    return str(Chem.MolToMolBlock(molecule))


def coordgen_layout(molecule: Chem.Mol) -> str:
    """Slower than the others, but better at large rings and crowded branches."""
    molecule = Chem.Mol(molecule)
    rdCoordGen.AddCoords(molecule)
    return str(Chem.MolToMolBlock(molecule))


def turned(molfile: str, angle: float) -> str:
    """The same molfile, edited as text so that no toolkit chooses new wedges."""
    lines = molfile.split("\n")
    for row in range(4, 4 + int(lines[3][:3])):
        line = lines[row]
        point = complex(float(line[:10]), float(line[10:20])) * cmath.rect(1, angle)
        lines[row] = f"{point.real:10.4f}{point.imag:10.4f}{line[20:]}"
    return "\n".join(lines)


def load(molfile: str) -> Chem.Mol:
    """An RDKit molecule that keeps the molfile's atoms in order, hydrogens included."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromMolBlock(molfile, removeHs=False)
    if molecule is None or "V3000" in molfile:
        raise UndrawableError("its layout cannot be written as a plain molfile")
    return molecule


def to_figure(molfile: str) -> Figure:
    """What a renderer will draw for this molfile, scaled to a mean bond length of one."""
    molecule = load(molfile)
    count = molecule.GetNumAtoms()
    bonds = []
    for line in molfile.split("\n")[4 + count : 4 + count + molecule.GetNumBonds()]:
        begin, end, order, stereo = (int(line[column : column + 3]) for column in (0, 3, 6, 9))
        if (order, stereo) not in _KINDS:
            raise UndrawableError("it has a kind of bond that is not drawn")
        bonds.append(Bond(begin - 1, end - 1, _KINDS[order, stereo]))

    points = molecule.GetConformer().GetPositions() @ (1, -1j, 0)
    if bonds:
        points /= np.mean([abs(points[bond.begin] - points[bond.end]) for bond in bonds])
    atoms = [molecule.GetAtomWithIdx(index) for index in range(count)]
    nodes = [
        Node(atom.GetSymbol(), at, atom.GetFormalCharge(), atom.GetTotalNumHs(), atom.GetIsotope())
        for atom, at in zip(atoms, points.tolist(), strict=True)
    ]
    rings = list(molecule.GetRingInfo().AtomRings())
    aromatic = [ring for ring in rings if all(atoms[index].GetIsAromatic() for index in ring)]
    return Figure(nodes, bonds, rings, aromatic)
