from collections import Counter
from random import Random

import cv2
import numpy as np
import pytest

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import TEXT, Atom, BondKind, Sketch
from molxlate.images.geometry import window
from molxlate.synth import cdk, damage, pictures
from molxlate.synth.drawing import Drawing, Glyph
from molxlate.synth.lettering import HELVETICA_LIKE, Lettering
from molxlate.synth.molecules import UndrawableError, parse, sample, standard_inchi
from molxlate.synth.styles import SHARES, Style, draw, wear

every_style = pytest.mark.parametrize("style", list(SHARES))  # CDK only where it is installed
SKELETON = "CC1CCC2CC(C)CC(CCC)C2C1"


def ink_near(drawing, point, reach):
    x, y = point.astype(int).tolist()
    return window(drawing.ink, x - reach, y - reach, 2 * reach + 1, 2 * reach + 1)


def middle(drawing, bond):
    return drawing.points[[bond.begin, bond.end]].mean(axis=0)


def unlabelled(drawing):
    """Bonds between carbons that are seldom written out, unlike methyls."""
    return [
        b for b in drawing.bonds if max(drawing.hydrogens[b.begin], drawing.hydrogens[b.end]) < 3
    ]


@every_style
@pytest.mark.parametrize("seed", range(4))
def test_positions_lie_on_the_ink(style, seed):
    clean = draw(parse(SKELETON), style, Random(seed))
    assert len(clean.points) >= 15
    for point in clean.points:  # a vertex, or the C of a label
        assert ink_near(clean, point, round(clean.bond_length / 5)).max() > 100
    bow = round(clean.bond_length / 12) if style is Style.HAND else 1
    for bond in unlabelled(clean):
        assert ink_near(clean, middle(clean, bond), bow).max() > (
            50 if style is Style.DATABASE else 100
        )


@every_style
@pytest.mark.parametrize("seed", range(4))
def test_positions_follow_the_wear(style, seed):
    clean = draw(parse(SKELETON), style, Random(seed))
    worn = wear(clean, style, Random(seed))
    hits = [ink_near(worn, middle(worn, bond), 1).max() > 40 for bond in unlabelled(worn)]
    assert np.mean(hits) > 0.55  # the competition's wear erases whole strokes


def assert_positions_on_the_ink(drawing):
    """Within a hand's bow of a bond's middle, and within a label's radius of an atom."""
    for point in drawing.points:
        assert ink_near(drawing, point, round(drawing.bond_length / 4)).max() > 40
    for bond in unlabelled(drawing):
        reach = max(1, round(drawing.bond_length / 10))
        assert ink_near(drawing, middle(drawing, bond), reach).max() > 40


@pytest.mark.parametrize("style", [Style.DATABASE, Style.HAND])
@pytest.mark.parametrize("seed", range(4))
def test_positions_follow_a_tilt(style, seed):
    clean = draw(parse(SKELETON), style, Random(seed))
    assert_positions_on_the_ink(clean)
    assert_positions_on_the_ink(damage.askew(clean, Random(seed)))


