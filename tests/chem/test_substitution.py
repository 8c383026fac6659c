"""Values for the variables of a Markush structure."""

from dataclasses import replace

import pytest
from test_repeats import bracketed
from test_sketch_to_molecule import draw, inchi_of, write

from molxlate.chem.molecule import InvalidMolecule
from molxlate.chem.sketch import ANYWHERE, TEXT, Atom, Bond, Sketch
from molxlate.chem.substitution import as_value, substitute, variables_of


def labelled(smiles, **labels):
    sketch = draw(smiles)
    for at, text in labels.items():
        write(sketch, int(at[1:]), text)
    return sketch


def into_ring(smiles, ring):
    sketch = draw(smiles)
    x, y = (sum(getattr(sketch.atoms[at], axis) for at in ring) / 6 for axis in "xy")
    sketch.bonds.append(Bond(len(sketch.atoms), len(sketch.atoms) + 1))
    sketch.atoms += [Atom(ANYWHERE, x, y), Atom(TEXT, x + 50, y + 5, text="R")]
    return sketch


@pytest.mark.parametrize(
    ("label", "values", "group"),
    [
        ("R", {"R": "CF3"}, "FC(F)(F)"),
        ("R", {"R": "H"}, "[H]"),
        ("R¹", {"R1": "MeO"}, "CO"),
        ("R", {"R": "*C1CC1"}, "C1CC1"),
        ("Ar", {"Ar": "4-MeOC6H4"}, "c1cc(OC)ccc1"),
        ("OR", {"R": "H"}, "O"),
        ("OR", {"R": "Ac"}, "CC(=O)O"),
        ("CO2R", {"R": "CH2Ph"}, "c1ccccc1COC(=O)"),
        ("NR¹R²", {"R1": "H", "R2": "Et"}, "CCN"),
        ("NR2", {"R": "Et"}, "CCN(CC)"),
        ("XR", {"X": "S", "R": "Me"}, "CS"),
        ("XH", {"X": "O"}, "O"),
        ("(CH2)nOH", {"n": "3"}, "OCCC"),
        ("(CH2)nOH", {"n": "1"}, "OC"),
        ("(CH2)nOH", {"n": "0"}, "O"),
        ("R", {"R": "COAr", "Ar": "Ph"}, "c1ccccc1C(=O)"),
    ],
)
def test_a_value_takes_the_place_of_its_variable(label, values, group):
    sketch = labelled("Cc1ccccn1", _0=label)
    assert substitute(sketch, values).inchi == inchi_of(group + "c1ccccn1")
    assert sketch.atoms[0].text == label


@pytest.mark.parametrize(
    ("smiles", "value", "made"),
    [
        ("C1CCOCC1", "NMe", "N1(C)CCOCC1"),
        ("C1CCOCC1", "CH2", "C1CCOCC1"),
        ("C1CCOCC1", "*S(*)(=O)=O", "S1(=O)(=O)CCOCC1"),
        ("C=C(N)N", "S", "S=C(N)N"),
        ("c1ccccc1O", "N", "n1ccccc1O"),
        ("c1ccccc1O", "CH", "c1ccccc1O"),
        ("C[C@](F)(Cl)Br", "H", "[H][C@](F)(Cl)Br"),
        ("C[C@](F)(Cl)Br", "*[H]", "[H][C@](F)(Cl)Br"),
        ("C/C=C/Cl", "Ph", "c1ccccc1/C=C/Cl"),
    ],
)
def test_a_value_keeps_the_bonds_and_stereo_that_are_drawn(smiles, value, made):
    assert substitute(labelled(smiles, _0="X"), {"X": value}).inchi == inchi_of(made)


def test_a_count_repeats_what_is_in_brackets():
    sketch = bracketed("O1CCCC1", (1, 2, ""), (2, 3, "n"))
    assert variables_of(sketch) == ["n"]
    assert substitute(sketch, {"n": "2"}).inchi == inchi_of("O1CCCCC1")


def test_a_variable_without_a_value_stays():
    sketch = labelled("CCC(=O)C", _0="R¹", _4="NHR'")
    assert variables_of(sketch) == ["R1", "R'"]
    molecule = substitute(sketch, {"R1": "Cl"})
    assert (molecule.inchi, molecule.error) == ("", "the label R' is a variable")


@pytest.mark.parametrize("value", ["alkyl", "halogen", "4-Cl", "C7H7", "Qq"])
def test_an_open_value_makes_no_compound(value):
    assert not substitute(labelled("CC=O", _0="R"), {"R": value}).inchi


@pytest.mark.parametrize(
    ("smiles", "value", "made"),
    [
        ("c1ccccc1O", "H", "c1ccccc1O"),
        ("c1ccccc1O", "4-Cl", "Clc1ccc(O)cc1"),
        ("c1ccccc1O", "m-CN", "N#Cc1cc(O)ccc1"),
        ("c1ccccc1O", "3,4-(OMe)2", "COc1ccc(O)cc1OC"),
        ("c1ccccc1O", "2-Cl,5-F", "Clc1ccc(F)cc1O"),
        ("c1cccc2c1[nH]cc2", "5-Br", "Brc1ccc2[nH]ccc2c1"),
        ("c1cccc2c1nccc2", "8-Me", "Cc1cccc2cccnc12"),
    ],
)
def test_a_position_fixes_a_bond_into_a_ring(smiles, value, made):
    assert substitute(into_ring(smiles, range(6)), {"R": value}).inchi == inchi_of(made)


@pytest.mark.parametrize(
    ("smiles", "value"),
    [
        ("c1ccccc1O", "Cl"),
        ("c1ccccc1O", "7-Cl"),
        ("c1cccc(N)c1O", "4-Cl"),
        ("c1cccc2c1[nH]cn2", "5-Cl"),
        ("c1cccc2c1[nH]cc2", "2-Cl"),
    ],
)
def test_a_position_is_never_guessed(smiles, value):
    with pytest.raises(InvalidMolecule, match="on the ring is not known"):
        substitute(into_ring(smiles, range(6)), {"R": value})


def test_a_link_may_be_absent():
    assert substitute(labelled("FCCCl", _1="X"), {"X": "bond"}).inchi == inchi_of("FCCl")
    assert substitute(labelled("FCCCl", _1="(CH2)n"), {"n": "0"}).inchi == inchi_of("FCCl")
    ring = bracketed("O1CCCC1", (1, 2, ""), (2, 3, "n"))
    assert substitute(ring, {"n": "0"}).inchi == inchi_of("O1CCC1")


def test_a_link_is_read_from_left_to_right_or_not_at_all():
    atoms = [Atom("F", 0, 0), Atom(TEXT, 20, 10, text="X"), Atom("Cl", 40, 0)]
    level = Sketch(atoms, [Bond(0, 1), Bond(1, 2)])
    assert substitute(level, {"X": "CONH"}).inchi == inchi_of("FC(=O)NCl")
    upright = Sketch([replace(atom, x=atom.y, y=atom.x) for atom in atoms], level.bonds)
    assert substitute(upright, {"X": "CH2CH2"}).inchi == inchi_of("FCCCl")
    with pytest.raises(InvalidMolecule, match="which way round"):
        substitute(upright, {"X": "CONH"})
    assert (as_value("*CC* |$a;;;a$|"), as_value("*CO*")) == ("*CC*", "")
