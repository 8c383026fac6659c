import csv
import shutil
from contextlib import closing
from itertools import islice

import Levenshtein
import numpy as np
import pytest
from typer.testing import CliRunner

from molxlate.cli.main import app
from molxlate.core.competition import FALLBACK_INCHI
from molxlate.nn import checkpoint
from molxlate.translator.answers import answers
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.mixture import Mixture
from molxlate.translator.data.preprocess import preprocess
from molxlate.translator.data.records import Records
from molxlate.translator.networks import build
from molxlate.translator.tokens import Vocabulary
from molxlate.translator.train import refiner, run
from molxlate.translator.train.run import train_translator
from molxlate.translator.train.training_set import TrainingSet
from molxlate.translator.translator import Translator


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained.run, tmp_path / "run")


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_run_holds_its_logs_and_a_refiner_that_has_moved(trained):
    assert trained.summary.finished
    assert float(rows(trained.run / "log.csv")[-1]["accuracy"]) > 0.99
    assert list((trained.run / "tensorboard").iterdir())
    assert not (trained.run / run.FEATURES).exists()
    _, spec = build.load_network(trained.run)
    assert np.asarray(build.load_refiner(trained.run, spec).correction.kernel).any()


@pytest.mark.parametrize("change", ["convolutions", "batch_size", "vocabulary", "records"])
def test_going_on_with_another_model_vocabulary_or_data_is_refused(
    trained, copy, change, monkeypatch
):
    records, config = Records(trained.records), trained.config.but(steps=300)
    if change == "vocabulary":
        records.vocabulary = Vocabulary(records.vocabulary.tokens[::-1])
    elif change == "records":
        records.identity = lambda: {"records": "others"}
    else:
        config = config.but(**{change: 2})
    monkeypatch.setattr(run, "open_source", lambda *_, **__: records)
    before = (copy / "translator.json").read_bytes(), (copy / "best.npz").read_bytes()
    with pytest.raises(ValueError, match=f"other settings .{change}"):
        train_translator(trained.records, copy, config)
    assert ((copy / "translator.json").read_bytes(), (copy / "best.npz").read_bytes()) == before


def test_a_run_goes_on_without_the_shipped_weights_and_outgrows_its_refiner(
    trained, copy, monkeypatch
):
    monkeypatch.setattr(build, "SHIPPED", copy / "gone")
    arguments = ["train", trained.records, copy, "--preset", "tiny", "--steps", 10_000]
    arguments += ["--set", "batch_size=8", "--set", "decoder_layers=1", "--minutes", 1e-4]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 3
    assert "stopped for time at step 251" in result.output
    with pytest.raises(ValueError, match="no refiner for its weights"):
        Translator(copy, refine=True)


def test_a_folder_of_other_files_is_left_alone(trained, tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ValueError, match="is not a run"):
        train_translator(trained.records, tmp_path, trained.config)


def test_cached_features_are_the_trunks_and_go_on_from_any_step(trained, tmp_path):
    network, _ = build.load_network(trained.run)
    network.config = network.config.but(batch_size=3)
    source = Mixture(Records(trained.records), {})
    training_set = TrainingSet(network, source, Labels(source, "inchi"), tmp_path, len)
    with closing(training_set.batches(0)) as from_start, closing(training_set.batches(5)) as later:
        first = list(islice(from_start, 8))
        assert np.array_equal(next(later)["tokens"], first[5]["tokens"])
    texts = [tuple(row) for batch in first for row in batch["tokens"]]
    assert [len(set(texts[at : at + 8])) for at in (0, 8, 16)] == [8, 8, 8]
    assert texts[:8] != texts[8:16]
    assert float(network(first[0])["accuracy"]) == 1


def test_validation_and_the_refiner_get_what_the_model_decodes_without_labels(
    trained, tmp_path, monkeypatch
):
    fed, loop = [], run.train

    def watched(model, batches, *arguments, **options):
        with closing(batches(0)) as stream:
            fed.append(next(stream))
        return loop(model, batches, *arguments, **options)

    monkeypatch.setattr(refiner, "train", watched)
    preprocess(trained.data, tmp_path / "records", validation=0.4)
    config = trained.config.but(
        encoder="t2t", width=16, augment=True, steps=4, save_steps=2, average_last=2, dropout=0.1,
        refiner_steps=2, refiner_width=8, ema=0.9, fgm=0.5, token_noise=0.1, encoder_layers=0,
        precision="mixed_bfloat16",
    )  # fmt: skip
    summary = train_translator(tmp_path / "records", tmp_path / "run", config)
    validations = rows(tmp_path / "run/validation.csv")
    assert [row["weights"] for row in validations] == ["ema", "ema", "average"]
    assert summary.best["measures"]["distance"] == min(float(r["distance"]) for r in validations)
    assert checkpoint.load_header(tmp_path / "run/refiner/best.npz")["measures"]["distance"]

    records = Records(tmp_path / "records")
    translator = Translator(tmp_path / "run", beams=1, precision=config.precision)

    def decoded(images):
        return [one.text for (one,) in translator.decode([{"image": np.stack(images)}])]

    with closing(records.batches(config.steps, batch_size=8, seed=0, augment=True)) as stream:
        greedy = decoded(next(stream)["image"])
    assert [
        records.vocabulary.decode(2 + s[:, 2:].argmax(axis=-1)) for s in fed[0]["steps"]
    ] == greedy
    _, images, labels = zip(*records.examples("validation"), strict=True)
    readings = answers(
        translator.decode([{"image": np.stack(images)}]), translator.parser, competition=True
    )
    distance = np.mean(
        list(map(Levenshtein.distance, (r.inchi or FALLBACK_INCHI for r in readings), labels))
    )
    assert summary.best["measures"]["distance"] == pytest.approx(distance)
