"""Fixes a bond that points into a ring, once its substituent's position is given, as in `4-Cl`."""

import re
from collections.abc import Collection, Mapping

from rdkit import Chem

from molxlate.chem.aryls import place_groups
from molxlate.chem.diagram import InvalidMolecule, position
from molxlate.chem.elements import ATOMIC_NUMBERS
from molxlate.chem.groups import group_table
from molxlate.chem.sketch import ANYWHERE, TEXT, Atom, Bond, Sketch

# The rings whose numbering is the same for all authors. Bonds are of any order.
_NUMBERED = [
    Chem.MolFromSmarts(smarts)
    for smarts in (
        "*~[#6]1~[#6D2:2]~[#6D2:3]~[#6D2:4]~[#6D2:5]~[#6D2:6]~1",  # phenyl
        "[#7,#8,#16]1~[#6]~*~[#6]2~[#6D2:4]~[#6D2:5]~[#6D2:6]~[#6D2:7]~[#6]~1~2",  # as indole
        "[#7,#8,#16]1~[#6]~*~*~[#6]2~[#6D2:5]~[#6D2:6]~[#6D2:7]~[#6D2:8]~[#6]~1~2",  # as quinoline
    )
]
_UNKNOWN = "the position of {} on the ring is not known"


def with_positions(
    sketch: Sketch, labels: Collection[int], groups: Mapping[str, str]
) -> tuple[Sketch, dict[str, str]]:
    """Each of these labels that points into a ring is moved to its positions, or dropped if H.

    Also gives the groups, with those that were moved. Raises `InvalidMolecule` if one cannot be.
    """
    atoms, bonds, groups, dropped = list(sketch.atoms), list(sketch.bonds), dict(groups), set()
    for bond in sketch.bonds:
        for end, label in (bond.begin, bond.end), (bond.end, bond.begin):
            if atoms[end].symbol != ANYWHERE or label not in labels:
                continue
            bonds.remove(bond)
            dropped |= {end, label}
            for host, away, group in _placed(sketch, atoms[end], atoms[label].text, groups):
                name = f"§{len(atoms)}§"
                groups[name] = group.replace("[1*]", "*")
                bonds.append(Bond(host, len(atoms)))
                atoms.append(Atom(TEXT, away.real, away.imag, text=name))
    if any({bond.begin, bond.end} & dropped for bond in bonds):
        raise InvalidMolecule(_UNKNOWN.format("a chain"))
    return Sketch(atoms, bonds, sketch.notes).without(dropped), groups


def _placed(
    sketch: Sketch, end: Atom, text: str, groups: Mapping[str, str]
) -> list[tuple[int, complex, str]]:
    """For each substituent: the ring's atom, a point outside the ring, and the group."""
    if text == "H":
        return []
    listed = re.sub(r"(?<=[A-Za-z)])(\d?),(?=[2-8]-)", r"\1-", text)  # 2-Cl,4-F
    placed = place_groups(listed, group_table(groups), is_before=False)
    ring, middle = _numbered_ring(sketch, position(end))
    if not placed or not placed.keys() <= ring.keys():
        raise InvalidMolecule(_UNKNOWN.format(text))
    return [
        (ring[place], 2 * position(sketch.atoms[ring[place]]) - middle, group)
        for place, group in placed.items()
    ]


def _numbered_ring(sketch: Sketch, point: complex) -> tuple[dict[int, int], complex]:
    """The free atoms, by their numbers, of the ring round a point; and the ring's middle."""
    skeleton = skeleton_of(sketch)
    ring, middle = ring_round(sketch, skeleton, point)
    for pattern in _NUMBERED:
        numbers = [atom.GetAtomMapNum() for atom in pattern.GetAtoms()]
        ways = {}
        for match in skeleton.GetSubstructMatches(pattern, uniquify=False):
            way = {number: at for number, at in zip(numbers, match, strict=True) if number}
            if set(ring).issuperset(way.values()):
                ways[match[0]] = way
        if len(ways) == 1:  # a benzimidazole may be counted from either nitrogen
            return ways.popitem()[1], middle
    return {}, point


def skeleton_of(sketch: Sketch) -> Chem.Mol:
    """Its atoms in their order, joined by single bonds."""
    skeleton = Chem.RWMol()
    for atom in sketch.atoms:
        symbol = atom.text[:1] if atom.symbol == TEXT else atom.symbol  # the N of NH
        skeleton.AddAtom(Chem.Atom(ATOMIC_NUMBERS.get(symbol, 0)))
    for begin, end in {tuple(sorted((bond.begin, bond.end))) for bond in sketch.bonds}:
        skeleton.AddBond(begin, end, Chem.BondType.SINGLE)
    return skeleton


def ring_round(sketch: Sketch, skeleton: Chem.Mol, point: complex) -> tuple[list[int], complex]:
    """The atoms in turn of the ring that is nearest to a point, and its middle."""
    rings = [
        (list(ring), sum(position(sketch.atoms[at]) for at in ring) / len(ring))
        for ring in Chem.GetSymmSSSR(skeleton)
    ]
    return min(rings, key=lambda ring: abs(ring[1] - point), default=([], point))
