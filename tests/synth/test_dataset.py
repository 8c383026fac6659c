import csv
import json
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import Atom, Bond, BondKind, Sketch
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.synth import dataset, folder
from molxlate.synth.dataset import synth
from molxlate.synth.lettering import DEJAVU_SANS
from molxlate.synth.molecules import parse, standard_inchi

SMILES = ["C" * length + end for end in ("O", "N", "Cl", "Br") for length in range(2, 7)]


def contents(data):
    return {str(p.relative_to(data)): p.read_bytes() for p in data.rglob("*") if p.is_file()}


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


@pytest.fixture
def listed(tmp_path):
    def write(lines=SMILES):
        (tmp_path / "list.smi").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "list.smi"

    return write


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


def test_the_competitions_layout(listed, data):
    summary = synth(listed(), data, test=0.25)
    assert (summary.train, summary.test, summary.drawn) == (15, 5, 20)
    labels = {}
    for split in ("train", "test"):
        header, *table = rows(data / f"{split}_labels.csv")
        assert header == ["image_id", "InChI"]
        assert set((data / split).rglob("*.png")) == {image_path(data, split, i) for i, _ in table}
        labels |= table
    assert all(re.fullmatch("[0-9a-f]{12}", image_id) for image_id in labels)
    sample, answers = rows(data / "sample_submission.csv"), rows(data / "test_labels.csv")
    assert [row[0] for row in sample] == [row[0] for row in answers]
    assert {row[1] for row in sample[1:]}.isdisjoint(labels.values())

    for smiles, record in zip(SMILES, folder.read_truths(data), strict=True):
        assert labels[record["image_id"]] == standard_inchi(parse(smiles))
        pixels = np.array(Image.open(folder.image_of(data, record)))
        assert set(np.unique(pixels)) == {0, 255}
        assert pixels.mean() > 240
        assert len(record["atoms"]) == len(record["bonds"]) + 1 == parse(smiles).GetNumAtoms()
        _, x, y, _, _ = record["atoms"][-1]  # the heteroatom, whose label is always drawn
        assert (pixels[int(y) - 7 : int(y) + 8, int(x) - 7 : int(x) + 8] == 0).sum() > 5


def test_the_hand_style_labels_what_it_draws(listed, data):
    molecules = ["C[C@H](N)C(=O)O", "C/C=C/C#N", "Clc1ccncc1"]
    command = ["synth", str(listed(molecules)), str(data), "--style", "hand"]
    assert CliRunner().invoke(app, command).exit_code == 0
    labels = dict(rows(data / "train_labels.csv"))
    for smiles, record in zip(molecules, folder.read_truths(data), strict=True):
        atoms = [Atom(*atom[:4]) for atom in record["atoms"]]
        bonds = [Bond(begin, end, BondKind(kind)) for begin, end, kind in record["bonds"]]
        drawn = to_molecule(Sketch(atoms, bonds)).inchi
        assert record["style"] == "hand"
        assert labels[record["image_id"]] == drawn == standard_inchi(parse(smiles))
        pixels = np.array(Image.open(folder.image_of(data, record)))
        reach = round(record["bond_length"] / 4)
        for x, y in ((round(atom.x), round(atom.y)) for atom in atoms):
            assert pixels[max(0, y - reach) : y + reach, max(0, x - reach) : x + reach].min() < 200


def test_the_seed_decides_and_the_workers_do_not(listed, tmp_path):
    molecules = listed(SMILES * 4)
    for name, workers, seed in (("a", 1, 0), ("b", 2, 0), ("c", 1, 1)):
        synth(molecules, tmp_path / name, style="mixed", test=0.3, workers=workers, seed=seed)
    first, second, reseeded = (contents(tmp_path / name) for name in "abc")
    assert first == second
    assert len(set(first.values()) & set(reseeded.values())) == 1  # the empty skipped.csv
    records = list(folder.read_truths(tmp_path / "a"))
    assert {"competition", "pen"} <= {record["style"] for record in records}
    assert len({record["image_id"] for record in records}) == 80
    assert len({(record["InChI"], record["split"]) for record in records}) == 20  # no leak


