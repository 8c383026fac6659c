import shutil
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from drawn_data import LABELS, SMILES, TEST_IDS, png, write_data
from molxlate.api import models
from molxlate.api.pseudo_label import pseudo_label
from molxlate.cli.main import app
from molxlate.core.competition import image_path
from molxlate.images.loader import load_ink
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.results.model import BatchModel
from molxlate.results.reading import Reading
from molxlate.translator.canvas import prepared
from molxlate.translator.data.manifest import RecordsManifest
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.data.sources import open_source
from pictures import inchi

SIZE = (96, 160)
TRUTH = dict(zip(TEST_IDS, SMILES, strict=False))


class Scripted(BatchModel):
    """Sure of the first test image, less so of the second, and writes an invalid third."""

    batch_size, fingerprint = 1, "scripted"

    def __init__(self):
        self.seen = []

    def drafter(self, options):
        return models.pinned_loader(None)

    def finish(self, drafts, options):
        raise AssertionError("the reader leaves no drafts")

    def finished(self, readings, options):
        for reading in readings:
            self.seen.append(reading.image_id)
            place = TEST_IDS.index(reading.image_id)
            invalid = Reading(inchi="InChI=1S/C3H8/c1-3-9")
            yield invalid if place == 2 else replace(reading, confidence=(0.95, 0.6)[place])


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "data")


@pytest.fixture
def records(tmp_path):
    return tmp_path / "records"


def labels(records):
    return {one.image_id: one.inchi for one in open_source(records).examples("train")}


def test_the_command_makes_a_training_source_like_other_records(data, records, tmp_path):
    preprocess(data, tmp_path / "true", size=SIZE, limit=1, workers=1)
    shutil.rmtree(data / "train")
    (data / "train_labels.csv").unlink()
    options = ["--like", tmp_path / "true", "--workers", 1, "--min-confidence", 0.5]
    runner = CliRunner(env=ONE_THREAD_ENVIRONMENT)  # it puts back what the command sets
    result = runner.invoke(app, ["pseudo-label", *map(str, [data, records, *options])])
    assert (result.exit_code, "3 of 3 test images are model-labelled" in result.stderr) == (0, True)

    source = open_source(records, SIZE)
    assert labels(records) == {name: inchi(smiles) for name, smiles in TRUTH.items()}
    assert (source.count("validation"), source.count("test")) == (0, 0)
    for one in source.examples("train"):
        assert np.array_equal(one.image, prepared(load_ink(png(TRUTH[one.image_id])), SIZE))
    batch = next(source.batches(0, batch_size=2, seed=0, augment=False))
    assert batch["image"].shape == (2, *SIZE)
    assert RecordsManifest.read(records).settings["model-labelled"]


def test_only_confident_valid_readings_are_kept_and_none_is_made_twice(data, records):
    model = Scripted()

    def run(**options):
        return pseudo_label(data, records, model=model, size=SIZE, workers=1, **options)

    with pytest.raises(ValueError, match="lower --min-confidence"):
        run(min_confidence=0.99)
    assert run().finished
    assert list(labels(records)) == TEST_IDS[:1]
    assert run().records.written == 0
    with pytest.raises(ValueError, match="--overwrite"):
        run(min_confidence=0)
    assert run(min_confidence=0, overwrite=True).confident == 2
    assert set(labels(records)) == set(TEST_IDS[:2])
    assert model.seen == TEST_IDS


def test_it_stops_in_time_and_goes_on(data, records):
    calls = [pseudo_label(data, records, min_confidence=0, minutes=0, workers=1) for _ in TEST_IDS]
    assert [(call.read, call.finished) for call in calls] == [(1, False), (2, False), (3, True)]
    assert set(labels(records)) == set(TEST_IDS)


def test_missing_images_stop_it_unless_they_are_allowed(data, records):
    image_path(data, "test", TEST_IDS[0]).unlink()
    with pytest.raises(ValueError, match="--allow-missing"):
        pseudo_label(data, records, workers=1)
    assert pseudo_label(data, records, min_confidence=0, workers=1, allow_missing=True).finished
    assert set(labels(records)) == set(TEST_IDS[1:])


def test_mistakes_are_refused_before_any_reading_and_true_labels_are_never_cleared(data, records):
    preprocess(data, records, size=SIZE, validation=0, workers=1)
    model = Scripted()
    for folder, options, cause in [
        (records, {"overwrite": True}, "holds records with true labels"),
        (data, {}, "give another folder"),
        (data / "new", {"size": SIZE, "like": records}, "not both"),
        (data / "new", {"size": (100, 100)}, "multiples of 32"),
        (data / "new", {"like": data}, "holds no records.json"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pseudo_label(data, folder, model=model, **options)
    assert (model.seen, labels(records)) == ([], LABELS)
