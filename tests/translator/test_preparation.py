"""Each version of image preparation keeps its pixels, and records and runs keep their version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import molxlate
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest
from molxlate.results.options import DEFAULTS
from molxlate.translator.canvas import prepared
from molxlate.translator.data import preprocess
from molxlate.translator.data.records import Records
from molxlate.translator.data.sources import open_source
from molxlate.translator.preparation import PREPARATIONS, Preparation
from molxlate.translator.spec import ModelSpec
from molxlate.translator.train.run import train_translator
from molxlate.translator.translator import Translator

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"
FIRST = PREPARATIONS[1]


class Halving(Preparation):
    def scaled(self, ink, bond_length):
        return super().scaled(ink, 2 * bond_length)


@pytest.fixture
def second(monkeypatch):
    monkeypatch.setitem(PREPARATIONS, 2, Halving(2, FIRST.folder, FIRST.bond_length))
    return PREPARATIONS[2]


def stating(version, path, tmp_path):
    """A copy of a JSON file's folder, in which that file states this version, or none."""
    copy = shutil.copytree(path.parent, tmp_path / f"{path.stem}-{version}")
    stored = json.loads(path.read_text())
    assert stored.pop("preparation") == 1
    stated = {"preparation": version} if version else {}
    (copy / path.name).write_text(json.dumps(stored | stated))
    return copy


def test_the_first_versions_networks_are_those_of_the_first_release():
    assert {path.name: digest([path.read_bytes()]) for path in FIRST.folder.iterdir()} == {
        "gauge.onnx": "043212ef2313994c",
        "spotter.onnx": "4cf89debda87c834",
        "linker.onnx": "35178705eb0baeee",
    }


def test_the_first_versions_pixels_are_those_of_the_first_release():
    ink = load_ink(CAFFEINE)
    inks = [np.rot90(ink, turns) for turns in range(4)] + [ink.repeat(8, 0).repeat(8, 1)]
    assert [digest([prepared(one, (160, 256), FIRST).tobytes()]) for one in inks] == [
        "a9b4f8c8368cbe76",
        "a9b4f8c8368cbe76",
        "c67176cefd57015c",
        "c67176cefd57015c",
        "b24a2e49ddb7633e",
    ]


def test_no_stated_version_means_the_first_and_an_unknown_one_is_refused(trained, tmp_path):
    for path, load in (
        (trained.records / "records.json", Records),
        (trained.run / "translator.json", ModelSpec.load),
    ):
        assert load(stating(None, path, tmp_path)).preparation == FIRST
        with pytest.raises(ValueError, match=f"{path.name}.*preparation 7 is unknown"):
            load(stating(7, path, tmp_path))


def test_a_run_is_read_with_its_own_version_and_refuses_records_of_another(
    trained, second, tmp_path
):
    run = stating(2, trained.run / "translator.json", tmp_path)
    translator, ink = Translator(run), load_ink(trained.images[0])
    (canvas,) = translator.drafter(DEFAULTS)().read(ink, DEFAULTS).canvases
    assert np.array_equal(canvas, prepared(ink, canvas.shape, second))
    assert not np.array_equal(canvas, prepared(ink, canvas.shape, FIRST))

    mismatch = "images of preparation 1, but the translator was trained on preparation 2"
    with pytest.raises(ValueError, match=mismatch):
        train_translator(trained.records, run, trained.config)
    with pytest.raises(ValueError, match=mismatch):
        molxlate.submit(trained.data, tmp_path / "s.csv", model=translator, records=trained.records)
    with pytest.raises(ValueError, match="same image preparation"):
        Translator(run, trained.run)


def test_molecules_are_drawn_with_the_version_that_is_asked_for(second, tmp_path):
    (tmp_path / "list.smi").write_text("CCCCO")
    sources = (open_source(tmp_path / "list.smi", (64, 128), one) for one in (FIRST, second))
    assert not np.array_equal(*(next(source.examples("train", 1)).image for source in sources))


def test_records_go_on_with_their_own_version(trained, second, tmp_path, monkeypatch):
    records = shutil.copytree(trained.records, tmp_path / "records")
    next(records.glob("test-*.tfrecord")).unlink()
    monkeypatch.setattr(preprocess, "LATEST", second)
    assert preprocess.preprocess(trained.data, records, validation=0, workers=1).written
    assert Records(records).identity() == Records(trained.records).identity()
