"""Reads rings that are drawn from the side and a little above: Haworth projections and chairs.

The lower edge is the near one. Seen from above, the ring then winds as it does on the page, and a
centre's configuration follows from whether its substituent is above or below the ring.
"""

from cmath import phase
from collections.abc import Callable, Sequence
from functools import partial
from math import radians

from molxlate.chem.diagram import Diagram, position
from molxlate.chem.sketch import BondKind
from molxlate.chem.stereo import MARKS

Vector = tuple[float, float, float]  # to the right, up, and towards the viewer
# For a place in the ring and a bond's direction: 1 above the ring, -1 below, 0 if it is not plain.
_Face = Callable[[int, complex], int]

_EDGES = (BondKind.SINGLE, BondKind.BOLD, BondKind.WEDGE)
_UP = -1j
_UPRIGHT, _AXIAL, _EQUATORIAL, _TILT = map(radians, (12, 20, 35, 32))
_FLATTENED = 0.72  # height to width: a regular hexagon has 0.87, and a pentagon 0.95
_PUCKERED = 0.8  # in bond lengths: a template's chair has 1.5, and a flat ring none
_LOPSIDED = 0.35  # how much a chair's opposite sides may differ, in bond lengths


def ring_centres(diagram: Diagram, ring: Sequence[int]) -> dict[int, dict[int, Vector]]:
    """The centres that a ring shows, each with the direction in space of its neighbours."""
    kinds = []
    for place, atom in enumerate(ring):
        bond = diagram.neighbours[atom].get(ring[place - 1], diagram.drawn)
        if bond >= diagram.drawn or diagram.bonds[bond].kind not in _EDGES:
            return {}
        kinds.append(diagram.bonds[bond].kind)
    points = [position(diagram.atoms[atom]) for atom in ring]
    edges = [point - points[place - 1] for place, point in enumerate(points)]
    turns = [(edge * edges[place - 1].conjugate()).imag for place, edge in enumerate(edges)]
    is_convex = min(turns) > 0 or max(turns) < 0
    arms = [
        {
            at: position(diagram.atoms[at]) - point
            for at in diagram.neighbours[atom]
            if at not in ring
        }
        for atom, point in zip(ring, points, strict=True)
    ]
    face = _haworth(points, kinds, arms) if is_convex else _chair(points, edges)
    if (
        face is None
        or _has_marked_substituents(diagram, ring)
        or not _is_thick_below(points, kinds)
    ):
        return {}
    fused = [
        arm
        for atom, own in zip(ring, arms, strict=True)
        for other, arm in own.items()
        if diagram.in_ring(atom, other, 8)
    ]
    # In a cage, either edge may be the near one. A Haworth ring may hold an acetonide, though.
    if fused and not (is_convex and BondKind.BOLD in kinds and all(face(0, arm) for arm in fused)):
        return {}

    area = sum((point * points[place - 1].conjugate()).imag for place, point in enumerate(points))
    centres = {}
    for place, (atom, own) in enumerate(zip(ring, arms, strict=True)):
        bonds = [diagram.neighbours[atom][other] for other in own]
        is_plain = all(diagram.bonds[at].kind == BondKind.SINGLE for at in bonds)
        if diagram.atoms[atom].symbol != "C" or not own or not is_plain:
            continue
        faces = [
            face(place, arm) if at < diagram.drawn else 0
            for at, arm in zip(bonds, own.values(), strict=True)
        ]
        if len(faces) == 2:
            faces = [faces[0] or -faces[1], faces[1] or -faces[0]]
        if sorted(faces) not in ([1], [-1], [-1, 1]):
            diagram.warn(
                "perspective", "a ring is drawn in perspective, so some stereo may be missing"
            )
            continue
        # As if the atom were the nearest of the ring, which runs leftwards there if clockwise.
        onward = -1.0 if area > 0 else 1.0
        centres[atom] = {
            ring[place - 1]: (-onward, 0.0, -1.0),
            ring[(place + 1) % len(ring)]: (onward, 0.0, -1.0),
            **{other: (0.0, float(side), 1.0) for other, side in zip(own, faces, strict=True)},
        }
    return centres


def _haworth(
    points: list[complex], kinds: list[BondKind], arms: list[dict[int, complex]]
) -> _Face | None:
    upright = [[side for arm in own.values() if (side := _upright(0, arm))] for own in arms]
    if sum(map(bool, upright)) < 2:
        return None
    xs, ys = [point.real for point in points], [point.imag for point in points]
    is_flat = max(ys) - min(ys) < _FLATTENED * (max(xs) - min(xs))
    near, other = sorted(points, key=lambda point: point.imag)[-2:]
    is_level = bool(_upright(0, 1j * (near - other)))
    # A flat drawing has no reason to stand a bond upright at the ring's far left or right.
    at_sides = any(upright[xs.index(x)] for x in (min(xs), max(xs)))
    has_near_edge = BondKind.BOLD in kinds
    is_plain = has_near_edge or (is_flat and sum(map(bool, upright)) >= 3)
    return _upright if is_level and at_sides and is_plain else None


def _upright(_place: int, arm: complex) -> int:
    return int(_is_along(arm, _UP, _UPRIGHT)) - int(_is_along(arm, -_UP, _UPRIGHT))


def _chair(points: list[complex], edges: list[complex]) -> _Face | None:
    length = sum(map(abs, edges)) / len(edges)
    if len(points) != 6 or min(map(abs, edges)) < length / 2:  # a bond seen end on has no direction
        return None
    # A chair's atoms are up and down in turn, so this sum lies along its axis.
    axis = sum(points[::2]) - sum(points[1::2])
    is_even = all(abs(edges[at] + edges[at + 3]) < _LOPSIDED * length for at in range(3))
    sides = [side for side in (1, -1) if _is_along(axis, side * _UP, _TILT)]
    is_chair = is_even and sides and abs(axis) > _PUCKERED * length
    return partial(_axial_or_equatorial, points, sides[0]) if is_chair else None


def _axial_or_equatorial(points: list[complex], first: int, place: int, arm: complex) -> int:
    side = -first if place % 2 else first  # of this atom's axial bond
    is_axial = _is_along(arm, side * _UP, _AXIAL)
    # An equatorial bond is parallel to the ring's bonds that are next but one.
    is_equatorial = _is_along(arm, points[place - 1] - points[place - 2], _EQUATORIAL)
    return side * (is_axial - is_equatorial)


def _is_along(arm: complex, way: complex, tolerance: float) -> bool:
    return bool(arm) and abs(phase(arm * way.conjugate())) < tolerance


def _has_marked_substituents(diagram: Diagram, ring: Sequence[int]) -> bool:
    """Wedges say for themselves which face they are on."""
    return any(
        diagram.bonds[bond].kind in MARKS and diagram.bonds[bond].kind != BondKind.WAVY
        for atom in ring
        for other, bond in diagram.neighbours[atom].items()
        if other not in ring
    )


def _is_thick_below(points: list[complex], kinds: list[BondKind]) -> bool:
    """False if the thick edges say that the ring is seen from underneath."""
    middle = sum(point.imag for point in points) / len(points)
    thick = [at for at, kind in enumerate(kinds) if kind != BondKind.SINGLE]
    return sum(points[at].imag + points[at - 1].imag - 2 * middle for at in thick) >= 0
