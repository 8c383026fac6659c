"""All that surrounds the reading of a page, which a stand-in does here but for the last test."""

import csv
import json
import os
from io import BytesIO
from pathlib import Path

import openpyxl
import psutil
import pytest
from PIL import Image
from rdkit import Chem
from typer.testing import CliRunner

import molxlate
from fake_model import CRASHES, DECLINED, HANGS, R_GROUP, RAISES, alkane, picture, save
from fake_pages import BLANK, BOX, save_pdf
from molxlate.api import page_jobs, page_tasks
from molxlate.api.extract import ExtractionSummary
from molxlate.api.page_ranges import numbers_within, page_ranges
from molxlate.cli.main import app
from molxlate.io.journal import Journal
from molxlate.results import workbook
from molxlate.results.document_display import MOST_PAGES
from pdfs import Sheet, pdf
from pictures import drawing, inchi

faked = pytest.mark.usefixtures("fake_pages")
HEADER = (
    "path,page,structure,label,kind,InChI,SMILES,confidence,error,warning,x0,y0,x1,y1,template,"
    "InChIKey,formula,weight"
)
ETHANE = "OTMSDBZUPAUEDD-UHFFFAOYSA-N", "C2H6", "30.07"


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(*columns, path="out.csv"):
    with open(path, newline="", encoding="utf-8") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


def stop_after(count, *arguments, **options):
    """Run a job that Ctrl-C ends once so many pages are in its journal."""
    add = Journal.add

    def add_and_stop(journal, *row):
        add(journal, *row)
        if journal.tried == count:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Journal, "add", add_and_stop)
        with pytest.raises(KeyboardInterrupt):
            molxlate.extract_files(*arguments, **options)


@faked
def test_the_table():
    save_pdf("in/a.pdf", 2, BLANK, R_GROUP, DECLINED)
    save(Path("in/b.png"), 3)
    Path("in/c.pdf").write_bytes(pdf(Sheet(), password=b"secret"))
    Path("in/notes.txt").write_text("no document")
    summary = molxlate.extract_files("in", "out.csv", reactions="reactions.csv")
    assert summary == ExtractionSummary(rows=6, failed=2, doubtful=1, pages=5, reactions=1)
    assert str(summary).startswith("5 pages: 4 of 6 read, 1 with a warning; 2 failed. Passed over")
    assert Path("out.csv").read_text().startswith(HEADER + "\n")
    a, b, c = (os.path.join("in", name) for name in ("a.pdf", "b.png", "c.pdf"))
    assert table("path", "page", "structure", "label", "kind", "InChI", "x1", "template") == [
        (a, "1", "1", "21-49", "molecule", alkane(2), "0.5", ""),
        (a, "3", "1", "(IV)", "markush", "", "0.5", ""),
        (a, "3", "2", "'=4a", "molecule", alkane(2), "", "1"),
        (a, "4", "1", "21-49", "molecule", "", "0.5", ""),
        (b, "1", "1", "21-49", "molecule", alkane(3), "0.5", ""),
        (c, "", "", "", "", "", "", ""),
    ]
    assert table("InChIKey", "formula", "weight")[:2] == [ETHANE, ("", "", "")]
    assert [error[:11] for (error,) in table("error")][3:] == ["no molecule", "", "PDF is encr"]
    assert Path("reactions.csv").read_text(encoding="utf-8") == (
        "path,page,reaction,label,reactants,products,conditions,SMILES,confidence,template\n"
        f"{a},3,1,,1,2,'-78 °C,*C>>CC,0.75,\n"
    )
    assert sorted(os.listdir()) == ["in", "out.csv", "reactions.csv"]


@faked
def test_an_unsure_guess_keeps_only_its_smiles():
    assert molxlate.extract_files(save_pdf("a.pdf", 2), "out.csv", min_confidence=1).withheld == 1
    assert table("InChI", "InChIKey", "formula", "weight", "SMILES") == [("", "", "", "", "CC")]


@faked
def test_sdf_and_jsonl_hold_the_molecules():
    paths = [save_pdf("a.pdf", 2, R_GROUP), "absent.pdf"]
    molxlate.extract_files(paths, "out.sdf")
    records = list(Chem.SDMolSupplier("out.sdf"))
    assert [(each.GetProp("_Name"), Chem.MolToSmiles(each)) for each in records] == [
        *[("a-1-1", "CC"), ("a-2-1", "*CO"), ("a-2-2", "CC"), ("absent", "")]
    ]
    assert list(records[0].GetPropNames()) == HEADER.split(",")
    molxlate.extract_files(paths, "out.jsonl")
    first, *_, made, failed = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert list(first) == list(failed) == [*HEADER.split(","), "molfile", "candidates", "atoms"]
    assert Chem.MolToInchi(Chem.MolFromMolBlock(first["molfile"])) == alkane(2)
    assert first["atoms"] == [{"symbol": "C", "text": "", "x": 0.25, "y": 0.5}]
    assert (made["label"], made["x0"], made["template"], failed["page"]) == ("=4a", None, 1, None)


