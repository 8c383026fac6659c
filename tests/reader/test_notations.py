"""What chemists draw besides plain skeletons, from pixels, with the shipped weights."""

import cmath
import math
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rdkit import Chem

import molxlate
from molxlate.chem.sketch import BRACKET, TEXT, Bond, BondKind
from molxlate.reader.long_bonds import long_bonds
from molxlate.synth import render
from molxlate.synth.figure import Figure, Node
from molxlate.synth.labels import label_atoms
from molxlate.synth.layout import rdkit_layout, to_figure
from molxlate.synth.lettering import HELVETICA_LIKE, Lettering
from molxlate.synth.strokes import StrokeStyle
from pictures import captioned, drawing, inchi

BOND = 54
LETTERS = Lettering(HELVETICA_LIKE, 20)
STROKES = StrokeStyle(2, 9, 6, 11, 7, dashes_along=False, hollow_wedges=False, wave_length=12)


def laid_out(smiles):
    figure = to_figure(rdkit_layout(Chem.MolFromSmiles(smiles), Random(1)))
    for node in figure.nodes:
        node.at *= BOND
    return figure


def inked(figure):
    rng = Random(0)
    label_atoms(figure, rng)
    ink = render.blank_paper(figure, LETTERS, BOND)
    render.draw_bonds(ink, figure, LETTERS, STROKES, rng)
    render.write_labels(ink, figure, LETTERS)
    return ink


def with_repeats(count):
    """Phenylpentanoic acid, with a carbon of its chain in brackets."""
    figure = laid_out("OC(=O)CCCCc1ccccc1")
    ink, points = inked(figure), figure.points()
    left, right = sorted(((points[4] + points[other]) / 2 for other in (3, 5)), key=np.real)
    rises = np.linspace(-1, 1, 9)
    for at, inward in (left, 8), (right, -8):
        STROKES.line(ink, *(at + 23j * rises + inward * rises**2).tolist())
    small = Lettering(HELVETICA_LIKE, 15)
    small.write(ink, small.set(count), right + 11 + 22j)
    return ~ink


UNSURE = pytest.mark.xfail(reason="the speller is unsure of this digit alone, so there is no InChI")


@pytest.mark.parametrize("count", [2, 4, 12, *(pytest.param(n, marks=UNSURE) for n in (3, 6))])
def test_brackets_are_written_out_as_often_as_their_number_says(count):
    reading = molxlate.read(with_repeats(str(count)))
    assert reading.inchi == inchi(f"OC(=O)CCC{'C' * count}c1ccccc1")


@pytest.mark.parametrize("count", ["n", "m", "x"])
def test_a_polymer_has_no_inchi(count):
    reading = molxlate.read(with_repeats(count), min_confidence=0)
    assert not reading.inchi
    assert [atom.symbol for atom in reading.atoms].count(BRACKET) == 2


def test_a_donor_on_a_metal_is_not_taken_for_a_cation():
    figure = Figure([Node(TEXT, 0j, text="Pt")], [])
    for turn, symbol in enumerate(("P", "P", "Cl", "Cl")):
        out = cmath.rect(BOND, (turn + 0.5) * math.pi / 2)
        ligand = figure.add(Node(symbol, 1.4 * out))
        figure.bonds.append(Bond(ligand, 0))
        for angle in (-1.1, 0, 1.1) if symbol == "P" else ():
            methyl = Node("C", out * (1.4 + cmath.rect(1, angle)), hydrogens=3)
            figure.bonds.append(Bond(ligand, figure.add(methyl)))
    reading = molxlate.read(~inked(figure), min_confidence=0)
    assert reading.inchi == inchi("C[P+](C)(C)[Pt-2](Cl)(Cl)[P+](C)(C)C")


@pytest.mark.parametrize(("note", "added"), [("2 HCl", "Cl.Cl"), ("3 HBr", "Br.Br.Br")])
def test_an_amount_counts_across_a_space(note, added):
    amine = "NCCNCc1ccncc1"
    reading = molxlate.read(captioned(drawing(amine), note), min_confidence=0)
    assert reading.inchi == inchi(f"{amine}.{added}")


