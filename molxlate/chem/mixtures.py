"""Tells a salt or a solvate, which is one compound, from several structures on one page."""

from functools import lru_cache

from rdkit import Chem

_LARGEST_SOLVENT = 5  # heavy atoms, as in DMF and THF
_ACID = Chem.MolFromSmarts("[OH][$([C,S,P]=O),$(c1c([N+](=O)[O-])cccc1)]")
_BASE = Chem.MolFromSmarts("[$([NX3;!$(N[C,S,P]=O);!+]),$([nX2]),$([NX2]=C)]")


@lru_cache(maxsize=64)
def count_structures(smiles: str) -> int:
    """How many compounds a SMILES holds. Ions, solvents and a base's acid do not count."""
    if "." not in smiles.split()[0]:
        return 1
    parts = [
        part
        for part in Chem.GetMolFrags(Chem.MolFromSmiles(smiles), asMols=True)
        if part.GetNumHeavyAtoms() > _LARGEST_SOLVENT and not Chem.GetFormalCharge(part)
    ]
    distinct = list({Chem.MolToSmiles(part): part for part in parts}.values())
    if len(distinct) == 2:
        for acid, base in (distinct, distinct[::-1]):
            if acid.HasSubstructMatch(_ACID) and base.HasSubstructMatch(_BASE):
                return 1
    return max(1, len(parts))
