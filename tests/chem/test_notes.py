"""Text beside a structure: racemates, relative stereo, salts and solvates."""

import pytest
from indigo import Indigo
from rdkit import Chem
from test_sketch_to_molecule import draw, inchi, inchi_of, redraw, write

from molxlate.chem.mixtures import count_structures
from molxlate.chem.molecule import InvalidMolecule, to_molecule
from molxlate.chem.notes import is_note
from molxlate.chem.sketch import TEXT, Atom, BondKind, Note, Sketch
from molxlate.results.display import as_drawn, molecule_svg

CHIRAL, FLAT = "C[C@H](O)[C@@H](N)CC[C@H](C)F", "CC(O)C(N)CCC(C)F"  # centres 1, 3 and 7
AMINE, ACID = "C[C@H](N)Cc1ccccc1", "OC(=O)Cc1ccccc1"
FUMARIC, SULFURIC = "OC(=O)/C=C/C(=O)O", "OS(=O)(=O)O"


def noted(smiles, *notes):
    sketch = draw(smiles)
    sketch.notes = [note if isinstance(note, Note) else Note(note) for note in notes]
    return sketch


def groups_in_indigo(molfile):
    names = {Indigo.ABS: "abs", Indigo.AND: "and", Indigo.OR: "or"}
    molecule = Indigo().loadMolecule(molfile)
    return {
        atom.index(): f"{names[atom.stereocenterType()]}{atom.stereocenterGroup()}"
        if atom.stereocenterType() != Indigo.ABS
        else "abs"
        for atom in molecule.iterateStereocenters()
    }


RACEMIC = "rac rac-3a (rac)-5 ractrans (±) ± (±)-trans (+/-) (+=+)-2 racemic Racemate dl- DL-Ala"


@pytest.mark.parametrize(
    ("text", "kind"),
    [(text, "and") for text in [*RACEMIC.split(), "and enantiomer", "andenantiomer", "(1RS,2SR)"]]
    + [(text, "or") for text in ["rel-", "reI-(1R,2S)", "or enantiomer", "(1R*,2S*)-4"]],
)
def test_a_racemate_never_has_the_inchi_of_one_enantiomer(text, kind):
    assert is_note(text)
    molecule = to_molecule(noted(CHIRAL, text))
    assert molecule.inchi == inchi_of(FLAT)
    assert [warning.code for warning in molecule.warnings] == ["stereo-group"]
    assert molecule.smiles.split()[1].startswith("|&1:" if kind == "and" else "|o1:")
    assert inchi_of(molecule.smiles) == Chem.MolBlockToInchi(molecule.molfile) == inchi_of(CHIRAL)
    assert groups_in_indigo(molecule.molfile) == dict.fromkeys((1, 3, 7), f"{kind}1")


@pytest.mark.parametrize(
    "text",
    "raclopride Relugolix (+)-camphor (-) (R) trans 5.2±0.3 ±0.3 OR1 3a 12 20 2O S5 DMSO Na xHCl "  # noqa: SIM905
    "ethylacetate carbohydrate anhydrate sodiumborohydride freebase glorpate 0.3H2O 1/0HCl "
    "L-tartrate salt napsylatehydrate hemiheptahydrate".split(),
)
def test_other_text_changes_nothing(text):
    assert not is_note(text)
    assert to_molecule(noted(AMINE, text)) == to_molecule(draw(AMINE))


def test_marks_beside_atoms_make_groups_of_their_own():
    molecule = to_molecule(noted(CHIRAL, Note("andl", 1), Note("or2", 3), Note("abs", 7)))
    assert molecule.inchi == inchi_of("CC(O)C(N)CC[C@H](C)F")
    assert groups_in_indigo(molecule.molfile) == {1: "and1", 3: "or2", 7: "abs"}


@pytest.mark.parametrize("notes", [[Note("&1", 0), Note("&1", 3)], ["rac", Note("abs", 7)]])
def test_a_centre_outside_the_group_stays_absolute(notes):
    molecule = to_molecule(noted(CHIRAL, *notes))
    assert groups_in_indigo(molecule.molfile) == {1: "and1", 3: "and1", 7: "abs"}


@pytest.mark.parametrize(
    ("smiles", "note"),
    [("CCO", "rac"), (FLAT, "rac"), ("C[C@H](O)[C@@H](C)O", "rel-"), (CHIRAL, Note("abs", 1))],
)
def test_with_no_enantiomer_to_mix_with_the_notations_stay_plain(smiles, note):
    assert to_molecule(noted(smiles, note)) == to_molecule(draw(smiles))


def test_v3000_holds_all_that_v2000_does_and_can_be_shown():
    smiles = "[2H]C(C=CC)(C)C" + "[C@H](F)" * 30 + "C[NH3+].[Na].[Cl-]"
    sketch = redraw(noted(smiles, "rac"), 2, 3, BondKind.CROSSED)
    molecule = to_molecule(sketch)
    assert max(map(len, molecule.molfile.splitlines())) <= 80
    assert Chem.MolBlockToInchi(molecule.molfile) == inchi_of(smiles)
    assert len(groups_in_indigo(molecule.molfile)) == 30
    assert molecule_svg(as_drawn(molecule.molfile, sketch.atoms, sketch.bonds))


