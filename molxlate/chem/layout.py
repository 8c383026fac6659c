"""Lays out a molecule that has no drawn layout, such as a translator's answer, as a molfile."""

from collections.abc import Iterator

from rdkit import Chem, rdBase
from rdkit.Chem import rdDepictor

from molxlate.chem.interchange import unambiguous, with_crossed_bonds
from molxlate.chem.molfile import MOST_ATOMS

_SAMPLED_LAYOUTS = 3


def molfile_from_smiles(smiles: str, inchi: str) -> str:
    """A molfile that means what `inchi` does, or if that is empty, what the SMILES does.

    The SMILES gives the tautomer and the bonds to metals, which an InChI does not keep.
    """
    with rdBase.BlockLogs():
        if (mol := Chem.MolFromSmiles(smiles)) is None:
            return ""
        if _needs_v3000(mol):
            mol.SetIntProp("_MolFileChiralFlag", 1)
            return str(Chem.MolToV3KMolBlock(mol))
        attempts = []
        for laid_out in _layouts(mol):
            molfile = unambiguous(Chem.MolToMolBlock(laid_out), laid_out)
            if not inchi or Chem.MolBlockToInchi(molfile) == inchi:
                return molfile
            attempts.append(with_crossed_bonds(molfile, inchi))
            if Chem.MolBlockToInchi(attempts[-1]) == inchi:
                return attempts[-1]
        return attempts[0]


def _needs_v3000(mol: Chem.Mol) -> bool:
    is_large = max(mol.GetNumAtoms(), mol.GetNumBonds()) > MOST_ATOMS
    return is_large or any(bond.GetBondType() == Chem.BondType.DATIVE for bond in mol.GetBonds())


def _layouts(mol: Chem.Mol) -> Iterator[Chem.Mol]:
    """The usual layout first. In a cage or a bridged macrocycle, it can show another isomer."""
    rdDepictor.Compute2DCoords(mol)
    yield mol
    from rdkit.Chem import rdCoordGen  # not at the top: few molecules get this far

    rdCoordGen.AddCoords(mol)
    yield mol
    for seed in range(1, _SAMPLED_LAYOUTS + 1):
        rdDepictor.Compute2DCoords(
            mol, nFlipsPerSample=3, nSample=20, sampleSeed=seed, permuteDeg4Nodes=True
        )
        yield mol