@pytest.mark.parametrize(
    "matrix",
    [
        [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
        [(1.6, 0.3, -90), (-0.2, 1.4, 40), (0, 0, 1)],
        [(1, 0, 0), (0, 1, 0), (1e-3, -5e-4, 1)],
    ],
    ids=["quarter turn", "shear", "perspective"],
)
def test_a_warp_moves_positions_with_their_pixels(matrix):
    ink, points = np.zeros((120, 200), np.uint8), np.array([(20, 30), (170, 40), (90, 100)])
    for x, y in points:
        ink[y - 3 : y + 3, x - 3 : x + 3] = 255
    glyphs = [Glyph("N", 87, 93, 100)]
    dots = Drawing(ink, 30, points.astype(float), ["C"] * 3, [0] * 3, [0] * 3, [], glyphs)
    warped = dots.warped(np.array(matrix, float))

    rows, columns = np.nonzero(warped.ink)
    inked, weights = np.stack([columns, rows], axis=1) + 0.5, warped.ink[rows, columns]
    for point in warped.points:
        near = np.linalg.norm(inked - point, axis=1) < 15
        assert np.average(inked[near], 0, weights[near]) == pytest.approx(point, abs=0.2)
    (glyph,) = warped.glyphs
    centre = (glyph.left + glyph.right) / 2, glyph.middle
    assert centre == pytest.approx(warped.points[2], abs=0.2)
    zoom = (weights.sum() / ink.sum()) ** 0.5
    assert warped.bond_length == pytest.approx(30 * zoom, rel=0.05)


@pytest.mark.parametrize("style", sorted({Style.COMPETITION, Style.INDIGO, Style.CDK} & {*SHARES}))
@pytest.mark.parametrize("faithful", [True, False])
@pytest.mark.parametrize("smiles", [SKELETON, "C1CCC(CC1)C1CCCC1[13CH2]C(Br)CCN"])
def test_a_toolkit_is_registered_within_a_pixel(style, faithful, smiles):
    for seed in range(3):
        drawing = draw(parse(smiles), style, Random(seed), faithful=faithful)
        rows, columns = np.nonzero(drawing.ink)
        inked = np.stack([columns, rows], axis=1) + 0.5
        for bond in unlabelled(drawing):
            if drawing.symbols[bond.begin] == drawing.symbols[bond.end] == "C":
                along = drawing.points[bond.end] - drawing.points[bond.begin]
                across = np.array([-along[1], along[0]]) / np.linalg.norm(along)
                offsets = inked - middle(drawing, bond)
                near = np.linalg.norm(offsets, axis=1) < 7
                weights = drawing.ink[rows, columns][near]
                assert abs(np.average(offsets[near] @ across, weights=weights)) < 0.75


@pytest.mark.parametrize("smiles", ["[13CH3]CC[15NH3+]", "[125I]C#C[28SiH3]", "[Ca+2]"])
def test_indigo_leaves_no_marker_beside_a_long_label(smiles):
    for seed in range(6):
        drawing = draw(parse(smiles), Style.INDIGO, Random(seed))
        rows, columns = np.nonzero(drawing.ink)
        inked = np.stack([columns, rows], axis=1)
        farthest = np.linalg.norm(inked[:, None] - drawing.points, axis=2).min(axis=1).max()
        assert farthest < 1.5 * drawing.bond_length


@every_style
@pytest.mark.parametrize("faithful", [True, False])
def test_a_seed_fixes_the_drawing(style, faithful):
    def drawn(seed):
        rng = Random(seed)
        clean = draw(parse("C[C@H](N)c1ccccc1"), style, rng, faithful=faithful)
        return wear(clean, style, rng).ink

    assert np.array_equal(drawn(1), drawn(1))
    assert not np.array_equal(drawn(1), drawn(2))


@every_style
def test_the_truth_holds_wedges_charges_isotopes_and_salts(style):
    drawing = draw(parse("[2H]C[C@H](F)C[N+](C)(C)[13CH3].[Br-]"), style, Random(0))
    assert {"D", "F", TEXT} <= set(drawing.symbols)
    charged = {(s, c) for s, c in zip(drawing.symbols, drawing.charges, strict=True) if c}
    assert charged == {("N", 1), ("Br", -1)}
    kinds = Counter(bond.kind for bond in drawing.bonds)
    assert kinds[BondKind.WEDGE] + kinds[BondKind.HASH] == 1
    bonded = {end for bond in drawing.bonds for end in (bond.begin, bond.end)}
    assert drawing.symbols.index("Br") not in bonded


@every_style
@pytest.mark.parametrize(
    "smiles",
    [
        "CC(CO)=NOC",  # Indigo would give it a geometry
        "CC=CC(=O)c1ccccc1",
        "C/C=C/C=CC(C)=NO",  # RDKit would not cross these
        "C/C=C\\C[C@H](N)C(=O)O",
        "O=C1OCc2ccccc2C/C=C/COc2ccccc2CCN1",  # a trans bond in a ring
        "C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O",
        "O=c1cccc[nH]1",
    ],
)
def test_a_faithful_drawing_shows_its_molecule(style, smiles):
    for seed in range(3):
        drawing = draw(parse(smiles), style, Random(seed))
        atoms = zip(drawing.symbols, drawing.points.tolist(), drawing.charges, strict=True)
        sketch = Sketch([Atom(symbol, x, y, c) for symbol, (x, y), c in atoms], drawing.bonds)
        assert to_molecule(sketch).inchi == standard_inchi(parse(smiles))


def test_without_cdk_its_style_says_what_to_install(monkeypatch):
    monkeypatch.setattr(cdk, "has_cdk", lambda: False)
    monkeypatch.setattr(cdk, "_server", cdk._server.__wrapped__)
    with pytest.raises(ValueError, match="libcdk-java"):
        draw(parse("CCO"), Style.CDK, Random(0))


def test_training_meets_ions_that_its_list_lacks():
    rng = Random(0)
    molecules = [sample(["CC(=O)NCCO"], rng) for _ in range(400)]
    ions = {(atom.GetSymbol(), atom.GetFormalCharge()) for m in molecules for atom in m.GetAtoms()}
    assert {(symbol, charge) for symbol in "CNO" for charge in (1, -1)} <= ions


def test_a_ball_is_spelt_as_a_variable():
    ink, lettering = np.zeros((60, 60), np.uint8), Lettering(HELVETICA_LIKE, 20)
    (glyph,) = lettering.write(ink, lettering.set("●"), 30 + 30j)
    left, top, width, height = cv2.boundingRect(ink)
    assert glyph.character == "R"
    assert (left + width / 2, top + height / 2) == pytest.approx((30, 30), abs=1)


def test_the_pen_circles_benzene_but_not_pyridone():
    def circled(smiles):
        drawings = (draw(parse(smiles), Style.PEN, Random(seed)) for seed in range(60))
        return any(bond.kind is BondKind.AROMATIC for drawing in drawings for bond in drawing.bonds)

    assert circled("Oc1ccccc1")
    assert not circled("O=c1cccc[nH]1")


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [("CN(C)[O]", "radicals"), ("*CC", "no standard InChI"), ("C" * 300, "bonds across")],
)
def test_what_cannot_be_shown_is_refused(smiles, cause):
    with pytest.raises(UndrawableError, match=cause):
        draw(parse(smiles), Style.PEN, Random(0))


