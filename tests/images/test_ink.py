import cv2
import numpy as np
import pytest

from molxlate.core.errors import ImageError
from molxlate.images.ink import to_ink

STROKE = np.s_[30:32, 10:90]
OTHER_STROKE = np.s_[60:62, 10:90]
EXPECTED = np.zeros((100, 100), np.uint8)
EXPECTED[STROKE] = 255


def sheet(paper, ink):
    pixels = np.full((100, 100, len(paper)), paper, np.uint8)
    pixels[STROKE] = ink
    return pixels


@pytest.mark.parametrize(
    ("paper", "ink"),
    [
        ((255, 255, 255), (0, 0, 0)),
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (170, 170, 170)),
        ((30, 34, 40), (220, 220, 220)),
        ((0, 40, 160), (255, 255, 255)),
        ((250, 235, 200), (20, 40, 150)),
        ((110, 110, 110), (10, 10, 10)),
        ((0, 0, 0, 0), (0, 0, 0, 255)),
        ((255, 255, 255, 0), (255, 255, 255, 255)),
        ((0, 0, 0, 0), (255, 0, 0, 100)),
    ],
)
def test_any_ink_on_any_paper(paper, ink):
    np.testing.assert_array_equal(to_ink(sheet(paper, ink)), EXPECTED)


@pytest.mark.parametrize("paper", [(255, 255, 255), (255, 248, 225)])
@pytest.mark.parametrize("colour", [(255, 255, 0), (204, 204, 0), (51, 204, 204), (0, 204, 0)])
def test_coloured_elements_are_strong_ink_beside_black(paper, colour):
    pixels = sheet(paper, 0)
    pixels[OTHER_STROKE] = pixels[70:85, 20:35] = colour  # a letter's stroke, and a wedge
    ink = to_ink(pixels)
    assert ink[OTHER_STROKE].min() >= 200
    assert ink[72:83, 22:33].min() >= 200


@pytest.mark.parametrize("colour", [(255, 127, 127), (255, 255, 160), (200, 220, 255)])
def test_pale_highlights_are_paper(colour):
    pixels = sheet((255, 255, 255), 0)
    pixels[24:38] = colour
    pixels[STROKE] = 0
    np.testing.assert_array_equal(to_ink(pixels), EXPECTED)


def test_a_pale_wedge_is_not_a_highlight():
    pixels = sheet((255, 255, 255), (255, 0, 0))
    pixels[60:74, 20:60] = (120, 150, 150)
    assert to_ink(pixels)[60:74, 20:60].min() == 135


def test_greys_and_specks_are_kept():
    grey = 255 - EXPECTED
    grey[32, 10:90] = np.arange(80) * 3
    grey[80, 80] = 0
    np.testing.assert_array_equal(to_ink(grey), 255 - grey)


def test_the_soft_edge_of_a_coloured_stroke_is_kept():
    pixels = sheet((255, 255, 255), (255, 0, 0))
    pixels[32, 10:90] = (255, 155, 155)
    assert to_ink(pixels)[32, 50] == 100


@pytest.mark.parametrize(("paper", "ink"), [(255, 0), (30, 230)])
def test_a_transparent_margin_takes_the_colour_of_the_paper(paper, ink):
    pixels = sheet((paper, paper, paper, 255), (ink, ink, ink, 255))
    pixels[:8] = pixels[-8:] = 0
    np.testing.assert_array_equal(to_ink(pixels), EXPECTED)


def test_white_boxes_behind_labels_are_not_taken_for_light_ink():
    pixels = sheet((0, 0, 0, 0), (0, 0, 0, 255))
    pixels[60:74, 10:40] = 255
    np.testing.assert_array_equal(to_ink(pixels), EXPECTED)


@pytest.mark.parametrize(
    "pixels",
    [
        np.random.default_rng(0).integers(240, 256, (50, 50), dtype=np.uint8),
        np.zeros((50, 50, 4), np.uint8),
        np.zeros((1, 1), np.uint8),
    ],
)
def test_grain_and_nothing_are_blank(pixels):
    with pytest.raises(ImageError, match="blank"):
        to_ink(pixels)


def test_a_shadow_on_grey_paper_is_paper():
    grey = 255 - EXPECTED
    grey[:, :40] //= 2
    np.testing.assert_array_equal(to_ink(grey), EXPECTED)


def test_the_dark_beside_a_scanned_sheet_is_paper():
    grey = 255 - EXPECTED
    grey[-15:] = grey[:, :4] = 10
    np.testing.assert_array_equal(to_ink(grey), EXPECTED)


def test_a_tightly_cropped_square_is_not_a_border():
    ink = np.zeros((40, 60), np.uint8)
    ink[:, :40] = 255
    ink[3:-3, 3:37] = 0
    np.testing.assert_array_equal(to_ink(255 - ink), ink)


def test_a_coloured_shadow_is_not_taken_for_a_highlight():
    pixels = sheet((255, 250, 235), (20, 20, 90)) * np.linspace(0.55, 1, EXPECTED.shape[1])[:, None]
    ink = to_ink(pixels.astype(np.uint8))
    assert ink[STROKE].min() > 4 * ink[EXPECTED == 0].mean() + 100


def test_bold_coloured_strokes_in_a_jpeg_stay_solid():
    pixels = np.full((200, 200, 3), (250, 240, 215), np.uint8)
    corners = np.array([(30, 60), (100, 20), (170, 60), (170, 140), (100, 180), (30, 140)])
    cv2.polylines(pixels, [corners], True, (30, 50, 160), 7)
    core = cv2.polylines(np.zeros((200, 200), np.uint8), [corners], True, 1, 3) > 0
    jpeg = cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
    assert to_ink(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[core].min() > 150
