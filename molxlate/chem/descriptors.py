"""What chemists look a compound up by, and weigh it out with."""

from typing import NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors


class Descriptors(NamedTuple):
    inchikey: str = ""
    formula: str = ""
    weight: float | None = None  # g/mol


def describe(inchi: str, smiles: str) -> Descriptors:
    """Of one molecule, given both ways. All are empty if it has no InChI."""
    if not inchi:
        return Descriptors()
    with rdBase.BlockLogs():
        key, molecule = Chem.InchiToInchiKey(inchi), Chem.MolFromSmiles(smiles)
    if molecule is None:
        return Descriptors(key)
    formula = rdMolDescriptors.CalcMolFormula(molecule, separateIsotopes=True)
    # `Descriptors.MolWt` is this, in a module that takes far longer to import.
    return Descriptors(key, formula, round(rdMolDescriptors._CalcMolWt(molecule), 2))
