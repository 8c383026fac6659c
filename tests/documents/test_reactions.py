"""Schemes that are drawn here, and read by the shipped models."""

import csv
import json
from contextlib import contextmanager

import numpy as np
import pypdfium2
import pytest
from indigo import Indigo
from matplotlib.patches import FancyArrowPatch
from PIL import Image
from rdkit import Chem

import molxlate
from molxlate.documents.extraction import read_page
from molxlate.documents.files import open_document
from molxlate.notebook.paper import blank_page, draw_structure
from molxlate.notebook.scheme import AMIDES, draw_arrow, write_example_scheme
from molxlate.reader.reader import Reader
from molxlate.results.options import Options
from printed import PROSE

ALCOHOL, ALDEHYDE, ACID = "OCc1ccccc1", "O=Cc1ccccc1", "O=C(O)c1ccccc1"
ESTER, AMINE, AMIDE = "COC(=O)c1ccccc1", "C1CCNCC1", "O=C(c1ccccc1)N1CCCCC1"


@pytest.fixture(scope="module")
def reader():
    return Reader(None)


@pytest.fixture
def scheme(tmp_path, reader):
    """Draw on `page` within the block. After it, `found` is what was read."""

    class Scheme:
        @contextmanager
        def __call__(self, structures, *arrows, size=(420, 300), changed=None):
            with blank_page(path := tmp_path / "scheme.pdf", size, "DejaVu Sans") as page:
                for at, smiles in structures.items():
                    draw_structure(page, smiles, at.real, at.imag)
                for corners in arrows:
                    draw_arrow(page, *corners)
                yield page
            if changed:
                pixels = pypdfium2.PdfDocument(path)[0].render(3, rev_byteorder=True).to_numpy()
                Image.fromarray(changed(pixels)).save(path := tmp_path / "scheme.png")
            with open_document(str(path)) as document, document.page(1) as source:
                self.found = read_page(source, reader, Options())

        def of(self, *arguments, **options):
            with self(*arguments, **options):
                pass
            return self.equations

        @property
        def equations(self):
            return {sides(reaction.smiles) for reaction in self.found.reactions}

    return Scheme()


def sides(smiles):
    halves = smiles.split()[0].split(">>")
    return tuple(frozenset(map(Chem.CanonSmiles, half.split("."))) for half in halves)


def equations(*pairs):
    return {sides(f"{before}>>{after}") for before, after in pairs}


def prose(page, x, y, lines=4):
    for line in range(lines):
        page.text(x, y + 9 * line, PROSE[line : 58 + line], size=6)


def test_pluses_join_a_side_and_the_text_on_the_arrow_is_its_conditions(scheme):
    structures = {50 + 60j: ACID, 140 + 60j: AMINE, 330 + 60j: AMIDE}
    with scheme(structures, (180 + 60j, 265 + 60j)) as page:
        page.text(100, 64, "+", size=12)
        page.text(222, 53, "HATU, DIPEA", size=8, ha="center")
        page.text(222, 73, "DMF, 2 h", size=8, ha="center")
        page.text(330, 105, "7", size=9, weight="bold")
        prose(page, 130, 150)
    (reaction,) = scheme.found.reactions
    assert (reaction.reactants, reaction.products, reaction.label) == ((1, 2), (3,), "7")
    assert reaction.conditions == "HATU, DIPEA; DMF, 2 h"
    assert scheme.equations == equations((f"{ACID}.{AMINE}", AMIDE))
    assert 0.7 < reaction.confidence <= min(each.confidence for each in scheme.found.structures)
    assert reaction.box == pytest.approx((180 / 420, 0.2, 265 / 420, 0.2), abs=0.02)


def test_a_structure_over_the_arrow_is_a_reactant_and_one_further_off_is_not(scheme):
    structures = {60 + 90j: ACID, 170 + 62j: AMINE, 310 + 90j: AMIDE, 170 + 190j: ESTER}
    assert scheme.of(structures, (120 + 90j, 230 + 90j)) == equations((f"{ACID}.{AMINE}", AMIDE))


