"""Fischer, Haworth and chair drawings."""

import random

import pytest
from test_sketch_to_molecule import inchi, inchi_of

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import TEXT, Atom, Bond, BondKind, Sketch

GLUCOSE = "O=C[C@H](O)[C@@H](O)[C@H](O)[C@H](O)CO"
BETA_GLUCOPYRANOSE = "OC[C@H]1O[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O"
ALPHA_GLUCOPYRANOSE = "OC[C@H]1O[C@H](O)[C@H](O)[C@@H](O)[C@@H]1O"
UP, DOWN = -20j, 20j
# C1 to C5, then the ring's oxygen.
HAWORTH = [40, 20 + 18j, -20 + 18j, -40, -20 - 18j, 20 - 18j]
CHAIR = [29 + 13j, 6 + 7j, -17 + 13j, -29 - 8j, -6 - 2j, 17 - 8j]


def attach(sketch, host, arm, text):
    atom = sketch.atoms[host]
    sketch.bonds.append(Bond(host, len(sketch.atoms)))
    sketch.atoms.append(Atom(TEXT, atom.x + arm.real, atom.y + arm.imag, text=text))


def fischer(top, sides, bottom, turn=1):
    places = [24j * at * turn for at in range(len(sides))]
    sketch = Sketch([Atom("C", place.real, place.imag) for place in places])
    sketch.bonds = [Bond(at, at + 1) for at in range(len(sides) - 1)]
    attach(sketch, 0, UP * turn, top)
    attach(sketch, len(sides) - 1, DOWN * turn, bottom)
    for at, (left, right) in enumerate(sides):
        attach(sketch, at, -20 * turn, left)
        attach(sketch, at, 20 * turn, right)
    return sketch


def pyranose(points, arms, *, hydrogens=False):
    sketch = Sketch([Atom(s, p.real, p.imag) for s, p in zip("CCCCCO", points, strict=True)])
    sketch.bonds = [Bond(at, (at + 1) % 6) for at in range(6)]
    for at, arm in enumerate(arms):
        attach(sketch, at, arm, "CH2OH" if at == 4 else "OH")
        if hydrogens:
            attach(sketch, at, -0.7 * arm, "H")
    return sketch


def shaken(sketch):
    rng = random.Random(0)
    for atom in sketch.atoms:
        atom.x, atom.y = rng.gauss(atom.x, 0.5), rng.gauss(atom.y, 0.5)
    return sketch


RIGHT, LEFT = ("H", "OH"), ("HO", "H")


def test_fischer_projections():
    assert inchi(shaken(fischer("CHO", [RIGHT, LEFT, RIGHT, RIGHT], "CH2OH"))) == inchi_of(GLUCOSE)
    assert inchi(fischer("COOH", [("H2N", "H")], "CH3")) == inchi_of("N[C@@H](C)C(=O)O")


def written_out(sketch):
    sketch.atoms[0].text = "C"
    return sketch


@pytest.mark.parametrize(
    "sketch",
    [
        fischer("CH3", [RIGHT], "C2H5"),
        fischer("COOH", [("CH3", "OH")], "C2H5"),
        fischer("CHO", [RIGHT, LEFT, RIGHT], "CH2OH", turn=1j),
        written_out(fischer("COOH", [RIGHT], "CH3")),
    ],
)
def test_the_crosses_of_a_condensed_formula_have_no_stereo(sketch):
    assert "/t" not in inchi(sketch)


@pytest.mark.parametrize("hydrogens", [False, True])
@pytest.mark.parametrize("thick", [False, True])
@pytest.mark.parametrize(
    ("first", "smiles"), [(UP, BETA_GLUCOPYRANOSE), (DOWN, ALPHA_GLUCOPYRANOSE)]
)
def test_haworth_projections(first, smiles, thick, hydrogens):
    sketch = shaken(pyranose(HAWORTH, [first, DOWN, UP, DOWN, UP], hydrogens=hydrogens))
    if thick:
        sketch.bonds[:3] = (
            Bond(0, 1, BondKind.WEDGE),
            Bond(1, 2, BondKind.BOLD),
            Bond(3, 2, BondKind.WEDGE),
        )
    assert inchi(sketch) == inchi_of(smiles)
    assert to_molecule(sketch).warnings == ()


def test_a_slanting_bond_on_a_haworth_ring_is_left_undefined():
    molecule = to_molecule(pyranose(HAWORTH, [20, DOWN, UP, DOWN, UP]))
    assert molecule.inchi == inchi_of("OC[C@H]1OC(O)[C@H](O)[C@@H](O)[C@@H]1O")
    assert [warning.code for warning in molecule.warnings] == ["perspective"]


def test_a_ring_that_is_thick_at_the_top_is_not_read():
    sketch = pyranose(HAWORTH, [UP, DOWN, UP, DOWN, UP])
    sketch.bonds[4].kind = BondKind.BOLD
    assert inchi(sketch).count("?") >= 3


EQUATORIAL = [22 - 6j, 11 + 19j, -22 - 6j, -22 + 6j, -11 - 19j]


@pytest.mark.parametrize(
    ("first", "smiles"), [(EQUATORIAL[0], BETA_GLUCOPYRANOSE), (DOWN, ALPHA_GLUCOPYRANOSE)]
)
def test_chairs(first, smiles):
    assert inchi(shaken(pyranose(CHAIR, [first, *EQUATORIAL[1:]]))) == inchi_of(smiles)


def test_a_mirrored_chair_is_the_enantiomer():
    points, arms = ([-complex(p).conjugate() for p in each] for each in (CHAIR, EQUATORIAL))
    mirrored = BETA_GLUCOPYRANOSE.replace("@", "@@").replace("@@@@", "@")
    assert inchi(pyranose(points, arms)) == inchi_of(mirrored)


@pytest.mark.parametrize("turn", [1, 1j])
def test_a_flat_ring_has_no_stereo(turn):
    points = [24 * turn * complex(0.5, 0.866) ** at for at in range(6)]
    assert "/t" not in inchi(pyranose(points, points[:5]))
