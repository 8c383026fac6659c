"""The report on what `extract` wrote."""

import shutil
from pathlib import Path

import pytest
from PIL import Image
from test_report import NASTY, one_worker_for_all_tests, rows_of, write  # noqa: F401 - a fixture

import molxlate
from molxlate.app import document_pictures
from molxlate.app.rows import read_predictions
from molxlate.results.document import REACTION_COLUMNS, Page, Reaction
from molxlate.results.rows import reaction_rows
from molxlate.results.writers import output_to
from pictures import drawing, inchi

PAPER = Path(__file__).parents[2] / "examples" / "paper.pdf"
FORMATS = "csv", "tsv", "jsonl", "sdf", "xlsx"
HEADER = "path page structure label kind InChI SMILES confidence error x0 y0 x1 y1 template"


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    shutil.copy(PAPER, folder)
    (folder / "cut.pdf").write_bytes(PAPER.read_bytes()[:999])
    for suffix in FORMATS:
        molxlate.extract_files(folder, folder / f"out.{suffix}", workers=1)
    return folder


def reported(table, **options):
    summary = molxlate.report(table, table.with_suffix(".html"), **options)
    return summary, rows_of(summary.path), summary.path.read_text(encoding="utf-8")


def moved(job, folder):
    """The table, as if its documents had been in another folder."""
    text = (job / "out.csv").read_text(encoding="utf-8").replace(str(job), str(folder))
    (folder / "out.csv").write_text(text, encoding="utf-8")
    return folder / "out.csv"


def test_every_format_gives_the_same_rows(job):
    tables = [list(read_predictions(job / f"out.{suffix}")) for suffix in FORMATS]
    first, *others = ([row._replace(molfile="") for row in table] for table in tables)
    assert all(other == first for other in others)
    assert [row.image_id for row in first[:2]] == ["cut", "paper-1-1"]


def test_each_box_is_shown_with_its_marks_beside_its_molecule(job):
    summary, (cut, *rows), html = reported(job / "out.xlsx")
    assert "cut off" in cut["error"]
    assert [row["place"]["structure"] for row in rows] == list(range(1, 8))
    (aspirin,) = (row for row in rows if row["inchi"] == inchi("CC(=O)Oc1ccccc1C(=O)O"))
    assert aspirin["pictures"].count("<circle") == 13
    assert all("Read again" not in row["pictures"] for row in rows)
    assert (summary.changed, summary.not_found, html.count("data:image/jpeg")) == (0, 0, 1)


def test_a_document_that_has_moved_is_named_and_can_be_found(job, tmp_path):
    summary, rows, html = reported(moved(job, tmp_path))
    assert summary.not_found == len(rows)
    assert "This page is not shown: file not found; see --images" in html
    assert "a molecule" in rows[1]["pictures"]
    assert "data:image/jpeg" in reported(tmp_path / "out.csv", images=job)[2]


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_document_that_has_changed_says_so(is_whole, job, tmp_path):
    drawing("Oc1ccccc1").save(other := tmp_path / "paper.pdf")
    other.write_bytes(other.read_bytes()[: None if is_whole else 500])
    summary, rows, html = reported(moved(job, tmp_path))
    assert "1 pages no longer match" in str(summary)
    assert "Has the file changed since `extract` read it?" in html
    assert all("<circle" not in row["pictures"] for row in rows)


def long_table(folder, pages):
    """Of a document of blank pages, each said to have a molecule and a Markush structure."""
    blank = Image.new("1", (60, 80), 1)
    blank.save(file := folder / f"{NASTY}.pdf", save_all=True, append_images=[blank] * (pages - 1))
    rows = []
    for page in range(1, pages + 1):
        ethanol = NASTY, "molecule", inchi("CCO"), "CCO", 1 - page / 1000, ""
        markush = f"({page})", "markush", "", "*CO", 1, ""
        rows.append((file, page, 1, *ethanol, 0.1, 0.2, 0.4, 0.3, ""))
        rows.append((file, page, 2, *markush, 0.5, 0.6, 0.9, 0.8, ""))
    rows.append((file, pages, 3, "made", *ethanol[1:], "", "", "", "", 2))
    return write(folder / "long.csv", rows, HEADER)


