"""The drawings, records and journals that 0.1.0 wrote are read alike, and can be gone on with."""

import shutil
from pathlib import Path

import released_runs as runs

import molxlate
import molxlate_utils as mx


def test_a_synth_folder_is_kept_and_added_to(released):
    images = {path: path.read_bytes() for path in Path("data").rglob("*.png")}
    labels = Path("data/train_labels.csv").read_text().splitlines()
    mx.synth("molecules.smi", "data", test=0.1, workers=1)
    assert {path: path.read_bytes() for path in images} == images
    assert len([*Path("data").rglob("*.png")]) == len(images) + 2
    assert set(labels) < set(Path("data/train_labels.csv").read_text().splitlines())


def test_drawings_are_prepared_to_the_same_pixels(released):
    assert runs.canvases() == released("inputs")["canvases"]


def test_records_hold_the_same_examples(released):
    assert runs.examples("records") == released("inputs")["examples"]


def test_unfinished_records_are_finished_as_they_would_have_been(released):
    options = {"validation": 0.1, "size": runs.CANVAS, "workers": 1}
    assert mx.preprocess("data", "unfinished-records", **options).finished
    assert runs.examples("unfinished-records") == released("inputs")["examples"]


def test_a_finished_submission_is_resumed_from(released):
    is_same_version = molxlate.__version__ == released("inputs")["version"]
    if is_same_version:  # any other starts afresh
        shutil.rmtree("data/test")
        Path("data/test").mkdir()
    summary = molxlate.submit("data", "submission.csv", resume_from="submitted", workers=1)
    assert summary.read == (0 if is_same_version else summary.rows)
    assert Path("submission.csv").read_text() == Path("submitted/submission.csv").read_text()
