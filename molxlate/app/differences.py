"""Where two molecules differ, and not where they are only drawn as different tautomers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from rdkit import Chem, rdBase
from rdkit.Chem import rdCIPLabeler
from rdkit.Chem.MolStandardize import rdMolStandardize

# For each radius from 0, a hash of all that lies within it of each heavy atom.
Environments: TypeAlias = Sequence[dict[int, int]]

_IMIDIC_ACID = Chem.MolFromSmarts("[OH,SH]-C=[NX2]")
_MOST_TAUTOMERS = 100
_LARGEST_RADIUS = 12  # bonds


def with_amides(molecule: Chem.Mol) -> Chem.Mol:
    """An InChI does not say where an amide's hydrogen is, and its parser puts it on the oxygen."""
    edited = Chem.RWMol(molecule)
    while match := edited.GetSubstructMatch(_IMIDIC_ACID):
        oxygen, carbon, nitrogen = match
        edited.GetBondBetweenAtoms(carbon, oxygen).SetBondType(Chem.BondType.DOUBLE)
        edited.GetBondBetweenAtoms(carbon, nitrogen).SetBondType(Chem.BondType.SINGLE)
        for atom, change in ((oxygen, -1), (nitrogen, 1)):
            moved = edited.GetAtomWithIdx(atom)
            moved.SetNumExplicitHs(moved.GetTotalNumHs() + change)
            moved.SetNoImplicit(True)
        edited.UpdatePropertyCache(strict=False)
    amide = Chem.MolFromSmiles(Chem.MolToSmiles(edited))
    return amide if amide and Chem.MolToInchi(amide) == Chem.MolToInchi(molecule) else molecule


def nearest_tautomer(smiles: str, like: Chem.Mol | None) -> str:
    """Of the tautomers with the same InChI, the one that is most like another molecule."""
    enumerator = rdMolStandardize.TautomerEnumerator()
    enumerator.SetMaxTautomers(_MOST_TAUTOMERS)
    enumerator.SetRemoveSp3Stereo(False)
    enumerator.SetRemoveBondStereo(False)
    wanted = [Counter(each.values()) for each in _environments(like, 2)] if like else []

    def likeness(tautomer: Chem.Mol) -> tuple[int, int]:
        own = (Counter(each.values()) for each in _environments(tautomer, 2))
        shared = sum((a & b).total() for a, b in zip(own, wanted, strict=False))
        return shared, enumerator.ScoreTautomer(tautomer)

    with rdBase.BlockLogs():
        if (molecule := Chem.MolFromSmiles(smiles)) is None:
            return smiles
        inchi = Chem.MolToInchi(molecule)
        ranked = sorted([molecule, *enumerator.Enumerate(molecule)], key=likeness, reverse=True)
        texts = map(Chem.MolToSmiles, ranked)
        same = (t for t in texts if (m := Chem.MolFromSmiles(t)) and Chem.MolToInchi(m) == inchi)
        return next(same, smiles)


def differing_atoms(one: Chem.Mol, other: Chem.Mol) -> tuple[list[int], list[int]]:
    """The atoms of each that have no match in the other, at the least radius at which any has none.

    So a wrong element marks one atom, and a group in the wrong place marks the ring's. Charges and
    stereo count only if all else agrees, for a change elsewhere can turn an R into an S.
    """
    both = [_environments(molecule, _LARGEST_RADIUS) for molecule in (one, other)]
    for radius, (ours, theirs) in enumerate(zip(*both, strict=True)):
        if Counter(ours.values()) != Counter(theirs.values()):
            return _unmatched(_placed(one, both[0][radius:]), _placed(other, both[1][radius:]))
    return _unmatched([_with_stereo(one, both[0][-1])], [_with_stereo(other, both[1][-1])])


def _environments(molecule: Chem.Mol, radius: int, *, bare: bool = False) -> Environments:
    """Hydrogens stand for the bonds' orders, which depend on how a ring is drawn.

    A `bare` skeleton has neither elements nor hydrogens.
    """
    atoms = {atom.GetIdx(): atom for atom in molecule.GetAtoms() if atom.GetAtomicNum() != 1}
    own, neighbours = {}, {}
    for index, atom in atoms.items():
        around = atom.GetNeighbors()
        neighbours[index] = [each.GetIdx() for each in around if each.GetIdx() in atoms]
        heavy_hydrogens = sum(each.GetIsotope() for each in around if each.GetAtomicNum() == 1)
        hydrogens = atom.GetTotalNumHs(includeNeighbors=True), heavy_hydrogens
        own[index] = 0 if bare else hash((atom.GetAtomicNum(), atom.GetIsotope(), hydrogens))
    found = [own]
    for _ in range(radius):
        last = found[-1]
        found.append({i: hash((last[i], *sorted(last[n] for n in neighbours[i]))) for i in atoms})
    return found


def _placed(molecule: Chem.Mol, environments: Environments) -> Environments:
    """The same and then stricter ones, so atoms at one place in the skeleton pair off first."""
    places = _environments(molecule, _LARGEST_RADIUS, bare=True)[-1]
    return [
        *environments,
        *({i: hash((each[i], places[i])) for i in each} for each in environments),
    ]


def _with_stereo(molecule: Chem.Mol, environments: dict[int, int]) -> dict[int, int]:
    with rdBase.BlockLogs():  # parsed anew, so that stereo is what the picture shows
        parsed = Chem.MolFromMolBlock(Chem.MolToMolBlock(molecule), removeHs=False) or molecule
    rdCIPLabeler.AssignCIPLabels(parsed)
    labelled = {}
    for index, environment in environments.items():
        atom = parsed.GetAtomWithIdx(index)
        codes = (p.GetProp("_CIPCode") for p in (atom, *atom.GetBonds()) if p.HasProp("_CIPCode"))
        labelled[index] = hash((environment, atom.GetFormalCharge(), *sorted(codes)))
    return labelled


def _unmatched(ours: Environments, theirs: Environments) -> tuple[list[int], list[int]]:
    """Atoms are paired off from the largest radius down, which leaves those nearest the change."""
    our_rest, their_rest = set(ours[0]), set(theirs[0])
    for our_hashes, their_hashes in zip(reversed(ours), reversed(theirs), strict=True):
        free = defaultdict[int, list[int]](list)
        for atom in their_rest:
            free[their_hashes[atom]].append(atom)
        for atom in list(our_rest):
            if matches := free[our_hashes[atom]]:
                our_rest.remove(atom)
                their_rest.remove(matches.pop())
    return sorted(our_rest), sorted(their_rest)
