import csv
import json
import os
import sys
from pathlib import Path

import pytest
from rdkit import Chem

import molxlate
from fake_model import DECLINED, DOUBTFUL, R_GROUP, alkane, picture, save
from molxlate.api.predict import PredictionSummary
from molxlate.images.search import find_images
from molxlate.io.outputs import whole_file

pytestmark = pytest.mark.usefixtures("fake_model")


def load(path):
    if path.suffix == ".sdf":
        molecules = Chem.SDMolSupplier(str(path))
        return [{name: mol.GetProp(name) for name in mol.GetPropNames()} for mol in molecules]
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "in"
    save(folder / "007.png", 4)
    (folder / "broken.png").touch()
    save(folder / "declined.png", DECLINED)
    save(folder / "doubtful é.PNG", DOUBTFUL)
    save(folder / "markush.png", R_GROUP)
    save(folder / "sub" / "007.png", 2)
    return folder


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".sdf"])
def test_every_format_keeps_every_row(folder, tmp_path, suffix):
    output = tmp_path / "new" / f"out{suffix}"
    assert molxlate.predict(folder, output) == PredictionSummary(rows=6, failed=3, doubtful=1)
    rows = load(output)
    columns = ["image_id", "InChI", "SMILES", "confidence", "error", "warning", "path", "frame"]
    assert list(rows[0])[:8] == columns
    assert [(row["image_id"], row["InChI"], row["error"], row["warning"]) for row in rows] == [
        ("007", alkane(4), "", ""),
        ("broken", "", "file is empty", ""),
        ("declined", "", "no molecule found", ""),
        ("doubtful é", alkane(DOUBTFUL), "", "stray ink"),
        ("markush", "", "has an R group", ""),
        ("007", alkane(2), "", ""),
    ]
    assert rows[4]["SMILES"] == "*CO"
    assert rows[5]["path"] == str(folder / "sub" / "007.png")
    assert float(rows[0]["confidence"]) == pytest.approx(0.98765, abs=1e-4)


def test_sdf_records_hold_the_molecules_whatever_their_names(folder, tmp_path):
    save(folder / "$$$$.png", 1)
    molxlate.predict(folder, tmp_path / "out.sdf")
    molecules = list(Chem.SDMolSupplier(str(tmp_path / "out.sdf")))
    assert [molecule.GetNumAtoms() for molecule in molecules] == [1, 4, 0, 0, DOUBTFUL, 3, 2]
    assert molecules[1].GetProp("_Name") == "007"


def test_each_frame_gets_a_row(tmp_path):
    picture(1).save(tmp_path / "fax.tiff", save_all=True, append_images=[picture(2)])
    molxlate.predict(tmp_path, tmp_path / "out.csv")
    rows = load(tmp_path / "out.csv")
    assert [(row["frame"], row["SMILES"]) for row in rows] == [("1", "C"), ("2", "CC")]


def test_formulas_are_escaped_and_still_match_their_labels(tmp_path):
    save(tmp_path / "=1+1.png", 1)
    molxlate.predict(tmp_path, tmp_path / "out.csv")
    assert load(tmp_path / "out.csv")[0]["image_id"] == "'=1+1"
    (tmp_path / "labels.csv").write_text(f"image_id,InChI\n=1+1,{alkane(1)}\n")
    assert molxlate.evaluate(tmp_path / "out.csv", tmp_path / "labels.csv").exact.value == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_text_do_not_break_the_table(tmp_path):
    save(tmp_path / os.fsdecode(b"caf\xe9.png"), 1)
    save(tmp_path / "two\rlines.png", 2)
    molxlate.predict(tmp_path, tmp_path / "out.csv")
    assert [row["SMILES"] for row in load(tmp_path / "out.csv")] == ["C", "CC"]


def test_search_skips_stray_files_and_finds_each_image_once(tmp_path):
    for name in (
        "b.JPG",
        "a/x.png",
        "paper.pdf",
        ".DS_Store",
        "._b.JPG",
        ".git/y.png",
    ):
        save(tmp_path / name, 1)
    (tmp_path / "notes.txt").write_text("not a picture")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    found = find_images([tmp_path, tmp_path / "b.JPG", tmp_path / "a", tmp_path / "absent"])
    names = [Path(path).relative_to(tmp_path).as_posix() for path in found]
    assert names == ["a/x.png", "b.JPG", "paper.pdf", "absent"]


def test_a_folder_that_cannot_be_listed_gets_a_row(folder, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", path)

    monkeypatch.setattr(os, "scandir", refuse)  # permissions would not stop a test run by root
    assert molxlate.predict(folder) == PredictionSummary(rows=1, failed=1)


def test_an_input_is_never_overwritten(tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text("precious")
    with pytest.raises(ValueError, match="is an input"):
        molxlate.predict(table, tmp_path / ".." / tmp_path.name / "labels.csv")
    assert table.read_text() == "precious"


def test_an_interrupted_output_leaves_the_old_file_and_nothing_else(tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("old")

    def write_half():
        with whole_file(output, inputs=[]) as file:
            file.write("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert output.read_text() == "old"
    assert list(tmp_path.iterdir()) == [output]


def test_a_file_that_is_named_in_several_ways_is_found_once(folder, monkeypatch):
    monkeypatch.chdir(folder / "sub")
    Path("link.png").symlink_to("007.png")
    found = find_images(["007.png", ".", folder / "sub" / "007.png", "../007.png"])
    assert [Path(path).as_posix() for path in found] == ["007.png", "link.png", "../007.png"]


def test_bad_links_get_rows_and_pipes_are_passed_over(tmp_path):
    save(tmp_path / "good.png", 2)
    (tmp_path / "broken.png").symlink_to("gone.png")
    (tmp_path / "circle").symlink_to("circle")
    os.mkfifo(tmp_path / "pipe.png")
    assert molxlate.predict(tmp_path, timeout=5) == PredictionSummary(rows=3, failed=2)


def test_a_working_folder_that_was_deleted_does_no_harm(folder, tmp_path, monkeypatch):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()
    assert molxlate.predict(folder / "sub") == PredictionSummary(rows=1)


def test_relative_paths_keep_their_meaning_if_the_caller_changes_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    inchis = set()
    for reading in molxlate.read_many(["007.png"] * 80, workers=1):
        monkeypatch.chdir(folder / "sub")  # which has another 007.png
        inchis.add(reading.inchi)
    assert inchis == {alkane(4)}
