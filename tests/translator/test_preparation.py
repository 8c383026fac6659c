"""Each version of image preparation keeps its pixels, and records and runs keep their version."""

import json
import shutil
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import pytest

import molxlate
from drawn_data import png, write_image, write_table
from molxlate.core.competition import image_path
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest
from molxlate.results.options import DEFAULTS
from molxlate.translator.canvas import prepared
from molxlate.translator.data import preprocess
from molxlate.translator.data.manifest import RecordsManifest
from molxlate.translator.data.records import Records
from molxlate.translator.data.sources import open_source
from molxlate.translator.drafts import fitted_to
from molxlate.translator.orientation import fitted
from molxlate.translator.preparation import LATEST, PREPARATIONS, Preparation
from molxlate.translator.spec import ModelSpec
from molxlate.translator.train.run import train_translator
from molxlate.translator.translator import Translator

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"
FIRST, SECOND = PREPARATIONS[1], PREPARATIONS[2]


class Halving(Preparation):
    def scaled(self, ink, bond_length):
        return super().scaled(ink, 2 * bond_length)


@pytest.fixture
def other(monkeypatch):
    monkeypatch.setitem(PREPARATIONS, 9, Halving(9, FIRST.folder, FIRST.bond_length))
    return PREPARATIONS[9]


def stating(version, path, tmp_path):
    """A copy of a JSON file's folder, in which that file states this version, or none."""
    copy = shutil.copytree(path.parent, tmp_path / f"{path.stem}-{version}")
    stored = json.loads(path.read_text())
    assert stored.pop("preparation") == LATEST.version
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
    trained, other, tmp_path
):
    run = stating(9, trained.run / "translator.json", tmp_path)
    translator, ink = Translator(run), load_ink(trained.images[0])
    (canvas,) = translator.drafter(DEFAULTS)().read(ink, DEFAULTS).canvases
    assert np.array_equal(canvas, prepared(ink, canvas.shape, other))
    assert not np.array_equal(canvas, prepared(ink, canvas.shape, FIRST))

    mismatch = f"preparation {LATEST.version}, but the translator was trained on preparation 9"
    with pytest.raises(ValueError, match=mismatch):
        train_translator(trained.records, run, trained.config)
    with pytest.raises(ValueError, match=mismatch):
        molxlate.submit(trained.data, tmp_path / "s.csv", model=translator, records=trained.records)
    with pytest.raises(ValueError, match="same image preparation"):
        Translator(run, trained.run)


def test_molecules_are_drawn_with_the_version_that_is_asked_for(other, tmp_path):
    (tmp_path / "list.smi").write_text("CCCCO")
    sources = (open_source(tmp_path / "list.smi", (64, 128), one) for one in (FIRST, other))
    assert not np.array_equal(*(next(source.examples("train", 1)).image for source in sources))


def test_records_go_on_with_their_own_version(trained, other, tmp_path, monkeypatch):
    records = shutil.copytree(trained.records, tmp_path / "records")
    next(records.glob("test-*.tfrecord")).unlink()
    monkeypatch.setattr(preprocess, "LATEST", other)
    assert preprocess.preprocess(trained.data, records, validation=0, workers=1).written
    assert Records(records).identity() == Records(trained.records).identity()


def test_the_second_version_gives_upright_drawings_the_firsts_pixels_whatever_the_odds():
    ink = load_ink(CAFFEINE)
    for odds in (-9, 0, 9):
        canvas = prepared(ink, (160, 256), replace(SECOND, clockwise=odds))
        assert np.array_equal(canvas, prepared(ink, (160, 256), FIRST))


def test_a_run_of_the_first_version_reads_records_of_the_second(trained, tmp_path):
    translator = Translator(stating(1, trained.run / "translator.json", tmp_path))
    assert open_source(trained.records, preparation=translator.preparation).preparation == SECOND
    done = molxlate.submit(
        trained.data, tmp_path / "s.csv", model=translator, records=trained.records
    )
    assert (done.finished, done.unreadable) == (True, 0)


# The first kind's letters show which way up they go. The second's look the same either way.
TELLING = [f"{'C' * n}C(F)c1ccc(Br)cc1C{end}" for n in range(1, 7) for end in ("Cl", "F")]
SYMMETRIC = ["COCCOC", "CN(C)CC=O", "O=C1CCOC1", "CCOC(C)=O", "c1ccncc1CC", "CC(=O)CCN(C)C"]


def turned_set(data, turns):
    """The test images' paths, and their ink when upright."""
    inks = [load_ink(png(smiles)) for smiles in (*SYMMETRIC, *TELLING)]
    ids = [f"{number:012x}" for number in range(len(inks))]
    for image_id, ink, turn in zip(ids, inks, cycle(turns)):
        write_image(data, "test", image_id, cv2.imencode(".png", ~np.rot90(ink, turn))[1])
    write_image(data, "train", "abc", png("CCO"))
    write_table(data / "train_labels.csv", [("abc", "InChI=1S/CH4/h1H4")])
    write_table(data / "sample_submission.csv", [(image_id, "") for image_id in ids])
    return [image_path(data, "test", image_id) for image_id in ids], inks


def count_wrong(canvases, inks):
    pairs = zip(canvases, inks, strict=True)
    return sum(not np.array_equal(own, prepared(ink, own.shape)) for own, ink in pairs)


@pytest.mark.parametrize("turn", [-1, 1])
def test_drawings_that_cannot_tell_are_turned_as_the_rest_of_their_set(turn, tmp_path, monkeypatch):
    _, inks = turned_set(tmp_path / "data", [turn])

    def wrong_in(name):
        preprocess.preprocess(tmp_path / "data", tmp_path / name, size=(160, 256), workers=1)
        return count_wrong([one.image for one in Records(tmp_path / name).examples("test")], inks)

    assert wrong_in("second") == 0
    assert Records(tmp_path / "second").preparation.clockwise * turn < -2
    monkeypatch.setattr(preprocess, "LATEST", FIRST)
    assert wrong_in("first") > 0


def test_a_set_that_is_turned_both_ways_or_hardly_at_all_gives_even_odds(tmp_path):
    both, _ = turned_set(tmp_path / "both", [-1, 1])
    assert 0 < abs(fitted(SECOND, both).clockwise) < 1
    few, _ = turned_set(tmp_path / "few", [0, 0, 0, -1])
    assert fitted(SECOND, [tmp_path / "missing.png", *few]).clockwise == 0


def test_records_go_on_with_their_own_odds(tmp_path):
    data, records = tmp_path / "data", tmp_path / "records"
    paths, _ = turned_set(data, [-1])
    preprocess.preprocess(data, records, size=(160, 256), validation=0, minutes=0, workers=1)
    begun = RecordsManifest.read(records)
    for path in paths[3:]:
        path.unlink()
    preprocess.preprocess(data, records, validation=0, workers=1, allow_missing=True)
    assert not begun.finished
    assert Records(records).preparation.clockwise == begun.preparation.clockwise > 2


def test_a_translator_of_the_first_version_is_fitted_to_a_set_too(trained, tmp_path):
    paths, inks = turned_set(tmp_path / "data", [-1])

    def wrong_by(model):
        drafter = model.drafter(DEFAULTS)()
        return count_wrong([drafter.read(load_ink(p), DEFAULTS).canvases[0] for p in paths], inks)

    translator = Translator(stating(1, trained.run / "translator.json", tmp_path))
    assert wrong_by(fitted_to(translator, paths)) == 0 < wrong_by(translator)
