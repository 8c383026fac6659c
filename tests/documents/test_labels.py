import pytest

from molxlate.documents.labels.assignment import caption, find_labels
from molxlate.documents.labels.numbering import compound_number, in_series
from molxlate.documents.text.page_text import PageText
from molxlate.documents.text.words import Word
from molxlate.results.reading import Box
from printed import at, paragraph, printed, ring, words

STACK = [at(100, y) for y in (100, 180, 260)]
ROW = [at(x, 150) for x in (60, 160, 260)]


def labels(drawings, *contents, scanned=False):
    with printed(*map(ring, drawings), *contents, scanned=scanned) as page:
        boxes = [Box(*(edge * (3 if scanned else 1) for edge in box)) for box in drawings]
        return [label.text for label in find_labels(PageText(page, boxes))]


def number(line):
    found = compound_number([Word(word, Box(0, 0, 1, 1), False) for word in line.split()])
    return found.text if found and found.form + found.spelling < 2 else ""


@pytest.mark.parametrize(
    "label",
    [
        "3a",
        "(IV)",
        "epi-8",
        "21\u201349",
        "I-23",
        "(±)-5",
        "3a\u2032",
        "(SM-12)",
        "L1",
        "1.001",
        "007",
    ],
)
def test_a_number_is_kept_as_printed_but_in_ascii(label):
    assert number(label) == label.replace("\u2013", "-").replace("\u2032", "'")


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("Example 12", "12"),
        ("[0042] Reference Example 3: 2-chloropyridine", "3"),
        ("Formula (Ia)", "(Ia)"),
        ("Intermediate M", "M"),
        ("化合物 5", "5"),
        ("实施例７", "7"),
        ("[화학식 2]", "2"),
        ("5aa; 83% (7 h)", "5aa"),
        ("6cᵇ, trace", "6c"),
        ("3aX=H", "3a"),
        ("R = Me, 2b", "2b"),
        ("cycloheximide (1)", "1"),
    ],
)
def test_the_number_is_taken_out_of_its_line(line, label):
    assert number(line) == label


@pytest.mark.parametrize(
    "line",
    "85%|96% ee|98:2 er|2 equiv|(1.0 eq)|24 h|25 °C|[0042]|[12]|(a)|(iv)|R¹|CF₃|H2N|LAH|Scheme 1"  # noqa: SIM905
    "|Step 2|【化1】|Compound ID|65113-99-7|3,3-dimethylbutanol|Cladoniamide A".split("|"),
)
def test_other_numbers_are_no_labels(line):
    assert number(line) == ""


def test_a_digit_is_a_letter_only_in_a_series_of_them():
    assert in_series("21", {"2k", "21", "2m"}) == "2l"
    assert in_series("21", {"2k", "21", "22"}) == "21"
    assert in_series("21", {"2k", "2l", "21", "2m"}) == "21"


@pytest.mark.parametrize("scanned", [False, True])
def test_a_caption_between_two_drawings_is_the_upper_ones(scanned):
    captions = words("3a, 85%", 103, 166), words("0%", 115, 246), words("3c, 71%", 103, 326)
    assert labels(STACK[:2], *captions[:2], scanned=scanned) == ["3a", ""]
    assert labels(STACK, *captions, scanned=scanned) == ["3a", "", "3c"]


def test_it_is_the_lower_ones_if_the_first_has_a_label_over_it():
    over = (words(f"({n})", 116, box.y0 - 11) for n, box in enumerate(STACK, 1))
    assert labels(STACK, *over) == ["(1)", "(2)", "(3)"]


def test_labels_at_the_top_right_and_at_the_margin():
    for drop in -4, 28:
        lines = (words(f"I-{n}", 300, box.y0 + drop) for n, box in enumerate(STACK, 1))
        assert labels(STACK, *lines) == ["I-1", "I-2", "I-3"]


@pytest.mark.parametrize("scanned", [False, True])
def test_a_row_is_numbered_by_its_head_and_not_by_its_data_or_the_margin(scanned):
    heads = (words(str(n), 60, box.y0 + 28) for n, box in enumerate(STACK, 14))
    data = (words("83", 180, box.y0 + 28) for box in STACK)
    margin = [words(str(5 * n), 25, 8 + 60 * n, size=8) for n in range(1, 7)]
    assert labels(STACK, *heads, *data, *margin, scanned=scanned) == ["14", "15", "16"]
    assert labels(STACK, *margin, scanned=scanned) == ["", "", ""]


