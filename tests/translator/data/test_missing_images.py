"""`preprocess` stops for missing images, and takes them in once they are there."""

import shutil

import pytest
from typer.testing import CliRunner

from drawn_data import LABELS, TEST_IDS, write_data, write_table
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.io import missing
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.translator.data import preprocess as module
from molxlate.translator.data.manifest import RecordsManifest
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.data.records import Records

OPTIONS = {"validation": 0.2, "size": (96, 160), "workers": 1}
IDS = list(LABELS)[:12]


@pytest.fixture(autouse=True, scope="module")
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_SMALLEST_SHARD", 4)
        yield


@pytest.fixture(scope="module")
def complete(tmp_path_factory, small_shards):
    """Every image, and their records. A bad label and a repeated id are no missing images."""
    root = tmp_path_factory.mktemp("complete")
    rows = [(name, LABELS[name]) for name in IDS]
    write_table(write_data(root / "data") / "train_labels.csv", [*rows, rows[1], ("abc", "CCO")])
    preprocess(root / "data", root / "records", **OPTIONS)
    return root


@pytest.fixture
def data(complete, tmp_path):
    """Still being copied."""
    data = shutil.copytree(complete / "data", tmp_path / "data")
    for name in IDS[1:8]:
        image_path(data, "train", name).unlink()
    image_path(data, "train", IDS[8]).write_bytes(b"\x89PNG")
    image_path(data, "test", TEST_IDS[1]).unlink()
    return data


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records"


def contents(folder):
    """But for the digest of the images as they were when the manifest was last written."""
    manifest = RecordsManifest.read(folder)
    del manifest.settings["images"]
    return {path.name: path.read_bytes() for path in folder.iterdir()} | {"records.json": manifest}


def test_the_command_stops_and_clears_nothing(complete, data, records):
    shutil.copytree(complete / "records", records)
    arguments = ["preprocess", str(data), str(records), "--overwrite"]
    result = CliRunner(env=ONE_THREAD_ENVIRONMENT).invoke(app, arguments)
    assert result.exit_code == 2
    assert "more than 1% of the 16 images are missing" in result.stderr
    assert "--allow-missing" in result.stderr
    assert contents(records) == contents(complete / "records")


def test_missing_test_images_leave_it_unfinished_until_they_come(complete, tmp_path, records):
    data = shutil.copytree(complete / "data", tmp_path / "data")
    shutil.rmtree(data / "test")
    with pytest.raises(ValueError, match="more than 1%"):
        preprocess(data, records, **OPTIONS)
    with pytest.raises(ValueError, match="unfinished"):
        Records(records)
    assert preprocess(complete / "data", records, **OPTIONS).written == len(TEST_IDS)
    assert contents(records) == contents(complete / "records")


def test_images_that_were_left_out_are_taken_in_by_later_calls(complete, data, records):
    assert preprocess(data, records, allow_missing=True, **OPTIONS).skipped == 11
    with pytest.raises(ValueError, match="more than 1%"):
        preprocess(data, records, **OPTIONS)
    assert Records(records).count("test") == 2

    summaries = [preprocess(complete / "data", records, minutes=0, **OPTIONS)]
    with pytest.raises(ValueError, match="unfinished"):
        Records(records)
    while not summaries[-1].finished and len(summaries) < 9:
        summaries.append(preprocess(complete / "data", records, minutes=0, **OPTIONS))
    assert sum(summary.written for summary in summaries) == 9
    assert contents(records) == contents(complete / "records")


def test_a_stored_image_stays_when_its_file_has_gone(complete, data, records):
    preprocess(data, records, allow_missing=True, **OPTIONS)
    shutil.copytree(complete / "data", data, dirs_exist_ok=True)
    image_path(data, "train", IDS[0]).unlink()
    assert preprocess(data, records, **OPTIONS).finished
    assert contents(records) == contents(complete / "records")


def test_an_interruption_while_taking_them_in_spoils_nothing(complete, data, records, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    preprocess(data, records, allow_missing=True, **OPTIONS)
    with monkeypatch.context() as patch:
        patch.setattr(RecordsManifest, "write", interrupt)
        with pytest.raises(KeyboardInterrupt):
            preprocess(complete / "data", records, **OPTIONS)
    preprocess(complete / "data", records, **OPTIONS)
    assert contents(records) == contents(complete / "records")


def test_one_in_a_hundred_may_be_missing():
    images = missing.MissingImages(200, allowed=False)
    images.add("a.png", "no such file", 2)
    with pytest.raises(ValueError, match=r"such as b\.png \(empty\)"):
        images.add("b.png", "empty")
