"""A reaction's SMILES and its RXN file, from those of its molecules, and whether it is likely."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions, rdFingerprintGenerator

_FINGERPRINTS = rdFingerprintGenerator.GetMorganGenerator(radius=1)
_ALIKE = 0.3


class Species(Protocol):
    """Both are empty for one that could not be read, which is then written as a `*`."""

    @property
    def smiles(self) -> str: ...
    @property
    def molfile(self) -> str: ...


def reaction_smiles(reactants: Sequence[Species], products: Sequence[Species]) -> str:
    """Extended, if it has variables or stereo groups."""

    def parts(species: Species) -> Iterable[Chem.Mol]:
        # RDKit would put a salt in brackets, which other toolkits refuse.
        mol = Chem.MolFromSmiles(species.smiles or "*") or Chem.MolFromSmiles("*")
        return list(Chem.GetMolFrags(mol, asMols=True, sanitizeFrags=False))

    smiles = str(rdChemReactions.ReactionToCXSmiles(_reaction(reactants, products, parts)))
    return smiles.replace("&#39;", "'")  # Indigo takes the semicolon for the end of R'


def rxnfile(reactants: Sequence[Species], products: Sequence[Species]) -> str:
    """Each molecule is laid out as it was drawn. It is V3000 only if one of them is."""

    def molfile(species: Species) -> str:
        return species.molfile or str(Chem.MolToMolBlock(Chem.MolFromSmiles("*")))

    molfiles = [molfile(species) for species in (*reactants, *products)]
    if not any("V3000" in own for own in molfiles):  # RDKit would drop the names of R groups
        header = f"$RXN\n\n      molxlate\n\n{len(reactants):3d}{len(products):3d}\n"
        return "$MOL\n".join([header, *molfiles])
    reaction = _reaction(reactants, products, lambda own: [Chem.MolFromMolBlock(molfile(own))])
    return str(rdChemReactions.ReactionToRxnBlock(reaction, forceV3000=True))


def are_alike(reactants: Sequence[Species], products: Sequence[Species]) -> bool:
    """Whether a fair part of the smaller side is in the other. So is a side that was not read."""

    def surroundings(side: Sequence[Species]) -> set[int]:
        with rdBase.BlockLogs():
            mols = [Chem.MolFromSmiles(species.smiles) for species in side]
        counts = (_FINGERPRINTS.GetSparseCountFingerprint(mol) for mol in mols if mol)
        return {bit for own in counts for bit in own.GetNonzeroElements()}

    before, after = surroundings(reactants), surroundings(products)
    return len(before & after) >= _ALIKE * min(len(before), len(after))


def _reaction(
    reactants: Sequence[Species],
    products: Sequence[Species],
    read: Callable[[Species], Iterable[Chem.Mol]],
) -> rdChemReactions.ChemicalReaction:
    reaction = rdChemReactions.ChemicalReaction()
    sides = (reactants, reaction.AddReactantTemplate), (products, reaction.AddProductTemplate)
    with rdBase.BlockLogs():
        for side, add in sides:
            for mol in (mol for species in side for mol in read(species)):
                add(mol)
    return reaction
