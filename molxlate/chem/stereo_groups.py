"""Racemates and relative stereo: centres whose drawn configuration is not the whole story."""

from collections.abc import Iterable

from rdkit import Chem

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.notes import GroupKind, StereoNote, read_stereo

StereoGroups = dict[StereoNote, list[int]]  # the centres of each, by their places in the diagram

_ABSOLUTE = StereoNote(GroupKind.ABSOLUTE, 0)
_TYPES = {
    GroupKind.ABSOLUTE: Chem.StereoGroupType.STEREO_ABSOLUTE,
    GroupKind.AND: Chem.StereoGroupType.STEREO_AND,
    GroupKind.OR: Chem.StereoGroupType.STEREO_OR,
}
_MEANINGS = {GroupKind.AND: "racemic", GroupKind.OR: "relative"}


def stereo_groups_of(diagram: Diagram, mol: Chem.Mol) -> StereoGroups:
    """The groups that a diagram's notes make of the centres of `mol`; none if all are absolute."""
    notes = [(said, note.atom) for note in diagram.notes if (said := read_stereo(note.text))]
    unspecified = Chem.ChiralType.CHI_UNSPECIFIED
    centres = [atom.GetIdx() for atom in mol.GetAtoms() if atom.GetChiralTag() != unspecified]
    marked: dict[int, StereoNote] = {}
    rest = _ABSOLUTE
    for said, atom in notes if centres else ():
        if atom is not None and said.number is not None:
            for centre in _centres_at(diagram, atom, centres, guess=said != _ABSOLUTE):
                marked[centre] = said if said != _ABSOLUTE else marked.get(centre, said)
        elif said != _ABSOLUTE and rest.kind != GroupKind.AND:  # rac-(1R*,2S*) is a racemate
            rest = said
    if rest.number is None:
        taken = [said.number or 0 for said in marked.values() if said.kind == rest.kind]
        rest = StereoNote(rest.kind, max(taken, default=0) + 1)

    groups: StereoGroups = {}
    for centre in centres:
        groups.setdefault(marked.get(centre, rest), []).append(centre)
    if all(said == _ABSOLUTE or _is_own_mirror_image(mol, own) for said, own in groups.items()):
        return {}
    meanings = " or ".join(sorted({_MEANINGS[said.kind] for said in groups if said != _ABSOLUTE}))
    text = f"stereocentres are marked as {meanings}, so the InChI leaves them undefined"
    diagram.warn("stereo-group", text)
    return groups


def with_stereo_groups(mol: Chem.Mol, groups: StereoGroups) -> Chem.Mol:
    grouped = Chem.RWMol(mol)
    made = [Chem.CreateStereoGroup(_TYPES[said.kind], grouped, own) for said, own in groups.items()]
    grouped.SetStereoGroups(made)
    return grouped.GetMol()


def without_relative_stereo(mol: Chem.Mol) -> Chem.Mol:
    """A copy for the InChI, which has no stereo groups and would name one enantiomer."""
    flat = Chem.Mol(mol)
    for group in flat.GetStereoGroups():
        if group.GetGroupType() != Chem.StereoGroupType.STEREO_ABSOLUTE:
            for atom in group.GetAtoms():
                flat.GetAtomWithIdx(atom.GetIdx()).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    return flat


def _centres_at(diagram: Diagram, source: int, centres: list[int], *, guess: bool) -> list[int]:
    """The centres at one of the sketch's atoms. A mark often lies closer to a neighbour."""
    own = [at for at, sources in enumerate(diagram.sources) if source in sources]
    if (found := [at for at in own if at in centres]) or not own or not guess:
        return found
    if diagram.atoms[own[0]].symbol == "C" and len(diagram.neighbours[own[0]]) >= 3:
        bonds = [diagram.bonds[at] for at in diagram.neighbours[own[0]].values()]
        if all(bond.kind.order == 1 for bond in bonds):
            return []  # it is a centre itself, and undefined already
    place = position(diagram.atoms[own[0]])
    nearest = min(centres, key=lambda at: abs(position(diagram.atoms[at]) - place))
    return [at for at in centres if diagram.sources[at] == diagram.sources[nearest]]


def _is_own_mirror_image(mol: Chem.Mol, centres: Iterable[int]) -> bool:
    """As a meso compound is, or a trans-1,4-cyclohexane: it has no enantiomer to mix with."""
    mirrored = Chem.Mol(mol)
    for centre in centres:
        mirrored.GetAtomWithIdx(centre).InvertChirality()
    one, other = (Chem.CanonSmiles(Chem.MolToSmiles(each)) for each in (mol, mirrored))
    return bool(one == other)
