"""The shipped weights on pictures as people save them, and on those that hold no one molecule."""

from io import BytesIO
from random import Random

import numpy as np
import pytest
from PIL import Image
from rdkit import Chem
from rdkit.Chem import Draw, rdChemReactions
from rdkit.Chem.Draw import rdMolDraw2D

import molxlate
from file_variants import VARIANTS, framed, saved, scaled
from molxlate.reader.train.confidence.other_pictures import NOT_MOLECULES, ONE_COMPOUND, SEVERAL
from pictures import captioned, drawing, inchi

NAPROXEN = "COc1ccc2cc([C@H](C)C(=O)O)ccc2c1"
PLAIN = drawing(NAPROXEN).convert("L")  # with bonds of 45 pixels


@pytest.mark.parametrize("way", VARIANTS)
def test_each_way_of_saving_reads_like_the_plain_file(way):
    reading = molxlate.read(VARIANTS[way](PLAIN))
    assert (reading.inchi, reading.warning) == (inchi(NAPROXEN), "")


def test_bonds_of_fifteen_pixels():
    assert molxlate.read(saved(scaled(PLAIN, 1 / 3))).inchi == inchi(NAPROXEN)


def test_a_small_drawing_on_a_whole_page():
    page = Image.new("L", (2480, 3508), 255)
    page.paste(PLAIN, (1500, 700))
    assert molxlate.read(page).inchi == inchi(NAPROXEN)


def test_a_frame_is_not_a_ring():
    assert molxlate.read(framed(drawing("Oc1ccccc1").convert("L"))).inchi == inchi("Oc1ccccc1")


def test_a_small_molecule_may_have_a_long_name():
    picture = captioned(drawing("CCC(=O)O"), "propionic acid, technical")
    assert molxlate.read(picture).inchi == inchi("CCC(=O)O")


@pytest.mark.parametrize("side", [300, 1000])
@pytest.mark.parametrize("smiles", ["CO", "C=C", "C=O", "C#N", "CCO", "O=C=O", "ClC(Cl)Cl"])
def test_a_few_atoms_that_fill_a_canvas(request, smiles, side):
    if (smiles, side) == ("C#N", 300):
        reason = "redrawn, the lines of its triple bond lie further apart than the networks know"
        request.applymarker(pytest.mark.xfail(reason=reason))
    picture = Draw.MolToImage(Chem.MolFromSmiles(smiles), (side, side))
    reading = molxlate.read(picture)
    assert reading.inchi == inchi(smiles)
    rows, columns = np.nonzero(np.asarray(picture.convert("L")) < 200)
    for atom in reading.atoms:
        assert np.hypot(columns - atom.x, rows - atom.y).min() < 0.08 * side


@pytest.mark.parametrize(("group", "is_relative"), [("&1", True), ("o1", True), ("a", False)])
def test_a_stereo_group_leaves_its_centre_undefined(group, is_relative):
    canvas = rdMolDraw2D.MolDraw2DCairo(600, 400)
    canvas.drawOptions().addStereoAnnotation = True
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, Chem.MolFromSmiles(f"{NAPROXEN} |{group}:8|"))
    canvas.FinishDrawing()
    reading = molxlate.read(Image.open(BytesIO(canvas.GetDrawingText())))
    assert reading.inchi == inchi(NAPROXEN.replace("@", "") if is_relative else NAPROXEN)
    assert (f"|{group}:" in reading.smiles) == is_relative


def readings(make, count=2):
    rng = Random(0)
    return list(molxlate.read_many([make(rng) for _ in range(count)], workers=1))


@pytest.mark.parametrize("kind", NOT_MOLECULES)
def test_other_pictures_give_no_inchi(kind):
    for reading in readings(NOT_MOLECULES[kind]):
        assert not reading.inchi
        assert reading.confidence < 0.5


@pytest.mark.parametrize("kind", SEVERAL)
def test_several_structures_are_reported_as_such(kind):
    found = readings(SEVERAL[kind])
    assert not any(reading.smiles for reading in found)
    assert all("separate structures" in reading.error for reading in found)


def test_a_solvent_before_an_arrow_is_a_reactant():
    reaction = rdChemReactions.ReactionFromSmarts("CCO>>CCOC(=O)c1ccccc1", useSmiles=True)
    assert "reaction" in molxlate.read(Draw.ReactionToImage(reaction, (300, 250))).error


@pytest.mark.parametrize("kind", ONE_COMPOUND)
def test_a_salt_or_solvate_is_one_molecule(kind):
    assert all("." in reading.inchi for reading in readings(ONE_COMPOUND[kind]))
