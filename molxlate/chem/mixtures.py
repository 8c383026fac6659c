"""Tells a salt or a solvate, which is one compound, from several structures on one page."""

from functools import lru_cache

from rdkit import Chem, rdBase

_LARGEST_SOLVENT = 5  # heavy atoms, as in DMF and THF
_CARBON = Chem.MolFromSmarts("[#6]")
_ACID = Chem.MolFromSmarts("[OH][$([C,S,P]=O),$(c1c([N+](=O)[O-])cccc1)]")
_BASE = Chem.MolFromSmarts("[$([NX3;!$(N[C,S,P]=O);!+]),$([nX2]),$([NX2]=C)]")


@lru_cache(maxsize=64)
def count_structures(smiles: str) -> int:
    """How many compounds a SMILES holds. Ions, solvents and a base's acid do not count."""
    parts = _neutral_parts(smiles)
    large = [part for part in parts if part.GetNumHeavyAtoms() > _LARGEST_SOLVENT]
    distinct = list({Chem.MolToSmiles(part): part for part in large}.values())
    if len(distinct) == 2:
        for acid, base in (distinct, distinct[::-1]):
            if acid.HasSubstructMatch(_ACID) and base.HasSubstructMatch(_BASE):
                return 1
    return max(1, len(large or parts))


def has_neutral_companion(smiles: str) -> bool:
    """Whether only chemistry, and no charge, suggests that two molecules belong together."""
    return len(_neutral_parts(smiles)) > 1


def _neutral_parts(smiles: str) -> list[Chem.Mol]:
    """The uncharged organic molecules of a mixture."""
    if "." not in smiles.split()[0]:
        return []
    with rdBase.BlockLogs():  # it remarks on every lone hydrogen
        mixture = Chem.MolFromSmiles(smiles)
    return [
        part
        for part in Chem.GetMolFrags(mixture, asMols=True)
        if part.HasSubstructMatch(_CARBON) and not Chem.GetFormalCharge(part)
    ]
