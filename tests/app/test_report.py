import csv
import gzip
import json
import os
import re
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rdkit import Chem
from typer.testing import CliRunner

import molxlate
from molxlate.app import pictures, report
from molxlate.app.figures import drawing_figure, molecule_figure
from molxlate.app.layout import inchi_of, laid_out
from molxlate.app.rows import read_predictions
from molxlate.chem.sketch import Atom, Bond
from molxlate.cli.main import app
from molxlate.parallel.isolation import Isolated
from molxlate.results.display import as_drawn
from pictures import drawing, inchi

ASPIRIN, ALANINE, PHENOL = "CC(=O)Oc1ccccc1C(=O)O", "C[C@H](N)C(=O)O", "Oc1ccc(Cl)cc1"
NASTY = '=1+<img src=x onerror=alert(1)><script>alert("2") \'**b** $x ${y} {{z}} é'
WORKERS = Isolated(1)


@pytest.fixture(autouse=True)
def one_worker_for_all_tests(monkeypatch):
    monkeypatch.setattr(pictures, "Isolated", lambda workers: WORKERS)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Drawings, their predictions in every format, and labels of which two differ."""
    folder = tmp_path_factory.mktemp("job")
    (images := folder / "drawings").mkdir()
    drawing(ASPIRIN).save(images / "007.png")
    drawing(ALANINE).save(images / "alanine.png")
    drawing(PHENOL).save(images / f"{NASTY}.png")
    drawing("*c1ccccc1O", ["R"]).save(images / "markush.png")
    drawing(PHENOL).save(images / "pages.tif", save_all=True, append_images=[drawing(ALANINE)])
    (images / "empty.png").touch()
    for suffix in ("csv", "tsv", "sdf", "jsonl"):
        molxlate.predict(images, folder / f"out.{suffix}")
    labels = {"007": ASPIRIN, "alanine": "C[C@@H](N)C(=O)O", NASTY: "Oc1ccc(Br)cc1", "empty": "C"}
    write(folder / "labels.csv", [(name, inchi(smiles)) for name, smiles in labels.items()])
    return folder


def write(path, rows, header="image_id InChI"):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def rows_of(page):
    packed = re.search(r'application/gzip">([^<]+)', page.read_text(encoding="utf-8"))[1]
    columns = json.loads(gzip.decompress(b64decode(packed)))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def reported(predictions, folder, **options):
    rows = rows_of(molxlate.report(predictions, folder / "report.html", **options).path)
    return {row["image_id"]: row for row in rows}


def read_as_drawn(picture):
    reading = molxlate.read(picture)
    return as_drawn(reading.molfile, reading.atoms, reading.bonds)


def test_every_format_and_a_spreadsheet_s_copy_give_the_same_page(job, tmp_path):
    with (job / "out.csv").open(encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["My results"], [name.upper() for name in table[0]], [""] * 8])
        for row in table:
            row["confidence"] = row["confidence"].replace(".", ",")
            writer.writerow((row | {"image_id": row["image_id"].lstrip("0")}).values())

    def text_of(path):
        return [row._replace(molfile="") for row in read_predictions(path)]

    for path in [*job.glob("out.*[vfl]"), tmp_path / "saved.csv"]:
        assert text_of(path) == text_of(job / "out.csv")
    assert {"007", NASTY} < {row.image_id for row in text_of(job / "out.csv")}
    pages = [molxlate.report(job / f"out.{s}", tmp_path / f"{s}.html").path for s in ("csv", "sdf")]
    assert rows_of(pages[0]) == rows_of(pages[1])


def test_the_command_needs_no_extra_and_shows_each_frame_beside_its_molecule(job, tmp_path):
    for name in ("uvicorn", "matplotlib", "pandas", "fastapi"):  # in the workers too
        (tmp_path / f"{name}.py").write_text("raise ModuleNotFoundError(name=__name__)")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
    command = [sys.executable, "-m", "molxlate"]
    subprocess.run([*command, "report", job / "out.tsv", "--workers", "1"], check=True, **options)
    rows = rows_of(tmp_path / "report.html")
    assert [row["confidence"] for row in rows] == sorted(row["confidence"] for row in rows)
    assert {row["image_id"] for row in rows[:2]} == {"empty", "markush"}
    for row in rows:
        assert 'class="note"' not in row["pictures"]
        if row["image_id"] == "empty":
            assert row["error"] == "file is empty"
        elif row["image_id"] == "pages":
            assert row["pictures"].count("<circle") == {1: 8, 2: 6}[row["frame"]]
        else:
            assert molecule_figure(read_as_drawn(row["path"]), "Read as") in row["pictures"]
    served = subprocess.run([*command, "serve"], capture_output=True, **options)
    assert served.returncode == 2
    assert 'pip install ".[app]"' in served.stderr


def test_doubtful_atoms_and_bonds_are_marked_where_they_lie():
    atoms = Atom("C", 10, 10), Atom("text", 40, 10, text="<b>", confidence=0.6), Atom("O", 40, 40)
    reading = molxlate.Reading(atoms=atoms, bonds=(Bond(0, 1), Bond(1, 2, confidence=0.95)))
    html = drawing_figure(np.eye(50, dtype=np.uint8) * 255, reading)
    assert re.findall(r'class="doubtful" cx="(.+?)" cy="(.+?)"', html) == [("40.0", "10.0")]
    assert re.findall(r'class="unsure" d="(.+?)"', html) == ["M40.0 10.0L40.0 40.0"]
    assert "Least sure: &lt;b&gt; 0.60, single bond 0.95<" in html
    assert "<b>" not in html


@pytest.mark.parametrize("turn", [0, 90, 270])
def test_a_molecule_lies_as_its_drawing_does(turn):
    picture = drawing("Clc1ccc(CC(=O)NCCO)cc1F").rotate(turn, expand=True)
    reading = molxlate.read(picture)
    drawn = np.array([(atom.x, -atom.y) for atom in reading.atoms])
    redrawn = (
        as_drawn(reading.molfile, reading.atoms, reading.bonds).GetConformer().GetPositions()[:, :2]
    )
    drawn, redrawn = drawn - drawn.mean(0), redrawn - redrawn.mean(0)
    assert drawn / drawn.std() == pytest.approx(redrawn / redrawn.std(), abs=0.05)


@pytest.mark.parametrize(
    ("smiles", "like"),
    [("C/C=C/CC(=O)O", "C/C=C\\CC(=O)O"), (ALANINE, "C[C@@H](N)C(=O)O"), ("CC=CCO", "C/C=C/CO")],
)
def test_laying_a_label_out_like_a_prediction_keeps_its_own_stereo(smiles, like):
    molfile = Chem.MolToMolBlock(laid_out(smiles, laid_out(like, None)))
    assert inchi_of(molfile) == inchi(smiles)


def test_a_label_is_laid_out_like_the_prediction():
    predicted = read_as_drawn(drawing(PHENOL).rotate(90, expand=True))

    def place(molecule, symbol):
        (atom,) = (atom for atom in molecule.GetAtoms() if atom.GetSymbol() == symbol)
        return molecule.GetConformer().GetPositions()[atom.GetIdx()]

    label = laid_out("Brc1ccc(O)cc1", predicted)
    assert place(label, "O") == pytest.approx(place(predicted, "O"), abs=0.2)
    assert place(label, "Br") == pytest.approx(place(predicted, "Cl"), abs=0.2)


def test_a_wrong_row_has_the_atoms_that_differ_marked(job, tmp_path):
    rows = reported(job / "out.csv", tmp_path, labels=job / "labels.csv")
    assert rows[NASTY]["pictures"].count("&lt;ellipse") == 2  # Cl, and the label's Br
    assert "ellipse" not in rows["007"]["pictures"]


def test_the_molecule_shown_is_the_row_s_whatever_the_drawing_now_gives(job, tmp_path):
    image, thiol = job / "drawings" / "007.png", "CCS"
    rows = [
        ("changed", inchi(thiol), thiol, 0.9, image),
        ("gone", inchi(thiol), thiol, 0.9, tmp_path / "gone.png"),
        ("edited", inchi(thiol), ASPIRIN, 0.9, image),
        ("other model", inchi(ASPIRIN), ASPIRIN, 0.123, image),
        ("invalid", "InChI=1S/C2H6/c1-9", "", 0.1, image),
    ]
    path = write(tmp_path / "p.csv", rows, "image_id InChI SMILES confidence path")
    shown = {name: row["pictures"] for name, row in reported(path, tmp_path).items()}
    for name in ("changed", "gone", "edited"):
        assert set(re.findall(r"bond-\d+", shown[name])) == {"bond-0", "bond-1"}
        assert "<circle" not in shown[name]
    assert "Read again, this drawing gave CC(=O)O" in shown["changed"]
    assert "file not found" in shown["gone"]
    assert "SMILES does not give its InChI" in shown["edited"]
    assert "gave the same molecule with confidence" in shown["other model"]
    assert "<circle" in shown["other model"]
    assert "Not a valid InChI" in shown["invalid"]


def test_an_inchi_that_crashes_its_parser_costs_only_its_own_picture(job, tmp_path, monkeypatch):
    parse, fatal = pictures.smiles_of, inchi("Oc1ccc(Br)cc1")
    monkeypatch.setattr(pictures, "smiles_of", lambda s: os._exit(9) if s == fatal else parse(s))
    labels = write(tmp_path / "labels.csv", [("007", fatal)])
    path = write(tmp_path / "p.csv", [("007", inchi(ASPIRIN))])
    html = reported(path, tmp_path, labels=labels, images=job)["007"]["pictures"]
    assert "<circle" in html
    assert html.count("<img") == html.count("Not a valid InChI") == 1


def test_a_drawing_that_stalls_costs_only_its_own_pictures(job, tmp_path, monkeypatch):
    def stall_on_007(reader, options, smiles, subjects):
        if subjects[0].row.image_id == "007":
            sum(range(10**18))
        return ["done"]

    monkeypatch.setattr(pictures, "_picture_file", stall_on_007)
    monkeypatch.setattr(pictures, "TIMEOUT", 4)
    path = write(tmp_path / "p.csv", [("007", inchi(ASPIRIN)), ("alanine", inchi(ALANINE))])
    rows = reported(path, tmp_path, images=job)
    assert "took too long" in rows["007"]["pictures"]
    assert rows["alanine"]["pictures"] == "done"


def test_drawings_are_found_beside_the_predictions_or_under_a_folder(tmp_path):
    for name in ("a/x.png", "b/x.png", "b/y.v2.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (9, 9)).save(tmp_path / name)
    table = [("x", "", "b/x.png"), ("x", "", r"C:\old\a\x.png"), ("x", "", ""), ("y.v2", "", "")]
    rows = list(read_predictions(write(tmp_path / "p.csv", table, "image_id InChI path")))

    def found(images):
        files = pictures.find_drawings(rows, tmp_path, images)
        return [file and Path(file).relative_to(tmp_path).as_posix() for file in files]

    assert found(None) == ["b/x.png", "", "", ""]
    assert found(tmp_path) == ["b/x.png", "a/x.png", "", "b/y.v2.png"]


def test_groups_take_turns_at_pictures_and_a_long_file_says_what_it_leaves_out(
    tmp_path, monkeypatch
):
    rows = [(f"failed{n}", "", 0) for n in range(9)]
    rows += [(f"read{n}", inchi("CCO"), n / 10) for n in (5, 3, 4)]
    path = write(tmp_path / "p.csv", rows, "image_id InChI confidence")

    def pictured(**options):
        return {
            name for name, row in reported(path, tmp_path, **options).items() if row["pictures"]
        }

    assert pictured(pictures=4) == {"failed0", "failed1", "read3", "read4"}
    assert pictured(pictures=2, skip=4) == {"failed2", "read5"}
    labels = write(tmp_path / "labels.csv", [("read3", inchi("CCO")), ("read5", inchi("COC"))])
    assert pictured(pictures=3, labels=labels) == {"failed0", "read4", "read5"}
    monkeypatch.setattr(report, "MOST_ROWS", 8)
    first = reported(path, tmp_path, pictures=0)
    assert "searches 8; --skip 8 starts after them" in (tmp_path / "report.html").read_text("utf-8")
    rest = reported(path, tmp_path, pictures=0, skip=8)
    assert sorted([*first, *rest]) == sorted(row[0] for row in rows)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("p.html", "image_id,InChI\na,\n", ["-o", "p.html"], "is an input"),
        ("p.csv", "image_id,InChI,path\na,,old.html\n", ["-o", "old.html"], "is an input"),
        ("p.csv", "image_id,InChI\na,\n", ["-o", "p.csv"], "must end in .html"),
        ("p.csv", "image_id,InChI\na,\n", ["--pictures", "2001"], "0 to 2,000"),
        ("p.csv", "image_id,InChI\na,\n", ["--skip", "1"], "no rows after the first 1"),
        ("p.csv", "image_id,InChI\n", [], "has no rows"),
        ("p.csv", "a,b\n1,2\n", [], "no header"),
        ("p.csv", 'image_id,InChI\na,"InChI=1S', [], "cut short"),
        ("p.csv", "image_id,InChI,confidence\na,,high\n", [], "line 2: the confidence 'high'"),
        ("p.csv", "image_id,InChI,confidence\na,,nan\n", [], "between 0 and 1"),
        ("p.jsonl", '{"image_id": "a", "InChI": ""}\n{"image', [], "line 2: not a JSON object"),
        ("p.sdf", "a\n\n\n  0  0", [], "cut short"),
        ("p.csv", "image_id,InChI\na,\n", ["--labels", "l.csv"], "share no image_id"),
        ("p.csv", "image_id,InChI\n7,\n", ["--labels", "l.csv"], "leading zeros"),
        ("p.csv", "image_id,InChI\n007,\n007,x\n", ["--labels", "l.csv"], "appears again"),
    ],
)
def test_bad_input_is_named_and_nothing_is_overwritten(
    tmp_path, monkeypatch, name, text, options, message
):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(text)
    Path("old.html").write_text("old")
    write(Path("l.csv"), [("007", inchi("C"))])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = CliRunner().invoke(app, ["report", name, *options])
    assert result.exit_code == 2
    assert message in result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_in_a_browser_errors_come_by_kind_and_names_stay_text(job, tmp_path, tab):
    source = tmp_path / "<script>alert(3) $x.jsonl"
    source.write_bytes((job / "out.jsonl").read_bytes())
    labels = tmp_path / "labels.csv"
    bad_label = "InChI=</script><img src=x onerror=alert(4)>"
    labels.write_text((job / "labels.csv").read_text("utf-8") + f"markush,{bad_label}\n", "utf-8")
    tab.goto(molxlate.report(source, tmp_path / "r.html", labels=labels).path.as_uri())
    tab.wait_for_selector(".card")
    assert tab.inner_text("h1") == source.name
    assert "1 right, 2 wrong" in tab.inner_text("#headline")
    assert bad_label in tab.locator("code").all_inner_texts()
    assert tab.locator("img[src=x]").count() == 0

    tab.get_by_role("button", name="wrong formula 1").click()
    assert tab.locator("h3").all_inner_texts() == [NASTY]
    assert tab.locator("figcaption").all_inner_texts()[1:] == ["Read as", "Label"]
    tab.wait_for_selector("figure img")
    assert tab.evaluate("Promise.all([...document.images].map(i => i.decode()))") == [None] * 2
    tab.get_by_role("button", name="wrong tetrahedral stereo 1").click()
    assert tab.locator("mark").all_inner_texts() == ["m0", "m1"]
    tab.get_by_label("Copy the InChI").click()
    assert tab.evaluate("navigator.clipboard.readText()") == inchi(ALANINE)
    tab.fill("#search", "007.png")  # which is outside the filter
    assert tab.locator("h3").all_inner_texts() == ["007"]
    tab.fill("#search", "")
    tab.get_by_role("button", name="failed 2").click()
    assert "file is empty" in tab.locator(".error").all_inner_texts()


def test_in_a_browser_50_000_rows_come_50_at_a_time_least_confident_first(tmp_path, tab):
    ranks = np.random.default_rng(0).permutation(50_000).tolist()
    rows = [(f"id{rank}.", "InChI=1S/CH4/h1H4", rank / 50_000) for rank in ranks]
    path = write(tmp_path / "p.csv", rows, "image_id InChI confidence")
    tab.goto(molxlate.report(path, tmp_path / "r.html", pictures=3).path.as_uri())
    tab.wait_for_selector(".card")

    def shown():
        return [int(name[2:-1]) for name in tab.locator("h3").all_inner_texts()]

    assert shown() == list(range(50))
    assert tab.inner_text("#range") == "1 to 50 of 50,000"
    assert re.search(
        "for 3 rows.*--skip 3.*50 rows at a time", tab.inner_text("#limits"), re.DOTALL
    )
    tab.click("#next")
    assert shown() == list(range(50, 100))
    tab.fill("#page", "5000")
    tab.press("#page", "Enter")
    assert shown() == list(range(49_950, 50_000))
    assert tab.is_disabled("#next")
    tab.fill("#search", "ID43210.")
    assert shown() == [43210]
    tab.fill("#search", "")
    tab.check("#pictured")
    assert shown() == [0, 1, 2]
