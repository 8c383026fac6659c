import numpy as np
import pytest

from molxlate.documents.pages import PicturePage
from molxlate.documents.text import page_text as text_module
from molxlate.documents.text.page_text import PageText
from molxlate.results.reading import Box
from printed import HEIGHT, WIDTH, at, paragraph, printed, ring, words

CAPTION = "3a, R = 4-MeOC6H4, 85%"
BOTH = pytest.mark.parametrize("scanned", [False, True])


def texts(page, drawings=()):
    return [line.text for line in PageText(page, drawings).lines()]


@pytest.fixture
def recognised(monkeypatch):
    """The inks that OCR is shown."""
    inks, recognise = [], text_module.recognise
    monkeypatch.setattr(text_module, "recognise", lambda ink: inks.append(ink) or recognise(ink))
    return inks


@BOTH
def test_a_row_is_a_line_for_each_cell(scanned):
    with printed(words("12", 50, 100), words(CAPTION, 90, 100), scanned=scanned) as page:
        assert sorted(texts(page)) == ["12", CAPTION]


@BOTH
def test_words_have_their_weight_and_their_scripts(scanned):
    scripts = "(, R) Tj /sans 7 Tf 4 Ts (1) Tj /sans 10 Tf 0 Ts ( = CF) Tj /sans 7 Tf -2 Ts (3) Tj"
    line = f"BT /bold 10 Tf 50 400 Td (12a) Tj /sans 10 Tf {scripts} ET"
    with printed(line, scanned=scanned) as page:
        (found,) = PageText(page).lines()
        assert found.text == "12a, R¹ = CF₃"
        assert [word.is_bold for word in found.words] == [True, False, False, False]
        assert np.divide(found.words[0].box, 3 if scanned else 1) == pytest.approx(
            (50, 93, 69, 101), abs=1.5
        )


@pytest.mark.parametrize("font", ["sans", "serif", "bold"])
def test_roman_numerals_are_counted_and_told_from_digits(font):
    numbers = [
        "(I)",
        "(II)",
        "(III)",
        "(IV)",
        "(V)",
        "(VIII)",
        "(IIIa)",
        "(1)",
        "(11)",
        "11a",
        "(vi)",
    ]
    lines = (words(number, 50, 50 + 20 * row, font) for row, number in enumerate(numbers))
    with printed(*lines, scanned=True) as page:
        assert texts(page) == numbers


@pytest.mark.parametrize(
    "entries",
    [
        "",
        "/CropBox[20 30 380 450]",
        *(f"/CropBox[20 30 380 450]/Rotate {turn}" for turn in (90, 270)),
    ],
)
def test_the_pdf_spells_what_it_covers_however_it_is_cropped_and_turned(entries, recognised):
    with printed(words("Il1 O0", 50, 100), paragraph(50, 200), entries=entries) as page:
        text = PageText(page)
        recognised.clear()  # it tells which way up a sideways page is
        first = text.lines()[0]
        assert (first.text, recognised) == ("Il1 O0", [])
        assert page.render(3, text.shown(first.box)).mean() < 220


def test_only_the_lines_that_are_asked_for_are_read_and_only_once(recognised):
    with printed(words("3a", 50, 100), paragraph(50, 200), scanned=True) as page:
        text = PageText(page)
        assert (len(text.lines()), recognised) == (5, [])
        (line,) = text.lines(Box(0, 0, 3 * WIDTH, HEIGHT))
        assert (line.text, line.text, len(recognised)) == ("3a", "3a", 1)


def test_a_scanners_invisible_text_is_not_believed():
    zero = "1.5 w 52 401 m 52 413 l 59 413 l 59 401 l s "  # drawn as lines, which an 8 covers
    with printed(words("1", 40, 100, size=20), zero, "3 Tr ", words("8", 50, 100, size=20)) as page:
        assert texts(page) == ["10"]


def test_a_font_that_maps_to_private_codes_is_read_by_ocr(recognised):
    codes = (
        "1 begincodespacerange <00> <FF> endcodespacerange "
        "1 beginbfrange <20> <7E> <E020> endbfrange"
    )
    with printed(words("Example 12", 50, 100), to_unicode=codes) as page:
        assert (texts(page), len(recognised)) == (["Example 12"], 1)


def test_the_atoms_of_a_drawing_are_not_text():
    with printed(ring(at(100, 100)), words("OH", 145.5, 116), words("3a", 116, 165)) as page:
        assert texts(page) == ["OH", "3a"]
        assert texts(page, [Box(100, 100, 161, 150)]) == ["3a"]


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (300, 300)])
def test_blank_and_black_pages_and_empty_boxes_have_no_lines(shape):
    for level in 0, 255:
        page = PicturePage(np.full(shape, level, np.uint8))
        assert texts(page, [Box(0, 0, 0, 0), Box(-9, -9, 2000, 2000)]) == []