def test_only_the_pages_that_most_need_a_look_are_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(document_pictures, "MOST_PAGES", 2)
    summary, rows, html = reported(long_table(tmp_path, 60), pictures=5)
    assert {row["group"] for row in rows} == {"read", "markush"}
    assert {row["frame"] for row in rows if row["pictures"]} == {1, 2, 59, 60}
    assert (summary.listed, html.count("<template"), html.count("data:image/jpeg")) == (121, 4, 2)


@pytest.mark.parametrize("box", [(0.5, 0.1, 0.2, 0.3), (0.1, "", 0.2, 0.3), (10, 10, 90, 90)])
def test_a_spoilt_box_is_refused(box, tmp_path):
    row = "a.pdf", 1, 1, "", "molecule", "", "", 0, "", *box, ""
    with pytest.raises(ValueError, match=r"line 2: .* not a box"):
        reported(write(tmp_path / "t.csv", [row], HEADER))


def test_a_workbook_that_is_cut_short_is_refused(job, tmp_path):
    (tmp_path / "t.xlsx").write_bytes((job / "out.xlsx").read_bytes()[:999])
    with pytest.raises(ValueError, match="not a workbook"):
        reported(tmp_path / "t.xlsx")


@pytest.mark.parametrize("width", [1300, 400])
def test_in_a_browser_a_box_leads_to_its_row_and_text_stays_text(width, tmp_path, tab):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(reported(long_table(tmp_path, 60), pictures=2)[0].path.as_uri())
    tab.wait_for_selector(".box")
    assert tab.locator("h2").first.inner_text() == f"{tmp_path / NASTY}.pdf, page 1"
    assert tab.locator(".box span").all_inner_texts() == [NASTY, "(1)"]
    assert tab.locator("img[src=x]").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    page, box = (tab.locator(s).first.bounding_box() for s in (".preview img", ".box"))
    assert (box["x"] - page["x"]) / page["width"] == pytest.approx(0.1, abs=0.01)
    assert (box["y"] - page["y"]) / page["height"] == pytest.approx(0.2, abs=0.01)

    tab.fill("#search", "(60)")
    assert tab.locator("h3").all_inner_texts() == ["(60)"]
    tab.click(".box.left-out")
    assert tab.inner_text("#range") == "101 to 121 of 121"
    assert "row 119" in tab.inner_text(".card.current:focus")
    tab.get_by_role("heading", name="(60)").hover()
    assert tab.inner_text(".box.current") == "(60)"


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_reactions_are_drawn_and_their_text_stays_text(job, tmp_path, suffix):
    made = [
        Reaction(1, (1,), (2,), "CCO>>CC=O", 0.9, "sure"),
        Reaction(2, (2,), (3,), "CC=O>>CC(=O)O", 0.4, "<script>-78 °C"),
        Reaction(3, (3,), (4,), "no reaction", 0.1),
    ]
    table = output_to(tmp_path / f"r.{suffix}", REACTION_COLUMNS, [f".{suffix}"])
    with table.open() as append:
        append(table.format.formatted(reaction_rows(Page("a.pdf", 1, reactions=tuple(made))))[0])
    _, _, html = reported(moved(job, tmp_path), reactions=table.path, pictures=2)
    assert "Reactions: 3, of which the 2 least confident are shown" in html
    assert (html.count('class="card reaction"'), html.count('alt="the reaction"')) == (2, 1)
    assert "&lt;script&gt;-78 °C" in html
    with pytest.raises(ValueError, match="reaction"):
        reported(job / "out.csv", reactions=job / f"out.{suffix}")
