"""A molfile means what the InChI beside it means, in RDKit, Indigo and Open Babel."""

import cmath
import os
import random
import shutil
import subprocess
from math import radians

import pytest
from rdkit import Chem
from test_sketch_to_molecule import draw, inchi_of, lactic_acid, redraw, write

from molxlate.chem.layout import molfile_from_smiles
from molxlate.chem.molecule import Molecule, to_molecule
from molxlate.chem.sketch import ATTACHMENT, Atom, Bond, BondKind, Sketch

PLAIN, WEDGE, HASH, WAVY = BondKind.SINGLE, BondKind.WEDGE, BondKind.HASH, BondKind.WAVY


def in_rdkit(molfiles, _folder):
    return [Chem.MolToInchi(Chem.MolFromMolBlock(molfile)) for molfile in molfiles]


def in_indigo(molfiles, _folder):
    from indigo import Indigo
    from indigo.inchi import IndigoInchi

    indigo = Indigo()
    inchi = IndigoInchi(indigo)
    molecules = [indigo.loadMolecule(molfile) for molfile in molfiles]
    centres = [atom for molecule in molecules for atom in molecule.iterateStereocenters()]
    assert Indigo.AND not in [atom.stereocenterType() for atom in centres], "a racemate"
    return [inchi.getInchi(molecule) for molecule in molecules]


