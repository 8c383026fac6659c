import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from drawn_data import LABELS, SMILES, TEST_IDS, png, write_data, write_image, write_table
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.images.loader import load_ink
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.translator.canvas import prepared
from molxlate.translator.data import preprocess as module
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.data.records import Records
from molxlate.translator.data.resume import read_skips
from molxlate.translator.data.sources import open_source
from molxlate.translator.data.splits import list_images
from molxlate.translator.tokens import VOCABULARY
from pictures import inchi

OPTIONS = {"validation": 0.2, "size": (96, 160), "allow_missing": True}
IDS = list(LABELS)


@pytest.fixture(autouse=True, scope="module")
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_SMALLEST_SHARD", 6)
        yield


@pytest.fixture(scope="module")
def complete(tmp_path_factory, small_shards):
    """The records of `data`, written in one go."""
    folder = tmp_path_factory.mktemp("complete")
    preprocess(flawed_data(folder / "data"), folder / "records", **OPTIONS)
    return folder / "records"


@pytest.fixture
def data(tmp_path):
    return flawed_data(tmp_path / "data")


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records"


def flawed_data(data):
    write_data(data)
    write_image(data, "train", IDS[0], png("CCO")[:80])
    write_image(data, "test", TEST_IDS[0], b"")
    image_path(data, "train", IDS[1]).unlink()
    labels = {**LABELS, IDS[2]: "CCO", IDS[3]: "", IDS[4]: "InChI=1S/C2H6O !"}
    extra = [(IDS[5], LABELS[IDS[5]]), (IDS[6], LABELS[IDS[7]]), ("=a/../b", LABELS[IDS[7]])]
    write_table(data / "train_labels.csv", [*labels.items(), *extra])
    return data


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_records_hold_each_good_image_as_inference_prepares_it(complete, data):
    records = Records(complete)
    labelled = [*records.examples("train"), *records.examples("validation")]
    assert sorted(one.image_id for one in labelled) == sorted([IDS[5], *IDS[7:]])
    for image_id, image, label in labelled:
        assert label == LABELS[image_id]
        ink = load_ink(image_path(data, "train", image_id))
        assert np.array_equal(image, prepared(ink, (96, 160)))
    assert [one[::2] for one in records.examples("test")] == [(name, "") for name in TEST_IDS[1:]]

    lengths = [len(VOCABULARY.encode(one.inchi)) for one in labelled]
    assert 0 < records.count("validation") == len(labelled) - records.count("train")
    assert records.lengths == np.bincount(lengths[: records.count("train")]).tolist()
    assert records.longest == max(lengths)


def test_what_is_skipped_is_listed_with_its_cause(complete):
    skips = {(skip.split == "test", skip.line): skip for skip in read_skips(complete)}
    expected = {
        (False, 2): (IDS[0], "truncated"),
        (False, 3): (IDS[1], "cannot open"),
        (False, 4): (IDS[2], "does not start with InChI"),
        (False, 5): (IDS[3], "does not start with InChI"),
        (False, 6): (IDS[4], "holds ' '"),
        (False, 8): (IDS[6], "line 33 gives it another label"),
        (False, 32): (IDS[5], "repeats line 7"),
        (False, 33): (IDS[6], "line 8 gives it another label"),
        (False, 34): ("=a/../b", "not the name of a file"),
        (True, 2): (TEST_IDS[0], "empty"),
    }
    assert skips.keys() == expected.keys()
    for key, (image_id, cause) in expected.items():
        assert skips[key].image_id == image_id
        assert cause in skips[key].cause


def test_a_long_label_is_never_cut(tmp_path, records):
    label = inchi("C" * 260)
    write_image(tmp_path / "data", "train", "abc", png("OCCN"))
    write_table(tmp_path / "data" / "train_labels.csv", [("abc", label)])
    assert preprocess(tmp_path / "data", records, validation=0).longest > 500
    batch = next(Records(records).batches(0, batch_size=2, seed=0, augment=False))
    assert [VOCABULARY.decode(row) for row in batch["tokens"]] == [label, label]