def test_a_racemic_markush_drawing_keeps_both_its_labels_and_its_groups():
    molecule = to_molecule(write(noted(CHIRAL, "rac"), 9, "R²"))
    assert "R2" in molecule.smiles
    assert "&1:" in molecule.smiles
    assert Indigo().loadMolecule(molecule.molfile).countRSites() == 1


@pytest.mark.parametrize(
    ("drawn", "text", "parts"),
    [
        (AMINE, "hydrochloride", [AMINE, "Cl"]),
        (AMINE, "dihydrochIoride", [AMINE, "Cl", "Cl"]),
        (AMINE, "Amfetamine hydrochloride monohydrate", [AMINE, "Cl", "O"]),
        (AMINE, "(HCl salt)", [AMINE, "Cl"]),
        (AMINE, "3a·2HCl", [AMINE, "Cl", "Cl"]),
        (AMINE, "dodecahydrate", [AMINE, *"O" * 12]),
        (AMINE, "maleate", [AMINE, r"OC(=O)/C=C\C(=O)O"]),
        (AMINE, "hemifumarate", [AMINE, AMINE, FUMARIC]),
        (AMINE, "mesy1ate", [AMINE, "CS(=O)(=O)O"]),
        (AMINE, "bisulfate", [AMINE, SULFURIC]),
        (AMINE, "TFA salt", [AMINE, "OC(=O)C(F)(F)F"]),
        (AMINE, "bis-TFAsalt", [AMINE, *["OC(=O)C(F)(F)F"] * 2]),
        (AMINE, "·1/2 H2SO4", [AMINE, AMINE, SULFURIC]),
        (AMINE, "·0.5EtOH", [AMINE, AMINE, "CCO"]),
        *[(AMINE, t, [AMINE, AMINE, "O"]) for t in ("hemihydrate", "0.5H2O", "O.5H20", "½H2O")],
        (AMINE, "3/2H2O", [AMINE, AMINE, "O", "O", "O"]),
        (AMINE, "HCl·½H2O", [AMINE, AMINE, "Cl", "Cl", "O"]),
        (ACID, "sodium salt", ["[O-]C(=O)Cc1ccccc1", "[Na+]"]),
        (ACID, "calcium salt", [*["[O-]C(=O)Cc1ccccc1"] * 2, "[Ca+2]"]),
        ("OC(=O)CCS(=O)(=O)O", "disodiumsalt", ["[O-]C(=O)CCS(=O)(=O)[O-].[Na+].[Na+]"]),
        ("CCC(=O)[O-]", "Na salt", ["CCC(=O)[O-].[Na+]"]),
        ("CC[NH3+]", "hydrochloride", ["CC[NH3+].[Cl-]"]),
        ("CC[N+](C)(C)C", "tosylate", ["CC[N+](C)(C)C.Cc1ccc(cc1)S(=O)(=O)[O-]"]),
        ("CC[N+](C)(C)C", "bromide", ["CC[N+](C)(C)C.[Br-]"]),
    ],
)
def test_a_salt_in_words_is_added_in_its_amount(drawn, text, parts):
    assert is_note(text)
    as_label = draw(drawn)
    as_label.atoms.append(Atom(TEXT, 0, 200, text=text))
    for sketch in (noted(drawn, text), as_label):
        assert inchi(sketch) == inchi_of(".".join(parts))
        assert count_structures(to_molecule(sketch).smiles) == 1


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        ("CCN.Cl", "hydrochloride"),
        ("CC[NH3+].[Cl-]", "hydrochloride"),
        (f"CCN.{FUMARIC}", "fumarate"),
        ("CCC(=O)O[Na]", "sodium salt"),
        ("CN(C)CCOC(C)=O", "acetate"),
        ("CCCCCC", "sodium salt"),
        ("CCCCCO", "citrate"),
        ("CCCCCl", "chloride"),
    ],
)
def test_a_salt_that_is_drawn_or_cannot_form_adds_nothing(drawn, text):
    assert inchi(noted(drawn, text)) == inchi_of(drawn)


def test_a_fraction_may_end_a_label():
    sketch = write(draw("NCCc1ccccc1"), 0, "NH2·½H2SO4")
    assert inchi(sketch) == inchi_of(f"NCCc1ccccc1.NCCc1ccccc1.{SULFURIC}")


def test_a_racemic_hemihydrate_has_no_defined_centre_in_either_copy():
    molecule = to_molecule(noted(AMINE, Note("and1", 1), "hemihydrate"))
    assert molecule.inchi == inchi_of("CC(N)Cc1ccccc1.CC(N)Cc1ccccc1.O")


def test_notes_follow_their_atoms_when_others_are_dropped():
    notes = [Note("rac"), Note("abs", 0), Note("or1", 2)]
    sketch = Sketch([Atom("C", x, 0) for x in range(3)], [], notes)
    assert sketch.without({0}).notes == [Note("rac"), Note("or1", 1)]


@pytest.mark.parametrize(
    "sketch", [noted("CC", Note("or1", 2)), Sketch([Atom(TEXT, 0, 0, text="hydrochloride")])]
)
def test_a_note_needs_something_to_be_beside(sketch):
    with pytest.raises(InvalidMolecule):
        to_molecule(sketch)