@pytest.mark.parametrize("seed", range(4))
def test_competition_margins_are_a_bond_and_a_pixel(seed, monkeypatch):
    monkeypatch.setattr("molxlate.synth.damage._speckle", lambda *_: None)
    monkeypatch.setattr("molxlate.synth.damage._drop_pixels", lambda *_: None)
    monkeypatch.setattr("molxlate.synth.damage._binary", lambda ink, _: ink)
    drawing = pictures.finished_drawing(parse("OC1CCC(N)CC1"), Style.COMPETITION, Random(seed))
    left, top, width, height = cv2.boundingRect((drawing.ink > 64).astype(np.uint8))
    margins = left, top, drawing.ink.shape[1] - left - width, drawing.ink.shape[0] - top - height
    assert margins == pytest.approx([round(drawing.bond_length) + 1] * 4, abs=1)


def test_wear_that_erases_a_bond_is_tried_again(monkeypatch):
    tried = []

    def erase_at_first(drawing, style, rng):
        tried.append(drawing)
        return drawing.resized(drawing.ink * (len(tried) > 2))

    monkeypatch.setattr(pictures, "wear", erase_at_first)
    assert pictures.finished_drawing(parse("CCO"), Style.RDKIT, Random(0)).ink.any()
    assert len(tried) == 3
