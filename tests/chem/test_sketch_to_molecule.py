"""Sketches against the molecules that they show."""

import cmath
import copy
import pickle
import random
import subprocess
import sys
from math import radians

import pytest
from rdkit import Chem
from rdkit.Chem import rdDepictor

from molxlate.chem.molecule import InvalidMolecule, to_molecule
from molxlate.chem.sketch import ANYWHERE, ATTACHMENT, BRACKET, TEXT, Atom, Bond, BondKind, Sketch

WEDGE, HASH, BOLD, DASHED = BondKind.WEDGE, BondKind.HASH, BondKind.BOLD, BondKind.DASHED


def draw(smiles, *, circles=False):
    """RDKit's layout of a SMILES, with its atoms in the same order and bonds of 24 px."""
    mol = Chem.MolFromSmiles(smiles, sanitize=False)
    Chem.SanitizeMol(mol)
    Chem.AssignStereochemistry(mol, cleanIt=True)
    rdDepictor.Compute2DCoords(mol)
    Chem.WedgeMolBonds(mol, mol.GetConformer())
    if not circles:
        Chem.Kekulize(mol)
    wedges = {Chem.BondDir.BEGINWEDGE: WEDGE, Chem.BondDir.BEGINDASH: HASH}
    sketch = Sketch()
    for atom, (x, y, _) in zip(mol.GetAtoms(), mol.GetConformer().GetPositions(), strict=True):
        symbol = {2: "D", 3: "T"}.get(atom.GetIsotope(), atom.GetSymbol())
        sketch.atoms.append(Atom(symbol, 16 * x, -16 * y, atom.GetFormalCharge()))
    for bond in mol.GetBonds():
        kind = wedges.get(bond.GetBondDir()) or BondKind[bond.GetBondType().name]
        sketch.bonds.append(Bond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), kind))
    return sketch


def redraw(sketch, begin, end, kind):
    sketch.bonds = [bond for bond in sketch.bonds if {bond.begin, bond.end} != {begin, end}]
    sketch.bonds.append(Bond(begin, end, kind))
    return sketch


def write(sketch, index, text, anchor=0, label_id=None):
    atom = sketch.atoms[index]
    sketch.atoms[index] = Atom(TEXT, atom.x, atom.y, 0, text, anchor, label_id)
    return sketch