def test_the_split_depends_on_the_id_alone_and_a_sorted_table_is_shuffled(tmp_path):
    def listed(ids, limit=None):
        write_table(tmp_path / "train_labels.csv", [(name, "x") for name in ids])
        rows = list_images(tmp_path, 0.1, limit).rows
        return [[row.image_id for row in rows[split]] for split in ("train", "validation")]

    ids = [f"{number:04d}" for number in range(2000)]
    train, validation = listed(ids)
    assert 160 < len(validation) < 240
    assert listed(ids[::-1]) == [train, validation]
    assert listed(ids[:500])[1] == [name for name in validation if int(name) < 500]
    for first in (train[:100], validation[:100], [n for part in listed(ids, 100) for n in part]):
        assert 800 < np.mean([int(name) for name in first]) < 1200


KILLED_RUN = """
import os, signal, sys
from molxlate.translator.data import preprocess as module
from molxlate.translator.data.manifest import RecordsManifest

def encoded_without_tensorflow(job, images, size, preparation, parent=os.getpid()):
    from molxlate.translator.data.preprocess import _encoded
    result = _encoded(job, images, size, preparation)
    assert os.getpid() != parent and "tensorflow" not in sys.modules
    return result

def write_or_die(manifest, folder, write=RecordsManifest.write):
    if any(shard.skipped for shard in manifest.shards[1:]):
        os.kill(os.getpid(), signal.SIGKILL)
    write(manifest, folder)

module._check_some_are_usable = lambda *_: None
module._SMALLEST_SHARD, module._CHUNK, module._encoded = 6, 2, encoded_without_tensorflow
RecordsManifest.write = write_or_die
module.preprocess(*sys.argv[1:], validation=0.2, size=(96, 160), workers=2, allow_missing=True)
"""


def test_a_parallel_run_that_is_killed_goes_on_to_the_same_bytes(complete, data, records):
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, data, records], check=False)
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(ValueError, match="unfinished"):
        open_source(records)
    summary = preprocess(data, records, **OPTIONS)
    assert 0 < summary.written < summary.train + summary.validation + summary.test
    assert contents(records) == contents(complete)


def test_a_time_budget_then_a_read_only_output_and_data_at_other_paths(complete, data, tmp_path):
    first = preprocess(data, tmp_path / "first", minutes=0, **OPTIONS)
    assert (first.finished, first.remaining) == (False, 26)
    assert "26 images left" in str(first)
    mounted, moved = (tmp_path / "first").rename(tmp_path / "in"), data.rename(tmp_path / "moved")
    before = contents(mounted)
    for path in mounted.iterdir():
        path.chmod(0o444)

    for minutes in (0, 60):  # the second call is ahead of what it resumes from
        last = preprocess(
            moved,
            tmp_path / "out",
            resume_from=mounted,
            minutes=minutes,
            **OPTIONS | {"size": None},
        )
    assert last.finished
    assert last.written <= 20
    assert contents(tmp_path / "out") == contents(complete)
    assert contents(mounted) == before
    assert all(path.stat().st_mode & 0o200 for path in (tmp_path / "out").iterdir())
    assert Records(tmp_path / "out").identity() == Records(complete).identity()


def test_finished_records_are_copied_or_left_alone(complete, data, records):
    for resume_from in (complete, None):
        summary = preprocess(data, records, resume_from=resume_from, **OPTIONS)
        assert (summary.finished, summary.written, summary.skipped) == (True, 0, 10)
        assert contents(records) == contents(complete)


def test_a_shard_that_is_cut_short_is_reported_and_written_again(complete, data, records):
    shutil.copytree(complete, records)
    (records / "train-00002.tfrecord").write_bytes(b"short")
    with pytest.raises(ValueError, match=r"train-00002\.tfrecord is missing or cut short"):
        Records(records)
    preprocess(data, records, **OPTIONS)
    assert contents(records) == contents(complete)