def test_arrows_point_any_way(scheme):
    structures = {340 + 50j: ALCOHOL, 160 + 50j: ALDEHYDE, 160 + 220j: ACID, 340 + 130j: ESTER}
    arrows = (285 + 50j, 215 + 50j), (160 + 95j, 160 + 170j), (215 + 200j, 285 + 160j)
    assert scheme.of(structures, *arrows) == equations(
        (ALCOHOL, ALDEHYDE), (ALDEHYDE, ACID), (ACID, ESTER)
    )


def test_a_fork_is_a_reaction_for_each_head(scheme):
    arms = [(105 + 140j, 150 + 140j, 150 + y, 240 + y) for y in (70j, 210j)]
    assert scheme.of({55 + 140j: ACID, 300 + 70j: ESTER, 310 + 210j: AMIDE}, *arms) == equations(
        (ACID, ESTER), (ACID, AMIDE)
    )


def test_arrows_that_merge_are_one_reaction(scheme):
    arms = [(110 + y, 160 + y, 160 + 140j, 240 + 140j) for y in (80j, 200j)]
    assert scheme.of({60 + 80j: ACID, 70 + 200j: AMINE, 310 + 140j: AMIDE}, *arms) == equations(
        (f"{ACID}.{AMINE}", AMIDE)
    )


def test_arrows_in_a_row_are_one_reaction(scheme):
    arrows = (110 + 60j, 165 + 60j), (177 + 60j, 232 + 60j)
    assert scheme.of({60 + 60j: ALCOHOL, 290 + 60j: ESTER}, *arrows) == equations((ALCOHOL, ESTER))


@pytest.mark.parametrize("is_parted", [False, True])
def test_a_scheme_runs_on_to_the_next_line_unless_prose_comes_between(scheme, is_parted):
    structures = {50 + 50j: ACID, 190 + 200j: ESTER}
    with scheme(structures, (110 + 50j, 200 + 50j), size=(250, 260)) as page:
        prose(page, 20, 105, 4 * is_parted)
    assert scheme.equations == equations(*[(ACID, ESTER)] * (not is_parted))


def test_a_line_may_end_with_a_plus_or_begin_with_an_arrow(scheme):
    structures = {60 + 40j: ACID, 60 + 120j: AMINE, 230 + 120j: AMIDE, 160 + 220j: ALDEHYDE}
    arrows = (100 + 120j, 165 + 120j), (30 + 220j, 100 + 220j)
    with scheme(structures, *arrows, size=(300, 270)) as page:
        page.text(115, 44, "+", size=12)
    assert scheme.equations == equations((f"{ACID}.{AMINE}", AMIDE), (AMIDE, ALDEHYDE))


def test_an_arrow_does_not_reach_into_the_other_column(scheme):
    structures = {55 + 60j: ACID, 170 + 150j: ESTER, 275 + 80j: AMINE}
    with scheme(structures, (120 + 60j, 208 + 60j), size=(450, 330)) as page:
        prose(page, 18, 205, 12)
        prose(page, 240, 140, 16)
    assert scheme.equations == equations((ACID, ESTER))


def test_pointers_axes_and_curly_arrows_give_no_row(scheme):
    structures = {70 + 60j: ACID, 130 + 65j: AMINE, 330 + 60j: ESTER}
    pointer, axes = (330 + 100j, 330 + 150j), [(60 + 280j, end) for end in (60 + 160j, 260 + 280j)]
    with scheme(structures, pointer, *axes) as page:
        page.text(330, 165, "the ester", size=8, ha="center")
        bend = {"connectionstyle": "arc3,rad=0.7", "arrowstyle": "-|>", "mutation_scale": 9}
        page.add_artist(FancyArrowPatch((122, 50), (92, 46), color="black", lw=0.6, **bend))
    assert len(scheme.found.structures) == 3
    assert not scheme.found.reactions


