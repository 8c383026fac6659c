"""Compounds from the lists and tables that are printed by Markush structures."""

from dataclasses import replace

import numpy as np
import pytest

import molxlate
from literal_graphs import sketch_of
from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import TEXT
from molxlate.documents.finding.detector import Layout
from molxlate.documents.r_groups import compounds
from molxlate.documents.text.page_text import PageText
from molxlate.results.document import Structure
from molxlate.results.options import Options
from molxlate.results.reading import Kind, Reading
from pictures import captioned, drawing, inchi
from printed import HEIGHT, WIDTH, at, paragraph, printed, ring, words

_BLANK = np.zeros((HEIGHT, WIDTH), np.uint8)


def read_as(smiles, *names):
    """A reading whose iodines are these variables. With a `*`, it is a fragment."""
    if "*" in smiles:
        return Reading(smiles=smiles, confidence=0.9, kind=Kind.FRAGMENT)
    sketch, left = sketch_of(smiles), list(names)
    sketch.atoms = [
        replace(atom, symbol=TEXT, text=left.pop(0)) if atom.symbol == "I" else atom
        for atom in sketch.atoms
    ]
    molecule, kind = to_molecule(sketch), Kind.MARKUSH if names else Kind.MOLECULE
    atoms, bonds = tuple(sketch.atoms), tuple(sketch.bonds)
    return Reading(molecule.inchi, molecule.smiles, "", 0.9, kind, atoms=atoms, bonds=bonds)


ACID, AMINE = read_as("IC(=O)O", "R"), read_as("ICCN", "R")
PAIR = read_as("IC(=O)NI", "R¹", "R²")


def extracted(drawn, *contents, scanned=False):
    """`drawn` holds each structure's box, reading and perhaps label."""
    with printed(*(ring(box) for box, *_ in drawn), *contents, scanned=scanned) as page:
        scale = page.size[0] / WIDTH
        text = PageText(page, [box._make(np.multiply(box, scale)) for box, *_ in drawn])
        structures = [Structure(number, *each) for number, each in enumerate(drawn, start=1)]
        layout = Layout(_BLANK, _BLANK, _BLANK, _BLANK, 2 / scale)
        return compounds.with_compounds(structures, text, layout, Options())


def made(structures):
    return [(each.template, each.label, each.inchi) for each in structures if each.template]


def rows(*expected):
    return [(template, label, inchi(smiles)) for template, label, smiles in expected]


def lines(x, y, *texts):
    return "".join(words(text, x, y + 12 * row) for row, text in enumerate(texts))


def table(xs, y, *cells):
    return "".join(
        words(text, x, y + 14 * index)
        for index, row in enumerate(cells)
        for x, text in zip(xs, row.split("|"), strict=True)
    )


@pytest.mark.parametrize("scanned", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        ("3a: R = Me (91%)", "3b: R = CF3 (58%)"),
        ("R = Me, 3a, 91%", "R = CF3, 3b, 58%"),
        ("3a, R = Me, 91%", "3b, CF3, 58%"),
        ("R = Me, 3a", "CF3, 3b"),
        ("3a; R = Me, -", "3b; R = CF3, 58%"),
        ("3a      R = Me", "3b      R = CF3"),
        ("R = Me (3a), CF3 (3b)",),
        ("3a,b R = Me, CF3",),
        ("a: R = Me", "b: R = CF3"),
    ],
)
def test_a_list_makes_a_row_for_each_number(texts, scanned):
    found = extracted([(at(100, 50), ACID, "3")], lines(80, 120, *texts), scanned=scanned)
    assert made(found) == rows((1, "3a", "CC(=O)O"), (1, "3b", "FC(F)(F)C(=O)O"))
    assert [(each.number, each.box) for each in found[1:]] == [(2, None), (3, None)]
    assert all(
        0.5 < each.confidence < 0.9 if scanned else each.confidence == 0.9 for each in found[1:]
    )


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["R1 = R2 = H"], [("7", "C(=O)N")]),
        (["R1 = Me", "R2 = Et"], [("7", "CC(=O)NCC")]),
        (["R1 = Me; R2 = H, Et"], [("", "CC(=O)N"), ("", "CC(=O)NCC")]),
        (["7a R1 = H", "7b R1 = Me", "R2 = Et"], [("7a", "C(=O)NCC"), ("7b", "CC(=O)NCC")]),
        (
            ["7a R1 = H,", "R2 = Me", "7b R1 = Me,", "R2 = H"],
            [("7a", "C(=O)NC"), ("7b", "CC(=O)N")],
        ),
        (
            ["7a R1 = H      R2 = Me", "7b R1 = Me    R2 = H"],
            [("7a", "C(=O)NC"), ("7b", "CC(=O)N")],
        ),
    ],
)
def test_several_variables_are_defined_together(texts, expected):
    found = extracted([(at(100, 50), PAIR, "7")], lines(90, 120, *texts))
    assert made(found) == rows(*((1, *row) for row in expected))


@pytest.mark.parametrize(
    ("reading", "text", "why"),
    [
        (ACID, "R = alkyl", "alkyl is a variable"),
        (ACID, "R = H, halogen", "halogen is not a known group"),
        (ACID, "3a R = Qq", "3a not resolved"),
        (PAIR, "R1 = H, Me; R2 = H, Et", "not paired"),
        (PAIR, "R1 = H", "R² is a variable"),
        (PAIR, "R1 = R2 = R3 = H", "R3 is defined, but was not found"),
    ],
)
def test_what_is_open_stays_a_markush_row_that_says_why(reading, text, why):
    (template,) = extracted([(at(100, 50), reading)], lines(80, 120, text))
    assert why in template.warning