@pytest.mark.parametrize("change", ["validation", "size", "limit", "tables", "images"])
def test_a_change_is_refused_until_overwrite(complete, data, records, change):
    shutil.copytree(complete, records)
    (records / "notes.txt").write_text("mine")
    before = contents(records)
    changes = {"validation": 0.5, "size": (64, 64), "limit": 9}
    options = OPTIONS | {name: value for name, value in changes.items() if name == change}
    if change == "tables":
        write_table(data / "train_labels.csv", LABELS.items())
    if change == "images":
        write_image(data, "train", IDS[9], png(SMILES[0]))

    with pytest.raises(ValueError, match=f"other settings .*{change}"):
        preprocess(data, records, **options)
    with pytest.raises(ValueError, match="other settings"):
        preprocess(data, records, resume_from=complete, overwrite=True, **options)
    assert contents(records) == before

    preprocess(data, records, overwrite=True, **options)
    assert Records(records).identity() != Records(complete).identity()
    shards = json.loads((records / "records.json").read_text())["shards"]
    assert len(list(records.glob("*.tfrecord"))) == len(shards)
    assert (records / "notes.txt").read_text() == "mine"


def test_other_files_are_never_replaced(data, records):
    records.mkdir()
    (records / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"holds notes\.txt"):
        preprocess(data, records)
    for name, cause in (
        ("skipped.csv", "not written by preprocess"),
        ("records.json", "cannot be opened"),
    ):
        (records / name).write_text("mine")
        with pytest.raises(ValueError, match=cause):
            preprocess(data, records, overwrite=True)
    assert set(contents(records).values()) == {b"mine"}


def test_a_newer_format_is_neither_read_nor_cleared(data, records):
    records.mkdir()
    (records / "records.json").write_text('{"molxlate records format": 2}')
    with pytest.raises(ValueError, match="newer molxlate"):
        open_source(records)
    with pytest.raises(ValueError, match="newer molxlate"):
        preprocess(data, records, overwrite=True)


def test_data_without_its_images_does_not_clear_earlier_records(complete, data, records):
    shutil.copytree(complete, records)
    shutil.rmtree(data / "train")
    with pytest.raises(ValueError, match="none of the 29 labelled images"):
        preprocess(data, records, overwrite=True)
    assert contents(records) == contents(complete)


def test_open_source_says_what_a_path_lacks(complete, data, tmp_path):
    assert open_source(complete, (96, 160)).count("test") == 2
    for path, size, cause in [
        (complete, (64, 64), "holds images of 96x160"),
        (data, None, "run `molxlate preprocess"),
        (data / "train", None, "holds no records.json"),
        (tmp_path / "nowhere", None, "does not exist"),
    ]:
        with pytest.raises(ValueError, match=cause):
            open_source(path, size)


def command(*arguments):
    runner = CliRunner(env=ONE_THREAD_ENVIRONMENT)  # it puts back what the command sets
    return runner.invoke(app, ["preprocess", *map(str, arguments)], catch_exceptions=False)


def test_the_command_stops_in_time_and_goes_on(data, records):
    assert (
        command(data, records, "--validation", 0, "--minutes", 0, "--allow-missing").exit_code == 3
    )
    result = command(data, records, "--validation", 0, "--progress", "--allow-missing")
    assert result.exit_code == 0
    assert "32/32" in result.stderr
    assert "24 training, 0 validation and 2 test images" in result.stderr
    height, width = Records(records).image_size
    assert 64 <= height <= width <= 192


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size big", "such as 256x448"),
        ("--size 100x128", "multiples of 32"),
        ("--validation 5", "fraction"),
        ("--minutes -1", "0 or more"),
        ("--resume-from nowhere", "holds no records.json"),
    ],
)
def test_the_command_refuses_bad_options(data, records, options, cause):
    result = command(data, records, *options.split())
    assert result.exit_code == 2
    assert cause in result.stderr
    assert not records.exists()
