"""A product's reactants from a general reaction, and reactions in their notations."""

from dataclasses import replace

import pytest
from indigo import Indigo
from rdkit import Chem

from literal_graphs import sketch_of
from molxlate.chem.equations import are_alike, reaction_smiles, rxnfile
from molxlate.chem.molecule import Molecule, to_molecule
from molxlate.chem.reactants import GeneralReaction, read_written, written
from molxlate.chem.sketch import ANYWHERE, TEXT, Atom, Bond


def general(smiles, *names):
    """Its iodines and then its tins are these variables."""
    sketch, left = sketch_of(smiles), list(names)
    for symbol in "I", "Sn":
        sketch.atoms = [
            replace(atom, symbol=TEXT, text=left.pop(0)) if atom.symbol == symbol else atom
            for atom in sketch.atoms
        ]
    return sketch


def floating(smiles):
    """With an R that points into the ring of its first six atoms."""
    sketch = sketch_of(smiles)
    middle = sum(complex(atom.x, atom.y) for atom in sketch.atoms[:6]) / 6
    sketch.bonds.append(Bond(len(sketch.atoms), len(sketch.atoms) + 1))
    sketch.atoms += [Atom(ANYWHERE, middle.real, middle.imag), Atom(TEXT, -99, -99, text="R")]
    return sketch


def molecule(smiles):
    return to_molecule(sketch_of(smiles))


def reactants(product, sketches, compound):
    molfile = Chem.MolToMolBlock(Chem.MolFromSmiles(compound))
    solutions = GeneralReaction(product, sketches, {}).solutions(molfile)
    return {tuple(each.smiles for each in solution.reactants) for solution in solutions}


def smiles(*ways):
    return {tuple(map(Chem.CanonSmiles, way.split("."))) for way in ways}


AMIDE = general("IC(=O)N(I)I", "R", "R¹", "R²")
PARTS = [general("IC(=O)Cl", "R"), written("HNR1R2")]


@pytest.mark.parametrize(
    ("compound", "expected"),
    [
        ("CC(=O)Nc1ccccc1", "CC(=O)Cl.Nc1ccccc1"),
        ("O=CN(C)C", "O=CCl.CNC"),
        ("CC(=O)N1CCOCC1", "CC(=O)Cl.C1COCCN1"),
        ("C/C=C/C(=O)N[C@@H](C)c1ccccc1", "C/C=C/C(=O)Cl.N[C@@H](C)c1ccccc1"),
        ("CC(=O)N1CCC[C@H]1C", "CC(=O)Cl.N1CCC[C@H]1C"),
        ("[2H]C(=O)N(C)C", "[2H]C(=O)Cl.CNC"),
    ],
)
def test_the_groups_go_to_the_reactants(compound, expected):
    assert reactants(AMIDE, PARTS, compound) == smiles(expected)


@pytest.mark.parametrize("compound", ["CC(=O)OC", "O=C1CCCN1C"], ids=["another core", "a lactam"])
def test_what_does_not_fit_has_none(compound):
    assert not reactants(AMIDE, PARTS, compound)


def test_the_core_may_bear_nothing_more():
    product, ketone = general("IC(O)c1ccccc1", "R"), general("IC(=O)c1ccccc1", "R")
    assert reactants(product, [ketone], "CC(O)c1ccccc1") == smiles("CC(=O)c1ccccc1")
    assert not reactants(product, [ketone], "CC(O)c1ccc(F)cc1")


def test_ar_is_aromatic_and_a_repeated_variable_has_one_value():
    product, thiol = general("ISSI", "Ar", "Ar"), [written("ArSH")]
    assert reactants(product, thiol, "c1ccccc1SSc1ccccc1") == smiles("Sc1ccccc1")
    assert not reactants(product, thiol, "CCSSCC")
    assert not reactants(product, thiol, "c1ccccc1SSc1ccncc1")


def test_a_symmetric_core_gives_each_way():
    product, parts = general("IC#CI", "R¹", "R²"), [general("IC#C", "R¹"), written("R2Br")]
    assert reactants(product, parts, "CC#CCC") == smiles("CC#C.CCBr", "CCC#C.CBr")


def test_a_variable_that_only_a_reactant_has_is_not_made_up():
    product = general("IC#N", "R¹")
    assert not reactants(product, [written("R1-X")], "CCC#N")
    assert not reactants(product, [written("R2Br")], "CCC#N")
    assert reactants(product, [written("R'Br")], "CCC#N") == smiles("CCBr")


@pytest.mark.parametrize("link", ["O1", "S1", "N1C"])
def test_a_link_in_a_ring(link):
    product, reactant = general("BrC1=CC=C[Sn]1", "X"), general("C1=CC=C[Sn]1", "X")
    assert reactants(product, [reactant], f"BrC1=CC=C{link}") == smiles(f"C1=CC=C{link}")


def test_a_count():
    product, reactant = (general(f"Cl[Sn]{end}", "(CH2)n") for end in ("C=O", "CO"))
    assert reactants(product, [reactant], "ClCCCC=O") == smiles("ClCCCCO")


@pytest.mark.parametrize(
    ("compound", "expected"),
    [
        ("c1ccc2ocnc2c1", "Nc1ccccc1O"),
        ("Clc1ccc2ocnc2c1", "Nc1cc(Cl)ccc1O"),
        ("Cc1cc(F)c2ncoc2c1", "Nc1c(F)cc(C)cc1O"),
        ("c1ccc2cc3ocnc3cc2c1", "Nc1cc2ccccc2cc1O"),
    ],
)
def test_a_group_that_points_into_a_ring_keeps_its_place(compound, expected):
    product, reactant = floating("c12ccccc1ocn2"), floating("c1ccccc1O.N")
    reactant.bonds.append(Bond(0, 7))
    assert reactants(product, [reactant], compound) == smiles(expected)


def test_a_group_is_not_lost_with_a_ring_that_no_reactant_has():
    product = floating("c1ccccc1CI")
    product.atoms[7] = replace(product.atoms[7], symbol=TEXT, text="R¹")
    assert not reactants(product, [written("R1Br")], "Fc1ccc(CC(C)C)cc1")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("PhI", "Ic1ccccc1"), ("Ar-H", "*[H] |$Ar;$|"), ("R1NH2", "*N |$R1;$|")]
    + [(word, None) for word in ("2a", "B", "Ar", "rac", "reflux")],
)
def test_written_formulas(formula, expected):
    found = read_written(formula, {})
    assert (found and found.smiles) == expected


def test_salts_racemates_and_unread_structures_are_written_for_other_toolkits():
    racemate = Chem.MolFromSmiles("C[C@H](N)CO |&1:1|")
    product = Molecule("", Chem.MolToCXSmiles(racemate), Chem.MolToV3KMolBlock(racemate))
    before = [molecule("CN.Cl"), Molecule("", "", "")]
    text = reaction_smiles(before, [product])
    assert text.startswith("*.CN.Cl>>")
    assert "&1:" in Indigo().loadReaction(text).smiles()
    assert Indigo().loadReaction(rxnfile(before[:1], [product])).countReactants() == 1
    assert "STERAC1" in rxnfile(before, [product])


def test_unrelated_sides_are_not_alike():
    assert are_alike([molecule("OC(=O)c1ccccc1")], [molecule("COC(=O)c1ccccc1")])
    assert not are_alike([molecule("OC(=O)c1ccccc1")], [molecule("C1CCNCC1")])
