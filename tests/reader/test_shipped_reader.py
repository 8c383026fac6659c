"""The shipped weights, from picture to InChI."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rdkit import Chem
from rdkit.Chem import Draw, rdChemReactions

import molxlate
from pictures import captioned, drawing, inchi, side_by_side

CAFFEINE = "Cn1cnc2c1c(=O)n(C)c(=O)n2C"
NAPROXEN = "COc1ccc2cc([C@H](C)C(=O)O)ccc2c1"


def test_the_example():
    reading = molxlate.read(Path(__file__).parents[2] / "examples/caffeine.png")
    assert reading.inchi == inchi(CAFFEINE)
    assert reading.confidence > 0.9
    assert not reading.warning


@pytest.mark.parametrize(
    "smiles",
    [
        NAPROXEN,
        NAPROXEN.replace("@", "@@"),
        "C/C=C/c1ccc(O)cc1",
        "C/C=C\\c1ccc(O)cc1",
        "CC=Cc1ccc(O)cc1 |ctu:1|",  # crossed
        "C[N+](C)(C)CC(=O)[O-]",
        "[2H]c1ccc(C#N)cc1[N+](=O)[O-]",
        "[13CH3]Oc1ccc(Br)cc1I",
        "CC(=O)Oc1ccccc1C(=O)[O-].[Na+]",
        "NCCc1ccc(O)c(O)c1.Cl",
        "C[Si](C)(C)c1ccc(B(O)O)s1",
        "CC[Sn](CC)(CC)c1ccccn1",
        "C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O",
        "O=C1CCCCCCCCCCCCCCO1",
        "NCC(=O)" + "N[C@@H](Cc1ccccc1)C(=O)NCC(=O)" * 10 + "O",  # 155 atoms
    ],
)
def test_inchi_smiles_and_molfile_all_give_the_drawn_molecule(smiles):
    reading = molxlate.read(drawing(smiles))
    assert reading.inchi == inchi(smiles)
    assert inchi(reading.smiles) == Chem.MolBlockToInchi(reading.molfile) == reading.inchi


@pytest.mark.parametrize("scale", [11, 18, 45, 100])
def test_scale_comes_from_the_picture(scale):
    assert molxlate.read(drawing(NAPROXEN, scale=scale)).inchi == inchi(NAPROXEN)


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_picture_reads_the_same_and_keeps_its_own_pixels(turns):
    pixels = np.rot90(np.asarray(drawing("*c1ccc([C@H](N)CCl)cc1", ["CO<sub>2</sub>Et"])), turns)
    reading = molxlate.read(pixels)
    assert reading.inchi == inchi("CCOC(=O)c1ccc([C@H](N)CCl)cc1")
    for atom in reading.atoms:
        if atom.symbol == "C":
            x, y = round(atom.x), round(atom.y)
            assert pixels[y - 3 : y + 4, x - 3 : x + 4].min() < 128
    rows, columns = np.nonzero(pixels.min(axis=2) < 128 if pixels.ndim == 3 else pixels < 128)
    inked = columns.min(), rows.min(), columns.max(), rows.max()
    assert reading.box == pytest.approx(inked, abs=5)


@pytest.mark.parametrize("side", [300, 500, 1000])
@pytest.mark.parametrize(
    "smiles", ["c1ccncc1", "O=[N+]([O-])c1ccccc1", "CN1CCC[C@H]1c1cccnc1", "C[C@H](N)C(=O)O"]
)
def test_small_molecules_that_fill_rdkits_canvas(smiles, side):
    """Their letters are small for their bonds, and their hashed wedges are very fine."""
    picture = Draw.MolToImage(Chem.MolFromSmiles(smiles), (side, side))
    assert molxlate.read(picture).inchi == inchi(smiles)


def test_a_star_is_not_a_methyl():
    reading = molxlate.read(Draw.MolToImage(Chem.MolFromSmiles("*N1CCOCC1")))
    assert not reading.inchi
    assert "attachment point" in reading.error
    assert reading.kind == "fragment"


def test_a_radicals_dot_is_a_warning():
    assert "radical" in molxlate.read(Draw.MolToImage(Chem.MolFromSmiles("[CH2]c1ccccc1"))).warning


def test_an_arrow_is_not_a_bond():
    reaction = rdChemReactions.ReactionFromSmarts("Brc1ccccc1>>c1ccccc1", useSmiles=True)
    assert "separate structures" in molxlate.read(Draw.ReactionToImage(reaction)).error


def test_colour():
    smiles = "FC(F)c1ccc(S(N)(=O)=O)c(Cl)c1"
    assert molxlate.read(drawing(smiles, colour=True)).inchi == inchi(smiles)


@pytest.mark.parametrize(
    ("label", "group"),
    [
        ("OMe", "OC"),
        ("CF<sub>3</sub>", "C(F)(F)F"),
        ("CH<sub>3</sub>", "C"),
        ("Ph", "-c2ccccc2"),
        ("Ac", "C(C)=O"),
        ("t-Bu", "C(C)(C)C"),
        ("NHBoc", "NC(=O)OC(C)(C)C"),
        ("SO<sub>2</sub>NH<sub>2</sub>", "S(N)(=O)=O"),
    ],
)
def test_labels_are_expanded(label, group):
    assert molxlate.read(drawing("Clc1ccc(*)cc1", [label])).inchi == inchi(f"Clc1ccc({group})cc1")


def test_users_add_groups_of_their_own(tmp_path):
    picture = drawing("Clc1ccc(*)cc1", ["OMyg"])
    table = tmp_path / "groups.csv"
    table.write_text("Name;SMILES\r\nMyg;*C1CC1\r\n", encoding="utf-8-sig")
    assert "OMyg" in molxlate.read(picture).error
    for groups in (table, {"Myg": "*C1CC1"}):
        assert molxlate.read(picture, groups=groups).inchi == inchi("Clc1ccc(OC2CC2)cc1")
    with pytest.raises(ValueError, match="'Myg' needs a name and a valid SMILES"):
        molxlate.read(picture, groups={"Myg": "*C1CC"})


@pytest.mark.parametrize("label", ["R", "Ar", "X"])
def test_a_variable_is_kept_and_there_is_no_inchi(label):
    reading = molxlate.read(drawing("Clc1ccc(*)cc1", [label]))
    assert not reading.inchi
    assert f"{label} is a variable" in reading.error
    assert "*" in reading.smiles
    assert reading.kind == "markush"
    assert label in reading.smiles.split()[1]


def test_a_caption_is_passed_over():
    reading = molxlate.read(captioned(drawing(NAPROXEN), "Compound 12"))
    assert (reading.inchi, reading.warning) == (inchi(NAPROXEN), "")


@pytest.mark.parametrize("note", ["rac", "racemic", "and enantiomer", "(±)"])
def test_a_racemate_is_not_given_as_one_enantiomer(note):
    reading = molxlate.read(captioned(drawing(NAPROXEN), note))
    assert reading.inchi == inchi(NAPROXEN.replace("@", ""))
    assert "|&1:" in reading.smiles
    assert [warning.code for warning in reading.warnings] == ["stereo-group"]


@pytest.mark.parametrize(("note", "added"), [("hydrochloride", "Cl"), ("monohydrate", "O")])
def test_a_salt_in_words_is_part_of_the_molecule(note, added):
    amine = "CN(C)CCc1ccc(Br)cc1"
    assert molxlate.read(captioned(drawing(amine), note)).inchi == inchi(f"{amine}.{added}")


@pytest.mark.parametrize("colour", [(0, 0.8, 0.1), (1, 0.1, 0.1), (0.2, 0.5, 1)])
def test_a_strong_highlight_hides_nothing(colour):
    molecule = Chem.MolFromSmiles(NAPROXEN)
    ring = molecule.GetRingInfo().AtomRings()[0]
    picture = Draw.MolToImage(molecule, (600, 400), highlightAtoms=ring, highlightColor=colour)
    assert molxlate.read(picture).inchi == inchi(NAPROXEN)


def test_a_cut_structure_is_not_passed_off_as_whole():
    picture = drawing("CCCCCCCCc1ccc(O)cc1")
    carbons = sorted(atom.x for atom in molxlate.read(picture).atoms)
    reading = molxlate.read(picture.crop(((carbons[1] + carbons[2]) / 2, 0, *picture.size)))
    assert "cut by the edge" in reading.warning
    assert reading.withheld


def test_two_structures_are_not_one_mixture():
    reading = molxlate.read(side_by_side(drawing(CAFFEINE), drawing("Clc1ccccc1Br")))
    assert not reading.inchi
    assert "2 separate structures" in reading.error


def prose():
    page = Image.new("L", (500, 200), 255)
    text = "The mixture was stirred for two hours,\nthen poured on ice. Yield: 83%."
    ImageDraw.Draw(page).text((20, 60), text, 0, ImageFont.load_default(22))
    return page


@pytest.mark.parametrize(
    "picture", [prose(), np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)]
)
def test_what_is_no_molecule_gives_none(picture):
    reading = molxlate.read(picture)
    assert not reading.inchi
    assert reading.error


def test_submit_answers_where_predict_declines():
    (reading,) = molxlate.read_many([drawing("Clc1ccc(*)cc1", ["R"])], competition=True)
    assert Chem.MolFromInchi(reading.inchi).HasSubstructMatch(Chem.MolFromSmiles("Clc1ccccc1"))