@pytest.mark.parametrize("gap", [2, 2.5, 3])
def test_two_arrows_side_by_side_are_one_reaction(scheme, gap):
    arrows = (120 + 60j, 160 + 60j), (128 + (60 + gap) * 1j, 168 + (60 + gap) * 1j)
    assert scheme.of({60 + 60j: ALCOHOL, 225 + 60j: ESTER}, *arrows) == equations((ALCOHOL, ESTER))


def test_a_dashed_arrow(scheme):
    with scheme({60 + 60j: ACID, 260 + 60j: ESTER}, (190 + 60j, 200 + 60j)) as page:
        page.plot((115, 190), (60, 60), "black", linewidth=0.7, dashes=(4, 3))
    assert scheme.equations == equations((ACID, ESTER))


@pytest.mark.parametrize(
    ("other", "count"), [(ESTER, 1), (ACID, 0)], ids=["equilibrium", "resonance"]
)
def test_two_heads_go_from_left_to_right_if_anything_changes(scheme, other, count):
    shift = 3j * count
    arrows = (125 + 60j, 195 + 60j), (190 + 60j + shift, 120 + 60j + shift)
    found = scheme.of({60 + 60j: ACID, 260 + 60j: other}, *arrows)
    assert found == equations(*[(ACID, other)] * count)


@pytest.mark.parametrize(("length", "gap"), [(30, 2), (45, 1.5), (60, 2.5), (22, 3)])
def test_a_retrosynthetic_arrow_gives_no_row(scheme, length, gap):
    tip = 115 + length
    with scheme({60 + 60j: ESTER, tip + 50 + 60j: ACID}) as page:
        page.hlines((60 - gap, 60 + gap), 115, tip - gap, "black", linewidth=0.7)
        page.plot((tip - 6, tip, tip - 6), (54, 60, 66), "black", linewidth=0.7)
    assert len(scheme.found.structures) == 2
    assert not scheme.found.reactions


def test_a_sideways_scan(scheme):
    structures = {60 + 60j: ACID, 250 + 60j: ESTER}
    with scheme(structures, (115 + 60j, 195 + 60j), changed=np.rot90) as page:
        page.text(155, 53, "MeOH", size=8, ha="center")
        prose(page, 30, 150)
    assert scheme.equations == equations((ACID, ESTER))
    assert scheme.found.reactions[0].conditions == "MeOH"


def oxadiazole(left, right):
    return f"{left}c1nnc(o1){right}"


@contextmanager
def cyclisation(scheme, products, **options):
    """Of a hydrazide with R1, and R2COCl."""
    general = {50 + 45j: "*C(=O)NN |$R1;;;;$|", 310 + 45j: "*c1nnc(o1)* |$R1;;;;;;R2$|"}
    with scheme(general | products, (180 + 45j, 250 + 45j), **options) as page:
        page.text(100, 49, "+  R²COCl", size=9)
        yield


def left_variable(structure):
    return min(structure.reading.atoms, key=lambda atom: atom.x).text


def hydrazide_of(found, reaction, *, is_left):
    """That of the halogen at one end of its product."""
    atoms = found.structures[reaction.products[0] - 1].reading.atoms
    end = (min if is_left else max)(atoms, key=lambda atom: atom.x)
    return Chem.CanonSmiles(f"NNC(=O)c1ccc({end.symbol})cc1")


FLUORO, CHLORO = "c2ccc(F)cc2", "c2ccc(Cl)cc2"


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_position_decides_in_a_symmetric_core(scheme, is_mirrored):
    ends = ["Fc2ccc(cc2)", CHLORO] if is_mirrored else ["Clc2ccc(cc2)", FLUORO]
    with cyclisation(scheme, {200 + 150j: oxadiazole(*ends)}):
        pass
    (general, made), (_, template, _, hydrazide) = scheme.found.reactions, scheme.found.structures
    assert sides(general.smiles) == sides("*C(=O)NN.*C(=O)Cl>>*c1nnc(*)o1")
    is_left = left_variable(template) == "R¹"
    assert hydrazide.smiles == hydrazide_of(scheme.found, made, is_left=is_left)


