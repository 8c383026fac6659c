from pathlib import Path

import cv2
import numpy as np
import pytest

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.translator import canvas, orientation
from molxlate.translator.preparation import PREPARATIONS
from pictures import drawing

SMILES = "C[C@H](N)C(=O)Nc1ccc(Cl)cc1OC"
FIRST = PREPARATIONS[1]


def box(image):
    return cv2.boundingRect(image)


@pytest.mark.parametrize("turns", [1, 3])
@pytest.mark.parametrize("scale", [16, 26])
def test_a_quarter_turned_picture_comes_out_the_same(scale, turns):
    ink = load_ink(drawing(SMILES, scale=scale))
    turned = canvas.prepared(np.rot90(ink, turns), (160, 256))
    assert np.array_equal(turned, canvas.prepared(ink, (160, 256)))


def patch_gauge(monkeypatch, ink, logits):
    """`logits` gives its answer for `ink` at each number of quarter turns."""

    def estimate(shown, _):
        turns = next(n for n in range(4) if np.array_equal(np.rot90(ink, n), shown))
        return orientation._Estimate(shown, 24, np.roll(logits, turns))

    monkeypatch.setattr(orientation, "_estimate", estimate)


@pytest.mark.parametrize("turns", [0, 1, 3])
def test_a_gauge_that_is_out_by_half_a_turn_is_overruled(turns, monkeypatch):
    ink = load_ink(drawing(SMILES, scale=16))
    patch_gauge(monkeypatch, ink, (0, -9, 1.2, -9))
    assert np.array_equal(orientation.upright(np.rot90(ink, turns), FIRST)[0], ink)


@pytest.mark.parametrize("turns", [0, 1, 3])
def test_a_gauge_that_is_sure_spares_the_spotter_and_linker(turns, monkeypatch):
    ink = load_ink(drawing(SMILES, scale=16))
    patch_gauge(monkeypatch, ink, (2, -9, 0, -9))
    monkeypatch.delattr(orientation, "_with_linker")
    assert np.array_equal(orientation.upright(np.rot90(ink, turns), FIRST)[0], ink)


@pytest.mark.parametrize(("times", "bond_length"), [(1, 49.92), (3, 162.42), (8, 430.61)])
def test_drawings_are_measured_as_they_were_for_the_first_records(times, bond_length):
    ink = load_ink(Path(__file__).parents[2] / "examples" / "caffeine.png")
    enlarged = ink.repeat(times, axis=0).repeat(times, axis=1)
    assert orientation.upright(enlarged, FIRST)[1] == pytest.approx(bond_length, rel=0.01)


def test_any_scale_comes_out_with_bonds_of_one_length():
    for scale in (11, 26, 60):
        ink = load_ink(drawing(SMILES, scale=scale))
        expected = box(ink)[2] * 24 / (1.5 * scale)
        assert canvas.tidy_drawing(ink).shape[1] == pytest.approx(expected, rel=0.12)


def test_lone_specks_go_and_dotted_lines_and_hashes_stay():
    ink = np.zeros((100, 100), np.uint8)
    ink[30, 20:81:3] = ink[70, 20:81] = 255
    for step in range(5):  # a hashed wedge, whose narrow end is one pixel
        ink[50 - step : 51 + step, 40 + 4 * step] = 255
    speckled = ink.copy()
    speckled[[2, 50, 60, 60, 97], [2, 25, 70, 71, 50]] = 255
    assert np.array_equal(canvas.without_specks(speckled, 24), ink[29:72, 19:82])


def test_heavy_speckle_does_not_widen_the_crop():
    ink = np.pad(load_ink(drawing(SMILES, scale=16)), 60)
    speckled = np.where(np.random.default_rng(0).random(ink.shape) < 0.003, np.uint8(255), ink)
    assert canvas.tidy_drawing(speckled).shape == pytest.approx(canvas.tidy_drawing(ink).shape, 0.1)


def test_a_drawing_that_fits_is_centred_and_keeps_its_size():
    image = canvas.on_canvas(np.full((20, 50), 255, np.uint8), (64, 96))
    assert (image.shape, image.dtype, box(image)) == ((64, 96), np.uint8, (23, 22, 50, 20))


@pytest.mark.parametrize(("shape", "fitted"), [((40, 880), (88, 4)), ((560, 200), (20, 56))])
def test_a_large_drawing_is_shrunk_evenly_and_never_squashed(shape, fitted):
    assert box(canvas.on_canvas(np.full(shape, 255, np.uint8), (64, 96)))[2:] == fitted


def test_the_chosen_size_leaves_out_only_the_largest_in_a_hundred():
    shapes = [(50, 100)] * 196 + [(80, 60), (56, 121), (900, 40), (40, 900)]
    assert canvas.size_for(shapes) == (96, 160)
    assert canvas.size_for([(24, 25)]) == (32, 64)


@pytest.mark.parametrize("size", [(100, 128), (0, 32), (32,)])
def test_sizes_are_multiples_of_32(size):
    with pytest.raises(ValueError, match="multiples of 32"):
        canvas.on_canvas(np.ones((5, 5), np.uint8), size)


def test_a_page_of_specks_is_no_drawing():
    ink = np.zeros((100, 100), np.uint8)
    ink[::20, ::20] = 255
    with pytest.raises(ImageError, match="no structure"):
        canvas.tidy_drawing(ink)
