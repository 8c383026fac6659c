"""Gives wedges to the stereocentres of Fischer, Haworth and chair drawings.

A wrong centre is far worse than an undefined one, so a drawing must plainly be one of these.
"""

from collections.abc import Mapping
from itertools import combinations

from rdkit import Chem

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.fischer import fischer_centres
from molxlate.chem.perspective import Vector, ring_centres
from molxlate.chem.sketch import Bond, BondKind

_OVERLAP = 0.2  # between the directions of two bonds: about 11°
_CLEAR = 0.3  # the least area that the other bonds must span for a wedge to be read one way


def mark_projections(diagram: Diagram, mol: Chem.Mol) -> bool:
    """Whether anything changed. `mol` is the diagram as it stands, atom for atom."""
    has_hydrogens = mol.GetNumHeavyAtoms() < len(diagram.atoms)
    centres = dict(fischer_centres(diagram)) if has_hydrogens else {}
    for ring in mol.GetRingInfo().AtomRings():
        if len(ring) in (5, 6) and (found := ring_centres(diagram, ring)):
            centres |= found
            for begin, end in zip(ring, (*ring[1:], ring[0]), strict=True):
                index = diagram.neighbours[begin][end]  # a thick edge only shows which is near
                diagram.bonds[index] = Bond(diagram.bonds[index].begin, diagram.bonds[index].end)
    for centre, directions in centres.items():
        _add_wedge(diagram, centre, directions)
    return bool(centres)


def _add_wedge(diagram: Diagram, centre: int, directions: Mapping[int, Vector]) -> None:
    """Marks one bond so that the flat drawing has the handedness of these directions in space."""
    origin = position(diagram.atoms[centre])
    arms = {other: (position(diagram.atoms[other]) - origin).conjugate() for other in directions}
    flat = {other: arm / (abs(arm) or 1) for other, arm in arms.items()}
    if any(abs(one - other) < _OVERLAP for one, other in combinations(flat.values(), 2)):
        return  # toolkits disagree on such a centre
    options = []
    for raised in directions:
        drawn = [(arm.real, arm.imag, float(other == raised)) for other, arm in flat.items()]
        volume, bond = _volume(drawn), diagram.neighbours[centre][raised]
        if diagram.bonds[bond].kind == BondKind.SINGLE and abs(volume) > _CLEAR:
            options.append((diagram.in_ring(centre, raised, 6), -abs(volume), raised, volume))
    if options:
        *_, raised, volume = min(options)
        is_up = volume * _volume(list(directions.values())) > 0
        kind = BondKind.WEDGE if is_up else BondKind.HASH
        diagram.bonds[diagram.neighbours[centre][raised]] = Bond(centre, raised, kind)


def _volume(corners: list[Vector]) -> float:
    """Six times a tetrahedron's signed volume. A missing corner is the origin."""
    *three, apex = (*corners, (0.0, 0.0, 0.0))[:4]
    (a, b, c), (d, e, f), (g, h, i) = (
        [value - base for value, base in zip(corner, apex, strict=True)] for corner in three
    )
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