@pytest.mark.parametrize("is_left", [True, False])
def test_colour_overrules_position(scheme, is_left):
    def with_red(pixels):
        """The left variable of the general product, and one half of the drawn one."""
        pixels = pixels.copy()
        pixels[:270, 780:900, 0] = 255
        pixels[300:, np.s_[:590] if is_left else np.s_[610:], 0] = 255
        return pixels

    with cyclisation(scheme, {200 + 150j: oxadiazole("Fc2ccc(cc2)", CHLORO)}, changed=with_red):
        pass
    (_, made), (_, template, _, hydrazide) = scheme.found.reactions, scheme.found.structures
    is_red = left_variable(template) == "R¹"
    assert hydrazide.smiles == hydrazide_of(scheme.found, made, is_left=is_left == is_red)


def test_a_list_s_compounds_are_products_but_not_those_after_a_paragraph(scheme):
    general = {60 + 45j: "*C(=O)O |$R;;;$|", 260 + 45j: "*C(=O)OC |$R;;;;$|", 100 + 240j: ESTER}
    with scheme(general, (115 + 45j, 200 + 45j)) as page:
        page.text(235, 90, "2a: R = Et", size=8)
        page.text(235, 101, "2b: R = Bn", size=8)
        prose(page, 60, 150)
    made = [each for each in scheme.found.reactions if each.template == 1]
    assert [(each.label, sides(each.smiles)) for each in made] == [
        ("2a", sides("CCC(=O)O>>CCC(=O)OC")),
        ("2b", sides("OC(=O)Cc1ccccc1>>COC(=O)Cc1ccccc1")),
    ]


class TestTheSampleScheme:
    MADE = "O=C(Cl)c1ccccc1.NCc1ccccc1", "O=C(Cl)c1ccc(Cl)cc1.NC1CCCCC1", "O=C(Cl)c1ccco1.CC(C)N"
    ALL = (
        sides("*C(=O)Cl.*N>>*C(=O)N*"),
        *map(sides, map(">>".join, zip(MADE, AMIDES.values(), strict=True))),
    )

    @pytest.fixture
    def path(self, tmp_path):
        return write_example_scheme(tmp_path / "scheme.pdf")

    def test_each_product_has_a_reaction_and_its_drawn_reactant_a_row(self, path):
        document = molxlate.extract(path, workers=1)
        assert tuple(sides(each.smiles) for each in document.reactions) == self.ALL
        general, first, *_ = document.export_reactions()
        assert (general["reactants"], general["products"], general["template"]) == ("1", "2", None)
        assert (first["label"], first["reactants"], first["template"]) == ("3a", "6", 1)
        assert first["conditions"] == "pyridine; 20 °C, 2 h; 92%"
        assert [(s.box, s.template, s.formula) for s in document.structures[5:]] == [
            (None, 1, formula) for formula in ("C7H5ClO", "C7H4Cl2O", "C5H3ClO2")
        ]
        assert document._repr_html_().count('alt="the reaction"') == 4

    def test_indigo_reads_its_files(self, path, tmp_path):
        for suffix in "rdf", "jsonl", "csv":
            molxlate.extract_files(
                path, tmp_path / "s.csv", reactions=tmp_path / f"r.{suffix}", workers=1
            )
        indigo = Indigo()
        records = list(indigo.iterateRDFile(str(tmp_path / "r.rdf")))
        lines = list(map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines()))
        with (tmp_path / "r.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        assert [record.getProperty("label") for record in records] == ["3", *AMIDES]
        for reactions in (
            records,
            [indigo.loadReaction(line["rxnfile"]) for line in lines],
            [indigo.loadReaction(row["SMILES"]) for row in rows],
        ):
            assert reactions[0].countReactants() == 2
            assert tuple(sides(each.smiles()) for each in reactions[1:]) == self.ALL[1:]
