"""R-group decomposition: the values that make a Markush structure into a given compound.

RDKit matches the core and cuts off the groups. Its `RGroupDecomposition` would also choose among
the ways in which a symmetric core matches, but only the drawing can, so each way is given.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from rdkit import Chem, rdBase

from molxlate.chem.tokens import R_GROUP

# A group that is several variables at once, as a ring is for R1 and R2, has `[k*]` for the k-th.
Values: TypeAlias = dict[tuple[str, ...], str]

_MOST_MATCHES = 2000
_BONDS = {Chem.BondType.SINGLE: "-,:", Chem.BondType.DOUBLE: "=,:", Chem.BondType.TRIPLE: "#"}


class Decomposition(NamedTuple):
    values: Values
    atoms: dict[str, int]  # where each variable's group begins, as an atom of the compound
    misfit: float  # 0 if every bond is drawn the same way in both; 1 for each that is opposite


def decompositions(markush: str, compound: str) -> list[Decomposition]:
    """Of two molfiles: each distinct set of values, the one that is drawn most alike first."""
    with rdBase.BlockLogs():
        core, mol = Chem.MolFromMolBlock(markush), Chem.MolFromMolBlock(compound, removeHs=False)
        if not core or not mol or (names := _names(core)) is None:
            return []
        Chem.Kekulize(core, clearAromaticFlags=True)
        mol = Chem.AddHs(mol, addCoords=True)
        matches = mol.GetSubstructMatches(_query(core), uniquify=False, maxMatches=_MOST_MATCHES)
        found: dict[object, Decomposition] = {}
        tried = set()
        for misfit, match in sorted((_misfit(core, mol, match), match) for match in matches):
            if (roots := tuple(match[at] for at in names)) not in tried:
                tried.add(roots)
                if (values := _values(core, names, mol, match)) is not None:
                    way = Decomposition(
                        values, dict(zip(names.values(), roots, strict=True)), misfit
                    )
                    found.setdefault(frozenset(values.items()), way)
    return list(found.values())


def _names(core: Chem.Mol) -> dict[int, str] | None:
    """Of its variables, by their atoms. None if it has a `*` that is anything else."""
    names = {
        atom.GetIdx(): str(props.get("molFileValue") or props.get("molFileAlias"))
        for atom in core.GetAtoms()
        if not atom.GetAtomicNum()
        for props in [atom.GetPropsAsDict()]
    }
    return names if all(map(R_GROUP.fullmatch, names.values())) else None


def _query(core: Chem.Mol) -> Chem.Mol:
    """A variable in a ring may make it aromatic, so atoms go by how many neighbours they have."""
    query = Chem.RWMol()
    for atom in core.GetAtoms():
        smarts = f"[#{atom.GetAtomicNum()}X{atom.GetTotalDegree()}{atom.GetFormalCharge():+d}]"
        query.AddAtom(Chem.AtomFromSmarts(smarts if atom.GetAtomicNum() else "*"))
    for bond in core.GetBonds():
        index = query.AddBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) - 1
        query.ReplaceBond(index, Chem.BondFromSmarts(_BONDS.get(bond.GetBondType(), "~")))
    return query


def _misfit(core: Chem.Mol, mol: Chem.Mol, match: tuple[int, ...]) -> float:
    own, other = (each.GetConformer().GetPositions() @ (1, 1j, 0) for each in (core, mol))
    ends = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in core.GetBonds()]
    turns = [(own[a] - own[b]) * (other[match[a]] - other[match[b]]).conjugate() for a, b in ends]
    return float(sum(1 - turn.real / abs(turn) for turn in turns if turn) / 2)


def _values(
    core: Chem.Mol, names: dict[int, str], mol: Chem.Mol, match: tuple[int, ...]
) -> Values | None:
    """None unless all that the compound has beyond the core is some variable's."""
    fixed = {atom for at, atom in enumerate(match) if at not in names}
    around = (other for at in fixed for other in mol.GetAtomWithIdx(at).GetNeighbors())
    if any(other.GetIdx() not in match and other.GetSmarts() != "[H]" for other in around):
        return None
    roots = {match[at]: name for at, name in names.items()}
    if not all(_may_be(name, mol.GetAtomWithIdx(at)) for at, name in roots.items()):
        return None
    if not names:
        return {}
    values: Values = {}
    for atoms, group in _groups(core, names, mol, match):
        own = sorted(roots[at] for at in atoms if at in roots)
        if own and not fixed.isdisjoint(atoms):
            return None
        for port in group.GetAtoms():
            if root := not port.GetAtomicNum() and port.GetIsotope():
                port.SetIsotope(own.index(roots[root - 1]) + 1 if len(own) > 1 else 0)
        smiles = Chem.MolToSmiles(Chem.RemoveHs(group))
        if own and values.setdefault(tuple(own), smiles) != smiles:
            return None
    counts = Counter(name for own in values for name in own)
    return values if set(counts.values()) == {1} else None


def _may_be(name: str, root: Chem.Atom) -> bool:
    return root.GetIsAromatic() or not name.lower().startswith("ar")


def _groups(
    core: Chem.Mol, names: dict[int, str], mol: Chem.Mol, match: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Chem.Mol]]:
    """The pieces, with their atoms, once the variables' bonds are cut. A `*` is its atom plus 1."""
    mol, cuts = Chem.Mol(mol), []
    for bond in core.GetBonds():
        if (ends := {bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()}) & names.keys():
            cut = mol.GetBondBetweenAtoms(*(match[end] for end in ends))
            if cut.GetIsAromatic():
                cut.SetIsAromatic(False)
                cut.SetBondType(bond.GetBondType())
            cuts.append(cut.GetIdx())
    members: list[tuple[int, ...]] = []
    try:
        Chem.Kekulize(mol, clearAromaticFlags=True)
        pieces = Chem.FragmentOnBonds(mol, cuts, dummyLabels=[(0, 0)] * len(cuts))
        for at in range(mol.GetNumAtoms(), pieces.GetNumAtoms()):
            root = (port := pieces.GetAtomWithIdx(at)).GetNeighbors()[0].GetIdx()
            port.SetIsotope(root + 1 if root in {match[own] for own in names} else 0)
        groups = Chem.GetMolFrags(pieces, asMols=True, fragsMolAtomMapping=members)
    except Chem.MolSanitizeException:
        return
    yield from zip(members, groups, strict=True)
