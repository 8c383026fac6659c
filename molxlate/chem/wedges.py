"""Chooses wedges that every toolkit reads as the stereo that RDKit perceived.

RDKit makes the best of contradictory, stray or nearly flat marks. Indigo refuses the molfile, and
Open Babel may find another isomer in it. Marks that are already clear stay as they were drawn.
"""

from cmath import phase, rect
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import copysign, pi, radians, sin

from rdkit import Chem

from molxlate.chem.sketch import Bond, BondKind
from molxlate.chem.stereo import WEDGES

_SENSES = {Chem.ChiralType.CHI_TETRAHEDRAL_CCW: 1, Chem.ChiralType.CHI_TETRAHEDRAL_CW: -1}
# The toolkits part ways when two bonds come within about 7° of one line.
_MARGIN = radians(10)
_CLEAR = sin(_MARGIN)
_OVERLAP, _APART = radians(5), radians(11)  # Indigo refuses bonds within about 4.4° of each other
# Element, neighbours and valence of the stereocentres that Indigo accepts besides C, Si and N.
_USUAL = {
    ("B", 4, 4),
    ("P", 3, 3),
    ("P", 4, 4),
    ("P", 4, 5),
    ("S", 3, 3),
    ("S", 3, 4),
    ("S", 4, 5),
    ("S", 4, 6),
}


def spread_out(mol: Chem.Mol, points: Sequence[complex], centres: Iterable[int]) -> list[complex]:
    """The atoms' places, a few of them moved so that no two bonds of a stereocentre overlap."""
    places = list(points)
    atoms = [mol.GetAtomWithIdx(index) for index in centres]
    for atom in [atom for atom in atoms if atom.GetChiralTag() in _SENSES] * 2:  # moves interact
        origin = places[atom.GetIdx()]
        ends = sorted((each.GetDegree(), each.GetIdx()) for each in atom.GetNeighbors())
        for (_, moving), (_, fixed) in combinations(ends, 2):
            arm, other = places[moving] - origin, places[fixed] - origin
            if abs(angle := phase(arm * other.conjugate())) < _OVERLAP:
                places[moving] = origin + rect(abs(arm), phase(other) + copysign(_APART, angle))
    return places


def clear_marks(
    mol: Chem.Mol, points: Sequence[complex], marks: dict[int, Bond]
) -> dict[int, Bond]:
    """The wedges and wavy bonds to write in place of `marks`, both by the index of their bond."""
    starts: dict[int, dict[int, Bond]] = {}
    for index, mark in marks.items():
        starts.setdefault(mark.begin, {})[index] = mark

    kept: dict[int, Bond] = {}
    unclear: dict[int, _Centre] = {}
    for start, own in starts.items():
        atom = mol.GetAtomWithIdx(start)
        if atom.GetChiralTag() in _SENSES:
            if _is_unusual(atom) and _is_lost_in_inchi(atom):
                continue
            if (centre := _Centre(atom, points)).is_shown_by(own):
                kept |= own
            else:
                unclear[start] = centre
        elif _may_be_wavy(atom, points):
            kept |= {index: mark for index, mark in own.items() if mark.kind == BondKind.WAVY}
    for centre in unclear.values():
        _add_wedge(centre, kept, marks, points, set())
    return kept


def _is_unusual(atom: Chem.Atom) -> bool:
    if (symbol := atom.GetSymbol()) in ("C", "Si", "N"):
        return False
    return bool(atom.GetTotalNumHs()) or (
        (symbol, atom.GetDegree(), atom.GetTotalValence()) not in _USUAL
    )


def _is_lost_in_inchi(atom: Chem.Atom) -> bool:
    """Whether the InChI is the same without this centre's configuration."""
    flat = Chem.Mol(mol := atom.GetOwningMol())
    flat.GetAtomWithIdx(atom.GetIdx()).SetChiralTag(Chem.ChiralType.CHI_UNSPECIFIED)
    return bool(Chem.MolToInchi(flat) == Chem.MolToInchi(mol) != "")


