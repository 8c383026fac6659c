"""Pages made of RDKit's drawings and Pillow's text, read by the shipped detector and reader."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from molxlate.documents import extraction
from molxlate.documents.extraction import read_page
from molxlate.documents.files import open_document
from molxlate.documents.pages import PicturePage
from molxlate.images.loader import load_ink
from molxlate.reader.reader import Reader
from molxlate.results.options import Options
from pictures import drawing, inchi

ASPIRIN, CAFFEINE = "CC(=O)Oc1ccccc1C(=O)O", "Cn1c(=O)c2c(ncn2C)n(C)c1=O"
AMINE, NAPROXEN = "CN(C)CCc1ccccc1", "COc1ccc2cc([C@H](C)C(=O)O)ccc2c1"
PROSE = "The mixture was stirred for 2 h, washed with brine (20 mL) and dried over MgSO4 to give"


class Sheet:
    def __init__(self, width=1300, height=900):
        self.image = Image.new("L", (width, height), 255)
        self.pen = ImageDraw.Draw(self.image)

    def draw(self, smiles, x, y, labels=(), scale=22):
        """Gives the box of the ink, whose top left corner is at x and y."""
        picture = drawing(smiles, labels, scale).convert("L")
        ink = picture.point(lambda level: 255 - level)
        ink = ink.crop(ink.getbbox())
        self.image.paste(0, (x, y), ink)
        return x, y, x + ink.width, y + ink.height

    def write(self, text, x, y, anchor="mt"):
        self.pen.text((x, y), text, 0, ImageFont.load_default(20), anchor=anchor)

    def paragraph(self, y, lines=4):
        for line in range(lines):
            self.write(f"{PROSE} {PROSE[:40]}", 40, y + 27 * line, "lt")

    def read(self):
        return read_page(PicturePage(load_ink(self.image)), Reader(), Options()).structures


def inchis(structures):
    return [structure.inchi for structure in structures]


def test_structures_among_prose_come_in_reading_order_with_their_boxes_and_labels():
    sheet, molecules = Sheet(), (ASPIRIN, CAFFEINE, NAPROXEN)
    sheet.paragraph(30)
    corners = (200, 200), (700, 180), (450, 480)
    boxes = [sheet.draw(smiles, *at) for smiles, at in zip(molecules, corners, strict=True)]
    for label, (x0, _, x1, y1) in zip(("3a", "3b", "14"), boxes, strict=True):
        sheet.write(label, (x0 + x1) / 2, y1 + 18)
    sheet.paragraph(760)
    found = sheet.read()
    assert inchis(found) == list(map(inchi, molecules))
    assert [structure.label for structure in found] == ["3a", "3b", "14"]
    assert np.allclose([s.box for s in found], np.divide(boxes, sheet.image.size * 2), atol=0.01)


def test_prose_and_a_chart_give_nothing():
    sheet = Sheet()
    sheet.paragraph(30, lines=10)
    sheet.pen.line([(200, 400), (200, 800), (900, 800)], 0, 2)
    heights = np.random.default_rng(0).integers(420, 780, 12).tolist()
    sheet.pen.line(list(zip(range(220, 900, 60), heights, strict=True)), 0, 2)
    for x in range(200, 900, 100):
        sheet.pen.line([(x, 800), (x, 808)], 0, 2)
        sheet.write(str(x), x, 815)
    assert not sheet.read()


def test_the_rules_of_a_tight_table_are_no_bonds():
    sheet, top = Sheet(), 100
    for smiles in (ASPIRIN, CAFFEINE):
        sheet.pen.line([(100, top), (900, top)], 0, 2)
        top = sheet.draw(smiles, 304, top + 4)[3] + 3
    sheet.pen.rectangle([(100, 100), (900, top)], None, 0, 2)
    sheet.pen.line([(300, 100), (300, top)], 0, 2)
    assert inchis(sheet.read()) == [inchi(ASPIRIN), inchi(CAFFEINE)]


def test_neighbours_that_nearly_touch_are_parted():
    sheet = Sheet()
    _, _, right, _ = sheet.draw("c1ccc2ccccc2c1", 200, 300)
    sheet.draw("c1ccc2ncccc2c1", right + 14, 300)
    assert inchis(sheet.read()) == [inchi("c1ccc2ccccc2c1"), inchi("c1ccc2ncccc2c1")]


@pytest.mark.parametrize("text", ["HCl", "hydrochloride"])
def test_a_written_salt_stays_with_its_own_structure(text):
    sheet = Sheet()
    x0, _, x1, y1 = sheet.draw(AMINE, 150, 300)
    sheet.write(text, (x0 + x1) / 2, y1 + 35)
    sheet.draw(CAFFEINE, 750, 270)
    assert inchis(sheet.read()) == [inchi(f"{AMINE}.Cl"), inchi(CAFFEINE)]


@pytest.mark.parametrize("plus", [False, True])
def test_drawn_ions_are_one_salt_unless_a_plus_parts_them(plus):
    sheet, ions = Sheet(), ("C[N+](C)(C)Cc1ccccc1", "[O-]C(=O)c1ccccc1")
    _, y0, x1, y1 = sheet.draw(ions[0], 200, 300)
    sheet.draw(ions[1], x1 + 70, 300)
    if plus:
        sheet.pen.text((x1 + 35, (y0 + y1) / 2), "+", 0, ImageFont.load_default(32), anchor="mm")
    assert inchis(sheet.read()) == list(map(inchi, ions if plus else [".".join(ions)]))


def test_a_label_that_says_racemate_leaves_the_centre_undefined():
    sheet = Sheet()
    x0, _, x1, y1 = sheet.draw(NAPROXEN, 300, 300)
    sheet.write("rac-7", (x0 + x1) / 2, y1 + 40)
    assert inchis(sheet.read()) == [inchi(NAPROXEN.replace("[C@H]", "C"))]


def test_a_markush_structure_is_a_result_with_a_confidence():
    sheet = Sheet()
    sheet.draw("*c1ccc(C(=O)O)cc1", 300, 300, ["R"])
    [found] = sheet.read()
    assert (found.kind, found.inchi, found.error) == ("markush", "", "")
    assert found.smiles.startswith("*c1ccc(C(=O)O)cc1 ")
    assert found.confidence > 0.5


@pytest.mark.parametrize("scale", [11, 45, 110])
def test_a_picture_of_any_resolution(scale):
    sheet = Sheet(24 * scale, 12 * scale)
    sheet.draw(ASPIRIN, scale, 2 * scale, scale=scale)
    sheet.draw(CAFFEINE, 13 * scale, 2 * scale, scale=scale)
    assert inchis(sheet.read()) == [inchi(ASPIRIN), inchi(CAFFEINE)]


def test_two_columns_are_read_one_after_the_other():
    sheet, molecules = Sheet(1000, 1300), (ASPIRIN, AMINE, CAFFEINE, NAPROXEN)
    for smiles, at in zip(molecules, ((80, 150), (80, 800), (600, 150), (560, 800)), strict=True):
        sheet.draw(smiles, *at)
    for x in (40, 530):
        for y in (*range(400, 700, 27), *range(1000, 1200, 27)):
            sheet.write(PROSE[:46], x, y, "lt")
    assert inchis(sheet.read()) == list(map(inchi, molecules))


def two_labelled():
    sheet = Sheet(1000, 560)
    for smiles, x, label in (ASPIRIN, 150, "3a"), (CAFFEINE, 650, "14"):
        x0, _, x1, y1 = sheet.draw(smiles, x, 200)
        sheet.write(label, (x0 + x1) / 2, y1 + 18)
    return sheet


@pytest.mark.parametrize(
    ("paper", "ink"), [("navy", "white"), ("royalblue", "white"), ("yellow", "black")]
)
def test_a_slide_of_any_colour_even_with_a_white_panel(paper, ink):
    image = two_labelled().image
    slide = ImageOps.colorize(image, ink, paper)
    slide.paste(image.crop((560, 120, 940, 480)), (560, 120))
    slide.save(file := BytesIO(), "PDF", resolution=100, quality=95)
    with open_document(file.getvalue()) as document, document.page(1) as page:
        found = read_page(page, Reader(), Options()).structures
    assert inchis(found) == [inchi(ASPIRIN), inchi(CAFFEINE)]
    assert [structure.label for structure in found] == ["3a", "14"]


@pytest.mark.parametrize(
    ("step", "stage", "label"),
    [
        ("find_labels", "labels", ""),
        ("with_compounds", "R groups", "3a"),
        ("with_reactions", "reactions", "3a"),
    ],
)
def test_a_fault_in_a_later_stage_keeps_what_was_found(monkeypatch, step, stage, label):
    monkeypatch.setattr(extraction, step, lambda *_: 1 / 0)
    found = read_page(PicturePage(load_ink(two_labelled().image)), Reader(), Options())
    assert inchis(found.structures) == [inchi(ASPIRIN), inchi(CAFFEINE)]
    assert found.structures[0].label == label
    assert f"{stage} failed: ZeroDivisionError" in found.error


def test_a_fault_in_one_drawing_costs_no_other(monkeypatch):
    read, divisors = Reader.read, iter((0, 1))
    monkeypatch.setattr(Reader, "read", lambda *given: 1 / next(divisors) and read(*given))
    failed, other = sorted(two_labelled().read(), key=lambda structure: structure.inchi)
    assert "ZeroDivisionError" in failed.error
    assert {failed.label, other.label} == {"3a", "14"}
    assert other.inchi in (inchi(ASPIRIN), inchi(CAFFEINE))


def test_an_acid_near_a_structure_with_no_base_is_no_salt():
    sheet = Sheet()
    x0, _, x1, y1 = sheet.draw("ClCCc1ccccc1", 150, 300)
    sheet.write("HCl", (x0 + x1) / 2, y1 + 60)
    assert inchis(sheet.read()) == [inchi("ClCCc1ccccc1")]
