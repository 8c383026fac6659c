"""The drawings, records and journals that 0.1.0 wrote are read alike, and can be gone on with."""

import json
import shutil
from pathlib import Path

import pytest
import released_runs as runs

import molxlate
import molxlate_utils as mx
from molxlate.api import models
from molxlate.io import journal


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


@pytest.fixture
def submit_as(released, monkeypatch):
    """Resumes from the released journal, as some version of molxlate with that same reader."""
    with open("submitted/submission.csv.journal") as file:
        job = json.loads(file.readline())["job"]
    monkeypatch.setattr(models, "identity", lambda _: {k: job[k] for k in ("model", "glance")})

    def submit_as(version):
        monkeypatch.setattr(journal, "__version__", version)
        return molxlate.submit("data", "submission.csv", resume_from="submitted", workers=1)

    return submit_as


def test_a_finished_submission_is_resumed_from(submit_as):
    shutil.rmtree("data/test")
    Path("data/test").mkdir()
    assert submit_as("0.1.0").read == 0
    assert Path("submission.csv").read_text() == Path("submitted/submission.csv").read_text()


def test_the_journal_of_another_version_is_passed_over_with_a_message(submit_as, caplog):
    assert submit_as("99.0").read == 2
    assert "another version of molxlate" in caplog.text