@faked
def test_a_workbook_has_each_crop_beside_its_molecule_and_keeps_text_as_text(monkeypatch, caplog):
    monkeypatch.setattr(workbook, "MOST_ILLUSTRATED", 3)
    names = ["{=1+1}", "<r><t>a</r>", "http://example.org"]
    molxlate.extract_files([save_pdf("a.pdf", 2, R_GROUP, 3), *names], "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    header, *rows = sheet.iter_rows()
    assert [cell.value for cell in header] == ["drawing", "molecule", *HEADER.split(",")]
    assert [row[5].value for row in rows[:3]] == ["21-49", "(IV)", "=4a"]
    assert [row[2].value.strip() for row in rows[4:]] == names
    assert (rows[0][12].value, rows[0][-1].value) == (0, 30.07)
    assert not any(cell.data_type == "f" or cell.hyperlink for row in rows for cell in row)
    places = sorted((each.anchor._from.row, each.anchor._from.col) for each in sheet._images)
    assert places == [(1, 0), (1, 1), (2, 0), (2, 1), (3, 1)]  # what a template made has no crop
    assert "first 3 rows have pictures" in caplog.text


@pytest.mark.parametrize(
    ("choice", "numbers"),
    [
        ("3-5,9", [3, 4, 5, 9]),
        (" 9-, 2 , 2-3,1-999999999", list(range(1, 11))),
        ("8-", [8, 9, 10]),
        (4, [4]),
        ([7, 2, 7, 40], [2, 7]),
        (range(9, 10**15), [9, 10]),
    ],
)
def test_choosing_pages(choice, numbers):
    assert list(numbers_within(page_ranges(choice), 10)) == numbers


@pytest.mark.parametrize("choice", ["", "0", "7-3", "1,,2", "-3", "one", "1-2-3", 0, [], [-1]])
def test_pages_that_make_no_sense_are_refused(choice):
    with pytest.raises(ValueError, match="pages count from 1"):
        page_ranges(choice)


@faked
def test_each_document_gives_those_of_the_pages_that_it_has(monkeypatch):
    monkeypatch.setattr(page_jobs, "MOST_PAGES", 2)
    paths = [save_pdf("a.pdf", 1, 2, 3), save_pdf("b.pdf", 1), save_pdf("c.pdf", 1, 2, 3, 4)]
    molxlate.extract_files(paths, "out.csv", pages="2-9")
    assert table("page", "SMILES", "error") == [
        ("2", "CC", ""),
        ("3", "CCC", ""),
        ("", "", "file has none of the pages that were asked for: its last is 1"),
        ("", "", "file has 4 pages: choose at most 2 with --pages"),
    ]


@faked
@pytest.mark.parametrize(
    ("case", "cause", "timeout"),
    [(RAISES, "IndexError('a bug')", 60), (CRASHES, "crashed", 60), (HANGS, "timed out", 2)],
)
def test_a_page_that_fails_costs_no_other(case, cause, timeout):
    before, failed, after = molxlate.extract(save_pdf("a.pdf", 1, case, 3), timeout=timeout).pages
    assert cause in failed.error
    assert [page.structures[0].smiles for page in (before, after)] == ["C", "CCC"]


@faked
def test_a_file_that_crashes_the_parser_costs_no_other(monkeypatch):
    def count_pages(task):
        if task.path == "a.pdf" and not task.error:
            os._exit(1)
        return page_tasks.count_pages(task)

    monkeypatch.setattr(page_jobs, "count_pages", count_pages)
    molxlate.extract_files([save_pdf("a.pdf", 1), save_pdf("b.pdf", 2)], "out.csv")
    [(_, error), second] = table("SMILES", "error")
    assert "crashed" in error
    assert second == ("CC", "")


@faked
@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_a_job_goes_on_by_page_and_reads_changed_files_and_failed_pages_again(output):
    paths = [save_pdf("a.pdf", 1, 2), save_pdf("b.pdf", 3, RAISES, 4, 5)]
    stop_after(5, paths, output, reactions="reactions.csv")
    assert not Path(output).exists()
    save_pdf("a.pdf", 6, 2)
    assert molxlate.extract_files(paths, output, reactions="reactions.csv").resumed == 2
    if output == "out.csv":
        assert [len(smiles) for (smiles,) in table("SMILES")] == [6, 2, 3, 0, 4, 5]
    else:
        assert len(openpyxl.load_workbook(output).active._images) == 10


@faked
def test_a_file_that_changes_during_the_job_gives_no_mixed_rows(monkeypatch):
    add = Journal.add
    monkeypatch.setattr(Journal, "add", lambda *row: (add(*row), save_pdf("a.pdf", 7, 8, 9)))
    molxlate.extract_files(save_pdf("a.pdf", 1, 2), "out.csv")
    [first, (_, error)] = table("SMILES", "error")
    assert first == ("C", "")
    assert "changed during the job" in error


@faked
def test_a_long_document_is_read_in_order_by_several_workers_and_left_closed():
    carbons = [1 + number % 9 for number in range(80)]
    document = molxlate.extract(save_pdf("long.pdf", *carbons), workers=2)
    assert [len(each.smiles) for each in document.structures] == carbons
    held = [file.path for child in psutil.Process().children() for file in child.open_files()]
    assert not any(path.endswith("long.pdf") for path in held)
    html = document._repr_html_()
    assert html.count('alt="the page"') == MOST_PAGES
    assert "Structures: 80, of which the first 5 are shown" in html


@faked
def test_a_document_in_python():
    path = save_pdf("a&b.pdf", 2, BLANK, R_GROUP)
    document = molxlate.extract(path)
    assert [(page.number, len(page.structures)) for page in document.pages] == [
        *[(1, 1), (2, 0), (3, 2)]
    ]
    first = document.structures[0]
    assert (first.box, first.inchikey, first.formula, str(first.weight)) == (BOX, *ETHANE)
    assert Image.open(BytesIO(first.crop)).convert("L").getextrema() == (0, 255)
    assert [",".join(row) for row in document.export()] == [HEADER] * 3
    assert "a&amp;b.pdf" in document._repr_html_()
    assert molxlate.extract(path.read_bytes(), pages=[3]).structures == document.structures[1:]
    assert molxlate.extract(picture(4)).structures[0].inchi == alkane(4)
    with pytest.raises(molxlate.ImageError, match="cut off"):
        molxlate.extract(path.read_bytes()[:300])
    with pytest.raises(TypeError, match="extract_files"):
        molxlate.extract(".")


@faked
def test_the_command_prints_rows_and_its_status_says_whether_any_failed():
    save_pdf("a.pdf", 2, BLANK, RAISES)
    header = HEADER.replace(",", "\t") + "\n"
    for pages, status, lines in (("1-2", 0, 2), ("2", 0, 1), ("1-", 1, 3)):
        result = CliRunner().invoke(app, ["extract", "a.pdf", "--pages", pages])
        assert (result.exit_code, result.stdout.count("\n")) == (status, lines)
        assert result.stdout.startswith(header)


@faked
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("empty", "no documents found"),
        ("a.pdf -o out.docx", "must end in one of .csv, .tsv, .sdf, .jsonl, .xlsx"),
        ("a.pdf -o out.csv --reactions ./out.csv", "choose another name for the reactions"),
        ("a.pdf --groups groups.csv --reactions groups.csv", "is an input"),
        ("a.pdf --pages 7-3", "pages count from 1"),
        ("a.pdf --model translator", "documents need a reader"),
    ],
)
def test_the_command_refuses(arguments, cause):
    save_pdf("a.pdf", 2)
    Path("groups.csv").write_text("name,SMILES\nXy,*C\n")
    Path("empty").mkdir()
    Path("translator").mkdir()
    Path("translator/translator.json").touch()
    result = CliRunner().invoke(app, ["extract", *arguments.split()])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_the_shipped_models_read_a_scan_and_find_nothing_on_a_blank_page():
    smiles = "CC(=O)Oc1ccccc1C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"
    blank = Image.new("RGB", (1700, 2200), "white")
    scan = blank.copy()
    for place, each in enumerate(smiles):
        scan.paste(drawing(each), (600, 400 + 800 * place))
    blank.save(file := BytesIO(), "PDF", resolution=200, save_all=True, append_images=[scan])
    empty, page = molxlate.extract(file.getvalue()).pages
    assert (empty.structures, empty.error) == ((), "")
    assert [each.inchi for each in page.structures] == list(map(inchi, smiles))