def inchi_of(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


def inchi(sketch, groups=None):
    """The sketch's InChI, having checked that its SMILES and molfile agree with it."""
    molecule = to_molecule(sketch, groups)
    assert inchi_of(molecule.smiles) == molecule.inchi
    assert Chem.MolToInchi(Chem.MolFromMolBlock(molecule.molfile)) == molecule.inchi
    return molecule.inchi


def lactic_acid(kind, begin=1, end=0):
    """With a solid wedge from atom 1 to atom 0, the methyl, this is (R)-lactic acid."""
    points = [
        ("C", -21, 12),
        ("C", 0, 0),
        ("O", 0, -24),
        ("C", 21, 12),
        ("O", 42, 0),
        ("O", 21, 36),
    ]
    bonds = [Bond(1, 2), Bond(1, 3), Bond(3, 4), Bond(3, 5, BondKind.DOUBLE)]
    return Sketch([Atom(*point) for point in points], [Bond(begin, end, kind), *bonds])


S_LACTIC, R_LACTIC = inchi_of("C[C@H](O)C(=O)O"), inchi_of("C[C@@H](O)C(=O)O")


@pytest.mark.parametrize(
    "smiles",
    [
        "C",
        "CN1C(=O)N(C)c2ncn(C)c2C1=O",
        "C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O",
        "O[C@H]1CC[C@H](N)CC1",
        r"C/C=C\C=C\C(=N\O)C",
        "[H]/N=C(/C)CC",
        "[H][C@](F)(Cl)Br",
        "[2H][C@]([3H])(C)O",
        "C[S@](=O)c1ccccc1",
        "CC(=O)[O-].[Na+]",
        "C[N+](C)(C)C.[I-]",
        "Cl[Pt]Cl",
        "[Na]",
        "C[Sn](C)(C)C",
    ],
)
def test_a_drawing_survives_noise_turning_and_scaling(smiles):
    rng = random.Random(0)
    for scale in (0.01, 1, 1, 1, 50):
        sketch, turn = draw(smiles), cmath.rect(scale, rng.uniform(0, 7))
        for atom in sketch.atoms:
            point = complex(rng.gauss(atom.x, 1), rng.gauss(atom.y, 1)) * turn
            atom.x, atom.y = point.real, point.imag
        assert inchi(sketch) == inchi_of(smiles)


@pytest.mark.parametrize(
    ("kind", "ends", "expected"),
    [
        (WEDGE, (1, 0), R_LACTIC),
        (HASH, (1, 0), S_LACTIC),
        (WEDGE, (0, 1), inchi_of("CC(O)C(=O)O")),
        (HASH, (0, 1), inchi_of("CC(O)C(=O)O")),
        (BOLD, (0, 1), R_LACTIC),
        (BOLD, (1, 0), R_LACTIC),
        (DASHED, (0, 1), S_LACTIC),
        (BondKind.WAVY, (0, 1), inchi_of("CC(O)C(=O)O")),
    ],
)
def test_a_wedge_speaks_of_its_narrow_end_and_an_even_mark_of_either(kind, ends, expected):
    assert inchi(lactic_acid(kind, *ends)) == expected


def test_only_a_backward_wedge_earns_a_warning():
    assert to_molecule(lactic_acid(WEDGE)).warnings == ()
    assert "wide end" in to_molecule(lactic_acid(WEDGE, 0, 1)).warnings[0].text


def test_a_backward_wedge_yields_to_the_centres_own():
    assert inchi(redraw(lactic_acid(WEDGE), 2, 1, HASH)) == R_LACTIC


def test_a_wavy_bond_overrules_a_wedge():
    assert inchi(redraw(lactic_acid(WEDGE), 2, 1, BondKind.WAVY)) == inchi_of("CC(O)C(=O)O")


def test_a_wavy_bond_between_centres_belongs_to_the_unmarked_one():
    smiles = "C[C@H](O)C(F)Cl"
    assert inchi(redraw(draw(smiles), 1, 3, BondKind.WAVY)) == inchi_of(smiles)


def test_the_near_edge_of_a_ring_in_perspective_is_not_stereo():
    sugar = draw("OC1C(O)C(O)C(C)O1")
    redraw(redraw(redraw(sugar, 1, 2, WEDGE), 2, 4, BOLD), 6, 4, WEDGE)
    molecule = to_molecule(sugar)
    assert molecule.smiles.count("[C@") == 2  # the wedges' narrow ends
    assert "perspective" in molecule.warnings[0]


def test_noise_does_not_flip_a_wedge_on_a_straight_line():
    def tee(sag):
        atoms = [Atom("C", 0, 0), Atom("F", -24, sag), Atom("Cl", 24, sag), Atom("Br", 0, -24)]
        return Sketch(atoms, [Bond(0, 1), Bond(0, 2), Bond(0, 3, WEDGE)])

    assert inchi(tee(-1.5)) == inchi(tee(0)) == inchi(tee(1.5)) != inchi(tee(12))


@pytest.mark.parametrize(
    ("ends", "kind"), [((1, 2), BondKind.CROSSED), ((0, 1), BondKind.WAVY), ((2, 3), BondKind.WAVY)]
)
def test_marks_leave_one_double_bond_undefined(ends, kind):
    assert inchi(redraw(draw("C/C=C/C/C=C/F"), *ends, kind)) == inchi_of("CC=CC/C=C/F")


@pytest.mark.parametrize(("angle", "smiles"), [(8, "CC=CC"), (-8, "CC=CC"), (60, r"C/C=C\C")])
def test_a_double_bond_in_a_row_has_no_geometry(angle, smiles):
    last = 24 + cmath.rect(24, radians(angle))
    points = [(-12, 21), (0, 0), (24, 0), (last.real, last.imag)]
    bonds = [Bond(0, 1), Bond(1, 2, BondKind.DOUBLE), Bond(2, 3)]
    assert inchi(Sketch([Atom("C", *point) for point in points], bonds)) == inchi_of(smiles)


@pytest.mark.parametrize("sag", [-2, 0, 2])
def test_side_groups_give_the_geometry_of_a_double_bond_in_a_row(sag):
    row = [Atom("C", -24, sag), Atom("C", 0, 0), Atom("C", 24, 0), Atom("C", 48, 0)]
    bonds = [Bond(0, 1), Bond(1, 2, BondKind.DOUBLE), Bond(2, 3), Bond(1, 4), Bond(2, 5)]
    sketch = Sketch([*row, Atom("F", 0, 24), Atom("F", 24, 24)], bonds)
    assert inchi(sketch) == inchi_of(r"F/C(C)=C(C)\F")


@pytest.mark.parametrize(
    "smiles",
    [
        "c1ccc2ccccc2c1",
        "c1cc[nH]c1",
        "c1cnc2[nH]ccc2c1",
        "Cn1cncc1-c1ccsc1",
        "O=c1cccc[nH]1",
        "O=c1cc[nH]c(=O)[nH]1",
        "C[n+]1ccccc1",
        "c1cc[cH-]c1",
    ],
)
def test_rings_with_circles_are_kekulised(smiles):
    assert inchi(draw(smiles, circles=True)) == inchi_of(smiles)


def test_a_written_nh_keeps_its_hydrogen_in_a_ring_with_a_circle():
    smiles = "c1c[nH]c2nccc2c1"
    sketch = write(write(draw(smiles, circles=True), 2, "NH"), 0, "CH")
    assert inchi(sketch) == inchi_of(smiles)


@pytest.mark.parametrize(
    ("smiles", "ends", "kind"),
    [
        ("C[N+](=O)[O-]", (1, 3), BondKind.DOUBLE),
        ("[O-][n+]1ccccc1", (0, 1), BondKind.DOUBLE),
        ("CN=[N+]=[N-]", (2, 3), BondKind.TRIPLE),
    ],
)
def test_five_valent_nitrogen_is_accepted(smiles, ends, kind):
    sketch = redraw(draw(smiles, circles=True), *ends, kind)
    for atom in sketch.atoms:
        atom.charge = 0
    assert inchi(sketch) == inchi_of(smiles)


@pytest.mark.parametrize(
    ("drawn", "text", "smiles"),
    [
        ("C[C@H](O)CC", "Ph", "c1ccccc1[C@H](O)CC"),
        ("C/C=C/F", "MeO2C", "COC(=O)/C=C/F"),
        ("CC(=O)O", "CH(OH)CH3", "CC(O)C(=O)O"),
        ("CC(=O)O", "CH=CHPh", "c1ccccc1C=CC(=O)O"),
        ("C=C(C)CC", "NOH", "ON=C(C)CC"),
        ("CC", "SnH3", "[SnH3]C"),
        ("CC", "¹³CD3", "[13C]([2H])([2H])([2H])C"),
        ("C.CN", "2HCl", "Cl.Cl.CN"),
    ],
)
def test_a_label_adds_its_atoms_and_no_stereo(drawn, text, smiles):
    assert inchi(write(draw(drawn), 0, text)) == inchi_of(smiles)


def test_a_wedge_gives_no_stereo_to_a_centre_inside_a_label():
    sketch = redraw(write(draw("CC(=O)O"), 0, "CH(OH)CH3"), 0, 1, WEDGE)
    assert inchi(sketch) == inchi_of("CC(O)C(=O)O")


@pytest.mark.parametrize("anchors", [(0, 3), (0, 0)])
def test_an_in_chain_label_runs_from_left_to_right(anchors):
    atoms = [Atom("F", 0, 0), Atom("Cl", 90, 0)]
    atoms += [Atom(TEXT, 24 + 12 * at, 0, 0, "SO2NH", at, 7) for at in sorted(set(anchors))]
    sketch = Sketch(atoms, [Bond(1, len(atoms) - 1), Bond(0, 2)])
    assert inchi(sketch) == inchi_of("FS(=O)(=O)NCl")


@pytest.mark.parametrize("group", ["*[C@H](C)CC", "*[C@@H](C)CC", r"*/C=C\C", "*C/C=C/[C@H](C)N"])
def test_a_users_group_keeps_its_stereo(group):
    sketch = write(draw("CO"), 0, "Foo")
    assert inchi(sketch, {"Foo": group}) == inchi_of(group.replace("*", "O"))


def test_expanded_atoms_are_spread_out_in_the_molfile():
    molfile = to_molecule(write(draw("Cc1ccccc1"), 0, "NHCbz")).molfile
    distances = Chem.Get3DDistanceMatrix(Chem.MolFromMolBlock(molfile))
    nearest = [sorted(row)[1] for row in distances]
    assert nearest == pytest.approx([1.5] * 17, abs=0.05)


@pytest.mark.parametrize(
    ("symbol", "text", "label", "reason"),
    [
        (TEXT, "R¹", "R1", "variable"),
        (TEXT, "(CH2)nH", "(CH2)nH", "variable"),
        (TEXT, "Foo", "Foo", "not a known group"),
        (ATTACHMENT, "", "attachment", "attachment point"),
        (ANYWHERE, "", "anywhere", "points into a ring"),
        (BRACKET, "", "bracket", "repeat brackets"),
    ],
)
def test_what_is_not_definite_stays_as_a_labelled_star(symbol, text, label, reason):
    sketch = draw("C.CO" if symbol == BRACKET else "CCO")
    sketch.atoms[0].symbol, sketch.atoms[0].text = symbol, text
    molecule = to_molecule(sketch)
    assert molecule.inchi == ""
    assert reason in molecule.error
    for mol, field in [
        (Chem.MolFromSmiles(molecule.smiles), "atomLabel"),
        (
            Chem.MolFromMolBlock(molecule.molfile),
            "molFileValue" if label == "R1" else "molFileAlias",
        ),
    ]:
        assert [atom.GetProp(field) for atom in mol.GetAtoms() if not atom.GetAtomicNum()] == [
            label
        ]
        assert mol.GetNumAtoms() == 3


def pentavalent_carbon():
    return write(redraw(draw("CCC(C)(C)C"), 2, 3, BondKind.DOUBLE), 0, "Ph")


def odd_aromatic_ring():
    sketch = draw("C1CCCC1")
    for bond in sketch.bonds:
        bond.kind = BondKind.AROMATIC
    return sketch


@pytest.mark.parametrize(
    ("sketch", "message", "atoms"),
    [
        (Sketch(), "no atoms", ()),
        (pentavalent_carbon(), "C cannot have a valence of 5", (2,)),
        (odd_aromatic_ring(), "alternating", (0, 1, 2, 3, 4)),
        (Sketch([Atom("Xx", 0, 0)]), "not an element", (0,)),
        (Sketch([Atom("C", float("nan"), 0)]), "no position", (0,)),
        (Sketch([Atom("C", 0, 0)], [Bond(0, 1)]), "does not join", ()),
        (Sketch(draw("CC").atoms, [Bond(0, 1), Bond(1, 0)]), "same atoms", (0, 1)),
        (Sketch([Atom("C", x, 0) for x in range(1000)]), "more than 999", ()),
    ],
)
def test_an_impossible_sketch_says_why_and_prints_nothing(sketch, message, atoms, capfd):
    with pytest.raises(InvalidMolecule, match=message) as caught:
        to_molecule(sketch)
    assert pickle.loads(pickle.dumps(caught.value)).atoms == atoms
    assert capfd.readouterr() == ("", "")


def test_the_sketch_is_untouched_and_the_molecule_pickles():
    sketch = redraw(draw("c1ccccc1C(C)O", circles=True), 8, 6, BOLD)
    before = copy.deepcopy(sketch)
    molecule = to_molecule(sketch)
    assert sketch == before
    assert pickle.loads(pickle.dumps(molecule)) == molecule


def test_importing_loads_nothing_slow():
    slow = {"pandas", "rdkit.Chem.AllChem", "rdkit.Chem.Draw"}
    code = f"import sys, molxlate.chem.molecule; sys.exit(bool({slow} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
