"""Lays out a molecule that is known only as text, so that it can be compared with another."""

from rdkit import Chem, rdBase
from rdkit.Chem import rdDepictor, rdFMCS

from molxlate.app.differences import with_amides
from molxlate.chem.stereo_groups import without_relative_stereo
from molxlate.results.display import from_molfile

_FEWEST_SHARED = 3  # atoms; fewer do not fix an orientation


def smiles_of(inchi: str) -> str:
    """Empty for an InChI that is not valid. This can crash its process."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromInchi(inchi)
        return Chem.MolToSmiles(with_amides(molecule)) if molecule else ""


def inchi_of(text: str) -> str:
    """The InChI of a molfile or a SMILES; empty if there is none."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromMolBlock(text) if "\n" in text else Chem.MolFromSmiles(text)
        if molecule and "\n" in text:
            molecule.RemoveAllConformers()  # with them, a crossed bond can flip the next one
        return Chem.MolToInchi(without_relative_stereo(molecule)) if molecule else ""


def laid_out(smiles: str, like: Chem.Mol | None) -> Chem.Mol | None:
    return from_molfile(molfile_like(smiles, like))


def molfile_like(smiles: str, like: Chem.Mol | None) -> str:
    """Its atoms lie where those of `like` do, as far as the two are alike. Empty if not valid."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
        if not molecule or not smiles:
            return ""
        for atom in molecule.GetAtoms():
            if atom.HasProp("atomLabel"):
                atom.SetProp("molFileAlias", atom.GetProp("atomLabel"))
        rdDepictor.Compute2DCoords(molecule)
        molfile = Chem.MolToMolBlock(molecule)
        pairs = _shared_atoms(like, molecule) if like else []
        # Pinning atoms would draw an E double bond as the other molecule's Z. Then only turn it.
        for turn_only in (False, True) if len(pairs) >= _FEWEST_SHARED else ():
            options, moved = rdDepictor.ConstrainedDepictionParams(), Chem.Mol(molecule)
            options.alignOnly = turn_only
            rdDepictor.GenerateDepictionMatching2DStructure(moved, like, pairs, -1, options)
            if inchi_of(attempt := Chem.MolToMolBlock(moved)) == inchi_of(molfile):
                return str(attempt)
    return str(molfile)


def _shared_atoms(one: Chem.Mol, other: Chem.Mol) -> list[tuple[int, int]]:
    """The largest common skeleton, whatever its elements and bond orders."""
    skeleton = rdFMCS.FindMCS(
        [one, other],
        atomCompare=rdFMCS.AtomCompare.CompareAnyHeavyAtom,
        bondCompare=rdFMCS.BondCompare.CompareAny,
        ringMatchesRingOnly=True,
        completeRingsOnly=True,
        timeout=1,
    ).queryMol
    if skeleton is None:
        return []
    ours = one.GetSubstructMatch(skeleton)
    symbols = [one.GetAtomWithIdx(index).GetSymbol() for index in ours]

    def same_elements(match: tuple[int, ...]) -> int:
        theirs = (other.GetAtomWithIdx(index).GetSymbol() for index in match)
        return sum(map(str.__eq__, symbols, theirs))

    matches = other.GetSubstructMatches(skeleton, uniquify=False, maxMatches=200)
    return list(zip(ours, max(matches, key=same_elements, default=()), strict=False))