def test_each_list_goes_to_its_own_structure():
    drawn = [(at(40, 50), ACID), (at(130, 50), AMINE), (at(220, 50), read_as("CCO"))]
    drawn += [(at(40, 150), AMINE)]
    found = extracted(
        drawn,
        lines(35, 115, "1 R = Me", "2 R = Et"),
        lines(125, 115, "3 R = Ph"),
        lines(215, 115, "4 R = Cl"),  # its structure's R was misread
        lines(100, 178, "5 R = F"),
        paragraph(20, 230),
    )
    assert made(found) == rows(
        (1, "1", "CC(=O)O"), (1, "2", "CCC(=O)O"), (2, "3", "c1ccccc1CCN"), (4, "5", "FCCN")
    )


def test_a_list_between_two_structures_is_unsure_unless_their_numbers_decide():
    def between(*labels):
        drawn = zip((at(60, 50), at(200, 50)), (ACID, AMINE), labels, strict=True)
        return extracted(list(drawn), words("2a R = Me", 133, 78))[2]

    assert between("", "").confidence < 0.8
    assert (between("1", "2").template, between("2", "1").template) == (2, 1)


def test_letters_define_each_structure_with_a_range_of_them():
    drawn = [(at(60, 50), ACID, "1a,b"), (at(200, 50), AMINE, "2a-b")]
    found = extracted(drawn, lines(120, 125, "a R = H", "b R = Me"))
    assert [row[:2] for row in made(found)] == [(1, "1a"), (1, "1b"), (2, "2a"), (2, "2b")]


def test_a_value_may_be_drawn():
    drawn = [(at(40, 60), ACID), (at(170, 30), read_as("*C1CC1")), (at(170, 90), read_as("*OC"))]
    found = extracted(drawn, words("9a, R =", 125, 58), words("9b, R =", 125, 118))
    assert made(found) == rows((1, "9a", "C1CC1C(=O)O"), (1, "9b", "COC(=O)O"))
    assert found[-1].confidence == pytest.approx(0.9 * 0.9)


def test_drawn_values_may_follow_one_name():
    fragments = [(120, 140, "*C1CC1", "9a"), (180, 140, "*OC", "9b"), (120, 220, "*N", "9c")]
    drawn = [(at(x, y), read_as(smiles), label) for x, y, smiles, label in fragments]
    found = extracted([(at(80, 70), ACID, "9"), *drawn], words("R =", 90, 160), paragraph(20, 300))
    assert [row[1] for row in made(found)] == ["9a", "9b", "9c"]


@pytest.mark.parametrize("scanned", [False, True])
def test_a_table_has_a_column_for_each_variable(scanned):
    cells = "Entry|R1|R2|Product|E/Z", "1|Ph|H|7a|3:1", "2|4-MeOC6H4|Me|7b|2:1", "3|aryl|H|7c|1:1"
    drawn = [(at(60, 30), read_as("IC=O", "R¹"), "6"), (at(200, 30), PAIR, "7")]
    contents = table((40, 90, 170, 220, 290), 130, *cells), paragraph(20, 190)
    found = extracted(drawn, *contents, scanned=scanned)
    assert made(found) == rows((2, "7a", "c1ccccc1C(=O)N"), (2, "7b", "COc1ccc(cc1)C(=O)NC"))
    assert "7c not resolved" in found[1].warning


def test_a_table_of_drawn_values_serves_two_series():
    drawn = [(at(60, 30), ACID, "4"), (at(200, 30), AMINE, "5"), (at(110, 140), read_as("*C1CC1"))]
    contents = table((40, 100, 220), 130, "Cpd|R|IC50"), words("5a", 40, 170), words("3", 220, 170)
    found = extracted(drawn, *contents, table((40, 125, 220), 210, "4a|Me|12"))
    assert made(found) == rows((1, "4a", "CC(=O)O"), (2, "5a", "C1CC1CCN"))


def test_too_many_compounds_are_refused(monkeypatch):
    monkeypatch.setattr(compounds, "MOST_COMPOUNDS", 2)
    (template,) = extracted([(at(100, 50), ACID)], lines(80, 120, "R = H, Me, Et"))
    assert "at most 2 compounds" in template.warning


SCAFFOLD = "*c1ccc(C(=O)NC2CC2)cc1"


def test_a_picture_that_defines_its_variable_is_that_molecule():
    picture = captioned(drawing(SCAFFOLD, ["R"]), "R = OMe")
    assert molxlate.read(picture).inchi == inchi(SCAFFOLD.replace("*", "CO"))
    assert molxlate.read(picture, min_confidence=1).withheld


@pytest.mark.parametrize("text", ["R = H, Me", "R = alkyl", "X = Cl", "3a"])
def test_a_picture_that_does_not_is_a_markush_structure(text):
    assert molxlate.read(captioned(drawing(SCAFFOLD, ["R"]), text)).kind is Kind.MARKUSH


def test_extract_gives_the_compounds_rows_of_their_own():
    picture = captioned(drawing(SCAFFOLD, ["R"]), "R = H (3a), Cl (3b)")
    found = molxlate.extract(picture).export()
    assert [(row["kind"], row["template"]) for row in found] == [
        ("markush", None),
        *[("molecule", 1)] * 2,
    ]
    assert (found[2]["label"], found[2]["InChI"]) == ("3b", inchi(SCAFFOLD.replace("*", "Cl")))


def test_a_molecule_over_a_list_is_doubted_for_its_lost_variable():
    listed = lines(80, 120, "3a, R = Me", "3b, R = CF3")
    [found] = extracted([(at(100, 50), read_as("NC(=O)O"), "3a, 3b")], listed)
    assert found.confidence < 0.5
    assert "R is defined, but was not found" in found.warning