def test_only_what_is_missing_is_drawn(listed, data, tmp_path, monkeypatch):
    molecules, write_image = listed(["oops", *SMILES]), folder.write_image
    synth(molecules, tmp_path / "whole", test=0.3)

    def interrupt(data, record, png):
        if record["molecule"] == SMILES[12]:
            raise KeyboardInterrupt
        write_image(data, record, png)

    assert synth(molecules, data, test=0.3, limit=6).drawn == 5
    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_image", interrupt)
        with pytest.raises(KeyboardInterrupt):
            synth(molecules, data, test=0.3)
    next(data.rglob("*.png")).unlink()
    with (data / folder.RECORDS).open("a") as records:
        records.write('{"image_id":"0')
    assert synth(molecules, data, test=0.3).drawn == 9
    assert contents(data) == contents(tmp_path / "whole")
    monkeypatch.setattr(dataset, "picture", None)
    assert synth(molecules, data, test=0.3).drawn == 0


def test_a_bad_line_loses_nothing_else(listed, data):
    lines = ["# shelf", "CCO", "C1CC", "", "*C", "InChI=1S/C2H6O/c1-2-3/h3H", "=1+1", "CCé", "CCN"]
    summary = synth(listed(lines), data)
    assert (summary.train, summary.skipped) == (2, 5)
    assert "line 3, 'C1CC': not a valid SMILES or InChI" in str(summary)
    skipped = rows(data / "skipped.csv")[1:]
    assert [row[0] for row in skipped] == ["3", "5", "6", "7", "8"]
    assert skipped[3][1] == "'=1+1"


def test_a_list_of_nothing_drawable_leaves_nothing_behind(listed, data):
    with pytest.raises(ValueError, match="line 1, 'ethanol'"):
        synth(listed(["ethanol CCO"]), data)
    assert not contents(data)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed"),
        ({"style": "rdkit"}, "style"),
        ({"test": 0.5}, "test"),
        ({"fonts": [DEJAVU_SANS]}, "fonts"),
        ({"limit": 1}, "already holds 2"),
    ],
)
def test_other_settings_are_refused(listed, data, change, cause):
    synth(listed(), data, style="pen", limit=2)
    before = contents(data)
    with pytest.raises(ValueError, match=cause):
        synth(listed(), data, **{"style": "pen", "limit": 2} | change)
    assert contents(data) == before


def test_overwriting_removes_only_what_synth_wrote(listed, data, tmp_path):
    synth(listed(), data, test=0.5, limit=4)
    mine = [data / "notes.txt", next(data.rglob("*.png")).with_name("0123456789ab.png")]
    for path in mine:
        path.write_bytes(b"mine")
    with pytest.raises(ValueError, match="molecules"):
        synth(listed(["CCS"]), data)
    synth(listed(["CCS"]), data, overwrite=True)
    synth(listed(["CCS"]), tmp_path / "fresh")
    kept = {str(path.relative_to(data)): b"mine" for path in mine}
    assert contents(data) == contents(tmp_path / "fresh") | kept


def test_other_peoples_data_is_never_replaced(listed, data):
    data.mkdir()
    (data / "train_labels.csv").write_text("theirs")
    with pytest.raises(ValueError, match="not written by synth"):
        synth(listed(), data, overwrite=True)
    (data / "train_labels.csv").rename(data / "notes.txt")
    with pytest.raises(ValueError, match=r"holds notes\.txt"):
        synth(listed(), data)
    synth(listed(), data, overwrite=True, limit=1)
    assert (data / "notes.txt").read_text() == "theirs"
    with pytest.raises(ValueError, match="is an input"):
        synth(data / "train_labels.csv", data, overwrite=True)


def test_a_newer_format_is_refused(listed, data):
    synth(listed(), data, limit=1)
    manifest = json.loads((data / "synth.json").read_text())
    (data / "synth.json").write_text(json.dumps(manifest | {"molxlate synth format": 2}))
    with pytest.raises(ValueError, match="newer molxlate"):
        synth(listed(), data, overwrite=True)


def test_fonts_come_from_a_folder_and_are_checked(listed, data, tmp_path):
    fonts = tmp_path / "fonts"
    fonts.mkdir()
    with pytest.raises(ValueError, match=r"holds no \.ttf"):
        synth(listed(), data, style="pen", fonts=[fonts])
    shutil.copy(DEJAVU_SANS.with_name("cmtt10.ttf"), fonts / "Typewriter.TTF")
    synth(listed(), data, style="pen", fonts=[fonts])
    synth(listed(), tmp_path / "plain", style="pen")
    assert contents(data)[folder.RECORDS] != contents(tmp_path / "plain")[folder.RECORDS]
    (fonts / "broken.otf").write_text("no font")
    with pytest.raises(ValueError, match=r"broken\.otf is not a font"):
        synth(listed(), data, style="pen", fonts=[fonts])
