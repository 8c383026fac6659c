"""A trained run, through each way of reading."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import molxlate
from molxlate.cli.main import app
from molxlate.images.loader import load_ink
from molxlate.translator import reranker
from molxlate.translator.canvas import prepared
from molxlate.translator.reranker import Reranker
from molxlate.translator.translator import Translator


@pytest.fixture(scope="module")
def translator(trained):
    return Translator(trained.run, batch_size=8)


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_predict_recalls_the_molecules_and_keeps_bad_files_in_their_places(trained, tmp_path):
    (tmp_path / "empty.png").touch()
    files = [*trained.images[:3], tmp_path / "empty.png", *trained.images[3:]]
    arguments = [
        "predict",
        *files,
        "--model",
        trained.run,
        "--beams",
        1,
        "-o",
        tmp_path / "out.csv",
    ]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 1
    found = {row["path"]: row for row in rows(tmp_path / "out.csv")}
    assert [found[str(image)]["InChI"] for image in trained.images] == trained.inchis
    assert found[str(tmp_path / "empty.png")]["error"] == "file is empty"
    assert min(float(found[str(image)]["confidence"]) for image in trained.images) > 0.8


def test_workers_prepare_the_images_and_the_order_holds(trained, translator):
    readings = list(molxlate.read_many(trained.images * 5, model=translator, workers=2))
    assert [reading.inchi for reading in readings] == trained.inchis * 5
    assert [reading.path for reading in readings] == list(map(str, trained.images * 5))
    assert {type(reading) for reading in readings} == {molxlate.Reading}


def test_one_picture_gives_a_complete_reading(trained, translator):
    reading = molxlate.read(Image.open(trained.images[0]), model=translator)
    assert (reading.inchi, reading.smiles, reading.warning) == (trained.inchis[0], "CCO", "")
    assert reading.molfile.count(" C ") == 2
    assert reading.candidates[0].confidence == reading.confidence


def test_it_scores_the_right_candidate_far_above_the_others(trained, translator):
    too_long = "InChI=1S/" + "C2" * 40
    candidates = [*trained.inchis, too_long, "InChI=1S/@"]
    *probabilities, long, odd = translator.score(trained.images[3], candidates)
    confidence = molxlate.read(trained.images[3], model=translator).confidence
    assert probabilities.pop(3) == pytest.approx(confidence, abs=0.01)
    assert max(probabilities) < 0.1
    assert long == odd == 0


def test_each_token_has_a_map_that_lies_on_the_drawing(trained, translator):
    attention = translator.attention(trained.images[3])
    assert "".join(attention.tokens) == trained.inchis[3]
    assert attention.maps.shape == (len(attention.tokens), *attention.image.shape)
    assert attention.maps.sum(axis=(1, 2)) == pytest.approx(1, abs=1e-3)
    inked = np.argwhere(attention.image)
    for heat in attention.maps:
        peak = np.unravel_index(heat.argmax(), heat.shape)
        assert np.hypot(*(inked - peak).T).min() < 8
    assert np.array_equal(
        attention.image, prepared(load_ink(trained.images[3]), translator.sizes[0])
    )


def test_submit_gives_the_same_from_images_and_from_records(trained, translator, tmp_path):
    molxlate.submit(trained.data, tmp_path / "images.csv", model=translator)
    shutil.copy(trained.data / "sample_submission.csv", tmp_path)  # and no images
    molxlate.submit(tmp_path, tmp_path / "records.csv", model=translator, records=trained.records)
    assert rows(tmp_path / "images.csv") == rows(tmp_path / "records.csv")
    assert [row["InChI"] for row in rows(tmp_path / "records.csv")] == trained.inchis
    with pytest.raises(ValueError, match="only a translator reads from records"):
        molxlate.submit(trained.data, tmp_path / "reader.csv", records=trained.records)


def test_an_ensemble_with_the_refiner_reads_them_too(trained, translator):
    ensemble = Translator(trained.run, trained.run, refine=True)
    # The refiner has had five steps, so it is sure of nothing.
    readings = molxlate.read_many(trained.images, model=ensemble, min_confidence=0)
    assert [reading.inchi for reading in readings] == trained.inchis
    assert ensemble.fingerprint != translator.fingerprint


def test_the_translator_reranks_a_readers_candidates(trained, translator, monkeypatch):
    wrong, right = (molxlate.read(image).candidates[0] for image in trained.images[:2])
    candidates = wrong._replace(confidence=0.6), right._replace(confidence=0.3)

    class Unsure:
        def __init__(self, *_):
            pass

        def read(self, ink, options):
            return molxlate.Reading(
                wrong.inchi, wrong.smiles, confidence=0.6, candidates=candidates
            )

    monkeypatch.setattr(reranker, "open_reader", Unsure)
    kept, corrected, unknown = molxlate.read_many(trained.images[:3], model=Reranker(translator))
    assert (kept.inchi, corrected.inchi, corrected.smiles) == (
        wrong.inchi,
        right.inchi,
        right.smiles,
    )
    assert min(kept.confidence, corrected.confidence) > 0.8
    assert (unknown.inchi, unknown.confidence) == (wrong.inchi, pytest.approx(0.6, abs=0.1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--beams 2", "need a translator's run"),
        ("--model RUN --rerank RUN", "--model names a translator"),
        ("--model RUN --model nowhere", "cannot join an ensemble"),
        ("--model RUN --refine --beams 3", "takes the place of beams"),
        ("--rerank nowhere", "holds no translator.json"),
    ],
)
def test_options_that_do_not_go_together(trained, options, message):
    words = [str(trained.run) if word == "RUN" else word for word in options.split()]
    result = CliRunner().invoke(app, ["predict", str(trained.images[0]), *words])
    assert result.exit_code == 2
    assert message in result.output


def test_a_run_from_a_newer_version_is_refused(trained, tmp_path):
    stored = json.loads((trained.run / "translator.json").read_text())
    (tmp_path / "translator.json").write_text(
        json.dumps(stored | {"molxlate translator format": 3})
    )
    with pytest.raises(ValueError, match="newer molxlate"):
        molxlate.read(trained.images[0], model=tmp_path)


def test_eight_jax_devices_go_on_with_a_tensorflow_run_and_hand_it_back(trained, tmp_path):
    script = Path(__file__).with_name("on_eight_devices.py")
    flags = {"KERAS_BACKEND": "jax", "XLA_FLAGS": "--xla_force_host_platform_device_count=8"}
    command = [sys.executable, script, trained.root, tmp_path / "run"]
    subprocess.run(command, env=os.environ | flags, check=True)
    assert [row["InChI"] for row in rows(tmp_path / "run/submission.csv")] == trained.inchis
    back = Translator(tmp_path / "run", beams=1)
    readings = molxlate.read_many(trained.images, model=back, min_confidence=0)
    assert [reading.inchi for reading in readings] == trained.inchis


def test_decoding_on_two_tensorflow_replicas():
    subprocess.run([sys.executable, Path(__file__).with_name("on_two_replicas.py")], check=True)