def in_open_babel(molfiles, folder):
    if not shutil.which("obabel") and os.environ.get("CI") != "true":
        pytest.skip("Open Babel is not installed")
    path = folder / "molecules.sdf"
    path.write_text("".join(f"{molfile}$$$$\n" for molfile in molfiles))
    command = ["obabel", str(path), "-oinchi"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


@pytest.fixture(params=[in_rdkit, in_indigo, in_open_babel])
def check(request, tmp_path):
    def check(*answers):
        read = request.param([answer.molfile for answer in answers], tmp_path)
        assert read == [answer.inchi for answer in answers]

    return check


def centre(*arms):
    """A carbon with a halogen at each angle, in degrees, on a bond of each kind."""
    sketch = Sketch([Atom("C", 0, 0)])
    for symbol, (angle, kind) in zip(("F", "Cl", "Br", "I"), arms, strict=False):
        point = cmath.rect(24, radians(angle))
        sketch.bonds.append(Bond(0, len(sketch.atoms), kind))
        sketch.atoms.append(Atom(symbol, point.real, point.imag))
    return sketch


def marks(molfile):
    """The wedged, wavy and crossed bonds, as the molfile's four numbers."""
    rows = [line.split() for line in molfile.splitlines() if len(line) == 12]
    return [tuple(map(int, row)) for row in rows if row[3] != "0"]


SMILES = [
    "C[C@H](O)C(=O)O",
    "O[C@H]1CC[C@H](N)CC1",
    "C[C@H](O)C(N)C(F)Cl",
    "[2H][C@]([3H])([13CH3])O",
    "C[S@](=O)c1ccccc1",
    "C[C@H](N)C(=O)[O-].[Na+]",
    "C[C@H](CC)[Sn](C)(C)C",
    "CC1(C)[C@@H]2CC[C@@]1(C)C(=O)C2",
    "O[C@H]1[C@@H]2[C@@H]3[C@@H]4C[C@@H]5[C@H]3[C@@H]2[C@@H]5[C@@H]14",
]
SKETCHES = {
    "wedge against hash": centre((90, WEDGE), (210, HASH), (330, PLAIN)),
    "three wedges": centre((90, WEDGE), (210, WEDGE), (330, WEDGE)),
    "two wedges side by side": centre((60, WEDGE), (120, WEDGE), (210, PLAIN), (330, PLAIN)),
    "wedge opposite hash": centre((0, WEDGE), (80, PLAIN), (170, HASH), (280, PLAIN)),
    "wedge on a straight line": centre((90, WEDGE), (0, PLAIN), (180, PLAIN)),
    "crowded bonds": centre((0, WEDGE), (140, PLAIN), (160, PLAIN), (190, PLAIN)),
    "overlapping bonds": centre((0, WEDGE), (2, PLAIN), (120, PLAIN), (240, PLAIN)),
    "wavy at a stereocentre": lactic_acid(WAVY),
    "wavy at a double bond": redraw(draw("C/C=C/C/C=C/F"), 1, 0, WAVY),
    "wavy in a chain": redraw(draw("CCCO"), 1, 2, WAVY),
    "wavy at a metal": redraw(draw("CC[Mg]Br"), 2, 1, WAVY),
    "wavy between rings": redraw(draw("C1CC1c1ccccc1"), 2, 3, WAVY),
    "crossed sulfoxide": redraw(draw("C[S@](=O)CC"), 1, 2, BondKind.CROSSED),
    "wedge that InChI ignores": redraw(draw("C[PH](=O)CC"), 1, 0, WEDGE),
    "label with a double bond": write(draw("C[C@H](O)CC"), 4, "CH=CHPh"),
}


@pytest.mark.parametrize("smiles", SMILES)
def test_a_drawn_isomer_is_that_isomer(smiles, check):
    check(to_molecule(draw(smiles)))


@pytest.mark.parametrize("name", SKETCHES)
def test_loosely_drawn_stereo_has_one_meaning(name, check):
    check(to_molecule(SKETCHES[name]))


def test_marks_strewn_over_a_steroid_have_one_meaning(check):
    rng, molecules = random.Random(0), []
    for _ in range(60):
        sketch = draw("C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2/C(C)=C/C")
        for bond in rng.sample([bond for bond in sketch.bonds if bond.kind.order == 1], 6):
            ends = rng.sample([bond.begin, bond.end], 2)
            redraw(sketch, *ends, rng.choice([WEDGE, HASH, WAVY]))
        molecules.append(to_molecule(sketch))
    check(*molecules)


def test_clear_marks_stay_as_drawn():
    pair = centre((60, WEDGE), (120, HASH), (210, PLAIN), (330, PLAIN))
    assert marks(to_molecule(pair).molfile) == [(1, 2, 1, 1), (1, 3, 1, 6)]
    assert marks(to_molecule(lactic_acid(WAVY)).molfile) == [(2, 1, 1, 4)]


def test_repair_keeps_the_layout_and_the_order_of_bonds():
    def skeleton(*kinds):
        sketch = centre(*zip((60, 120, 210, 330), kinds, strict=True))
        return [line[:9] if len(line) == 12 else line for line in lines(sketch)[4:]]

    def lines(sketch):
        return to_molecule(sketch).molfile.splitlines()

    assert skeleton(WEDGE, WEDGE, PLAIN, PLAIN) == skeleton(PLAIN, PLAIN, PLAIN, PLAIN)


@pytest.mark.parametrize(("kind", "flag"), [(WEDGE, 1), (WAVY, 0), (PLAIN, 0)])
def test_only_defined_stereocentres_set_the_chiral_flag(kind, flag):
    mol = Chem.MolFromMolBlock(to_molecule(lactic_acid(kind)).molfile)
    assert mol.GetUnsignedProp("_MolFileChiralFlag") == flag


def test_indigo_loads_a_fragment_with_a_wavy_bond():
    from indigo import Indigo

    sketch = redraw(draw("CN(C)C"), 1, 0, WAVY)
    sketch.atoms[0].symbol = ATTACHMENT
    assert Indigo().loadMolecule(to_molecule(sketch).molfile).countAtoms() == 4


def test_a_crossed_bond_leaves_a_large_aromatic_ring_as_its_inchi_has_it(check):
    ring = draw("Cc2ccc3c4c(cccc24)cccc2c4cccc5cccc(c54)n23")
    check(to_molecule(write(ring, 0, "CH=CHPh")))


def laid_out(smiles, inchi=None):
    inchi = inchi or inchi_of(smiles)
    return Molecule(inchi, smiles, molfile_from_smiles(smiles, inchi))


@pytest.mark.parametrize(
    "smiles",
    [
        *SMILES,
        "CC=CC/C=C/F",
        r"CC(C)[C@@]12/C=C/[C@@](C)(O)C/C=C/[C@](C)(OO)CC/C=C(\CC1)C(=O)O2",
    ],
)
def test_a_smiles_is_laid_out_as_that_isomer(smiles, check):
    check(laid_out(smiles))


def test_an_undefined_double_bond_between_defined_ones_stays_undefined(check):
    drawn = to_molecule(redraw(draw("C/C=C/C=C/C=C/F"), 3, 4, BondKind.CROSSED))
    assert "?" in drawn.inchi
    check(drawn, laid_out(drawn.smiles, drawn.inchi))


def test_a_dative_bond_keeps_the_stereo_beside_it_absolute():
    smiles = Chem.CanonSmiles("C[C@H](O)CN->[Pt](Cl)Cl")
    mol = Chem.MolFromMolBlock(molfile_from_smiles(smiles, ""))
    assert (Chem.MolToSmiles(mol), mol.GetUnsignedProp("_MolFileChiralFlag")) == (smiles, 1)