def test_a_bond_may_be_longer_than_the_linker_sees():
    smiles = "c1(c(C(C)C)cc(Cl)cc1C(C)C)-c1c(C(C)C)cc(O)cc1C(C)C"
    figure = laid_out(smiles)
    step = figure.nodes[13].at - figure.nodes[0].at
    figure.swing(0, 13, figure.nodes[0].at + 5 * step, step)
    assert molxlate.read(~inked(figure), min_confidence=0).inchi == inchi(smiles)


def test_only_a_thin_stroke_that_passes_no_atom_is_a_long_bond():
    def found(points, rows):
        ink = np.zeros((60, 140), np.uint8)
        ink[rows, 20:120] = 255
        is_open = np.zeros((len(points),) * 2, bool)
        is_open[0, 1] = True
        return long_bonds(ink, np.array(points, float), is_open, 24).tolist()

    ends, thin = [(20, 30), (120, 30)], np.s_[29:31]
    assert found(ends, thin) == found([*ends, (70, 45)], thin) == [[0, 1]]
    assert found([*ends, (70, 31)], thin) == found(ends, np.s_[15:45]) == found(ends, 50) == []


@pytest.mark.parametrize(
    ("ring", "arms"),
    [
        ([80, 40 + 36j, -40 + 36j, -80, -40 - 36j, 40 - 36j], [-44j, 44j, -36j, 44j, -44j]),
        (
            [72 + 32j, 15 + 17j, -42 + 32j, -72 - 20j, -15 - 5j, 42 - 20j],
            [55 - 15j, 24 + 44j, -55 - 15j, -55 + 15j, -24 - 44j],
        ),
    ],
    ids=["Haworth", "chair"],
)
def test_glucose_in_perspective(ring, arms):
    nodes = [Node(symbol, 1.3 * at) for symbol, at in zip("CCCCCO", ring, strict=True)]
    figure = Figure(nodes, [Bond(at, (at + 1) % 6) for at in range(6)])
    figure.bonds[1].kind = BondKind.BOLD
    for at, arm in enumerate(arms):
        text = "CH2OH" if at == 4 else "HO" if arm.real < -30 else "OH"
        group = Node(TEXT, nodes[at].at + 1.1 * arm, text=text, anchor=int(text == "HO"))
        figure.bonds.append(Bond(at, figure.add(group)))
    reading = molxlate.read(~inked(figure), min_confidence=0)
    assert reading.inchi == inchi("OC[C@H]1O[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O")


def test_a_molecule_of_three_hundred_atoms():
    smiles = "NCC(=O)" + "N[C@@H](Cc1ccccc1)C(=O)NCC(=O)" * 20 + "O"
    assert molxlate.read(drawing(smiles, scale=16)).inchi == inchi(smiles)


def test_a_small_structure_on_a_slide():
    smiles = "Cc1ccc(cc1)S(=O)(=O)Nc1ccc(Cl)cn1"
    slide = Image.new("RGB", (1600, 900), "white")
    slide.paste(drawing(smiles, scale=22), (30, 620))
    ImageDraw.Draw(slide).text((1100, 30), "Lead series", "black", ImageFont.load_default(80))
    assert molxlate.read(slide, min_confidence=0).inchi == inchi(smiles)


@pytest.mark.parametrize("charge", ["", "⁻"])
def test_a_nitrogen_without_its_hydrogen_is_an_anion_only_with_a_minus(charge):
    figure = laid_out("CC(=O)NS(=O)(=O)c1ccccc1")
    figure.nodes[3].text = f"N{charge}"
    nitrogen = "[N-]" if charge else "N"
    assert molxlate.read(~inked(figure)).inchi == inchi(f"CC(=O){nitrogen}S(=O)(=O)c1ccccc1")