def _may_be_wavy(atom: Chem.Atom, points: Sequence[complex]) -> bool:
    """Whether Indigo accepts a wavy bond here. If not, a plain or crossed one says the same."""
    if atom.GetAtomicNum() != 6 or atom.GetTotalDegree() != 4:
        return False
    hydrogens = atom.GetTotalNumHs(includeNeighbors=True)
    # Where two rings are joined, it takes any mark for that of a single atropisomer.
    joins_rings = atom.IsInRing() and any(
        not bond.IsInRing() and bond.GetOtherAtom(atom).IsInRing() for bond in atom.GetBonds()
    )
    return hydrogens < 2 and not joins_rings and min(_Centre(atom, points).gaps()) > _OVERLAP


class _Centre:
    """A stereocentre, and the directions of its bonds in RDKit's order."""

    def __init__(self, atom: Chem.Atom, points: Sequence[complex]) -> None:
        self.atom, self.index = atom, atom.GetIdx()
        self.bonds = {bond.GetIdx(): bond.GetOtherAtomIdx(self.index) for bond in atom.GetBonds()}
        self.arms = {at: points[end] - points[self.index] for at, end in self.bonds.items()}

    def wedge(self, bond: int) -> Bond:
        """The mark that gives this centre its configuration, were it the only one."""
        parity = (-1) ** list(self.bonds).index(bond)
        is_up = parity * _area(self._directions(bond)) * _SENSES[self.atom.GetChiralTag()] > 0
        return Bond(self.index, self.bonds[bond], BondKind.WEDGE if is_up else BondKind.HASH)

    def clarity(self, bond: int) -> float:
        """How plainly the other bonds turn one way, as a wedge on this one needs."""
        return min(abs(_area(self._directions(bond))), _CLEAR)

    def is_shown_by(self, marks: dict[int, Bond]) -> bool:
        """Whether a centre's marks agree with it. Only a pair in an open drawing adds up."""
        if any(self.clarity(at) < _CLEAR or mark != self.wedge(at) for at, mark in marks.items()):
            return False
        gaps = self.gaps()
        is_open = min(gaps) > _MARGIN and max(gaps) < pi - _MARGIN
        return len(marks) == 1 or (len(marks) == 2 and is_open)

    def gaps(self) -> list[float]:
        return _gaps(list(self.arms.values()))

    def _directions(self, bond: int) -> list[complex]:
        return [arm / (abs(arm) or 1) for at, arm in self.arms.items() if at != bond]


def _add_wedge(
    centre: _Centre,
    kept: dict[int, Bond],
    drawn: dict[int, Bond],
    points: Sequence[complex],
    tried: set[int],
) -> bool:
    """Gives a centre one wedge. In a cage, a neighbour may have to move its own to make room."""

    def cost(bond: Chem.Bond) -> tuple[float, ...]:
        at, other = bond.GetIdx(), bond.GetOtherAtom(centre.atom)
        was_drawn = at in drawn and drawn[at].begin == centre.index
        is_shared = other.GetChiralTag() in _SENSES
        return -centre.clarity(at), at in kept, not was_drawn, is_shared, bond.IsInRing()

    for bond in sorted(centre.atom.GetBonds(), key=cost):
        if bond.GetBondType() != Chem.BondType.SINGLE or (at := bond.GetIdx()) in tried:
            continue
        tried.add(at)
        if at in kept and kept[at].kind in WEDGES:
            other = _Centre(bond.GetOtherAtom(centre.atom), points)
            is_spare = sum(mark.begin == other.index for mark in kept.values()) > 1
            if not is_spare and not _add_wedge(other, kept, drawn, points, tried):
                continue
        kept[at] = centre.wedge(at)
        return True
    return False


def _area(corners: Sequence[complex]) -> float:
    """Twice a triangle's area, positive if anticlockwise. A missing corner is the origin."""
    one, two, three = (*corners, 0j)[:3]
    return ((one - three).conjugate() * (two - three)).imag


def _gaps(arms: Sequence[complex]) -> list[float]:
    """The angles between neighbouring bonds, all the way round."""
    angles = sorted(map(phase, arms))
    return [b - a for a, b in zip(angles, [*angles[1:], angles[0] + 2 * pi], strict=True)]