@pytest.mark.parametrize("scanned", [False, True])
def test_a_heading_names_the_product_of_its_scheme_but_not_of_a_step(scanned):
    title = words("Example 7: N-(2,4-dimethoxybenzyl)-1,3,4-thiadiazol-2-amine", 50, 105)
    page = title, words("[0106]", 50, 140), paragraph(50, 230)
    assert labels(ROW, *page, scanned=scanned) == ["", "", "7"]
    assert labels(ROW, *page, words("Step 1", 50, 122), scanned=scanned) == ["", "", ""]


def test_a_heading_under_a_drawing_is_the_next_ones():
    drawings = [at(100, 100), at(100, 230)]
    page = [
        words(f"Example {n}", 98, box.y0 - 60) + words("2-Chloro-4-methylpyridine", 65, box.y0 - 35)
        for n, box in enumerate(drawings, 1)
    ]
    assert labels(drawings, *page) == ["1", "2"]


def test_a_title_may_end_with_the_number():
    title = words("Step 2: 4-bromo-2-chloro-6-methylquinoline (Compound 1b)", 50, 135)
    assert labels(ROW[1:2], title, paragraph(50, 230)) == ["1b"]


def test_panels_pages_and_atoms_are_not_labels():
    assert labels([at(60, 100)], words("A", 48, 104, "bold")) == [""]
    assert labels([at(178, 400)], words("12", 195, 480)) == [""]
    assert labels([at(178, 400)], words("12", 195, 462)) == ["12"]
    atoms = words("1", 119, 120, size=8), words("2", 128, 130, size=8), words("3", 119, 138, size=8)
    assert labels([at(100, 100)], *atoms) == [""]


def test_a_list_gives_all_its_numbers_and_the_caption_all_its_lines():
    lines = ["2a, R = H", "2b, R = Cl", "70 to 93%"]
    under = (words(line, 60, 215 + 12 * row) for row, line in enumerate(lines))
    with printed(*map(ring, ROW[:2]), *under, words("4", 179, 215), paragraph(50, 280)) as page:
        text = PageText(page, ROW[:2])
        first, second = find_labels(text)
        assert (first.text, second.text) == ("2a, 2b", "4")
        assert second.box == pytest.approx((179, 208, 184.5, 215), abs=1)
        assert [line.text for line in caption(text, ROW[0])] == lines


def test_a_sideways_table_is_turned_upright():
    heads = (words(str(n), 60, box.y0 + 28) for n, box in enumerate(STACK, 1))
    contents = *map(ring, STACK), *heads, paragraph(50, 350)
    with printed(*contents, entries="/Rotate 270", scanned=True) as page:
        shown = [Box(3 * y0, 3 * (400 - x1), 3 * y1, 3 * (400 - x0)) for x0, y0, x1, y1 in STACK]
        found = find_labels(PageText(page, shown))
        assert [label.text for label in found] == ["1", "2", "3"]
        assert found[1].box == pytest.approx((603, 1004, 624, 1020), abs=4)


def test_the_ticks_of_an_axis_are_not_labels():
    ticks = [words(str(value), 40 + 75 * at, 165) for at, value in enumerate((30, 35, 40))]
    assert labels([at(100, 100)], *ticks) == [""]
    assert labels([at(100, 100)], ticks[1]) == ["35"]


@pytest.mark.parametrize(("name", "label"), [("", "9"), ("Tryptoline", "")])
def test_a_small_digit_in_a_named_drawing_is_an_atom_s(name, label):
    drawing, digit = at(100, 100), words("9", 148, 148, "bold", 9)
    with printed(ring(drawing), digit, words(name, 100, 166), paragraph(50, 280)) as page:
        [found] = find_labels(PageText(page, [drawing._replace(x1=156)]))
    assert found.text == label


def test_a_long_name_ends_in_its_number():
    name = words("methyl 4-(4-chlorophenyl)-2-oxobutanoate (3a)", 40, 166)
    assert labels([Box(60, 100, 220, 150)], name) == ["3a"]


def test_a_list_beside_a_drawing_gives_all_its_numbers():
    beside = (words(f"4{own}: R = H", 160, 115 + 12 * row) for row, own in enumerate("abc"))
    assert labels([at(100, 100)], *beside) == ["4a, 4b, 4c"]


@pytest.mark.parametrize("numeral", ["II", "III"])
def test_a_scan_s_bold_numeral_is_no_bond(numeral):
    assert labels([at(100, 100)], words(numeral, 118, 166, "bold"), scanned=True) == [numeral]
