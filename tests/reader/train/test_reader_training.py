import csv
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import molxlate
from molxlate.cli.main import app
from molxlate.nn import checkpoint
from molxlate.nn.names import named_variables
from molxlate.reader.folder import SHIPPED
from molxlate.reader.networks.weights_file import load_networks
from molxlate.reader.train.run import is_exported, train_reader
from molxlate.synth import folder
from molxlate.synth.dataset import synth
from molxlate.synth.styles import SHARES


@pytest.fixture
def molecules(tmp_path):
    path = tmp_path / "list.smi"
    path.write_text("CC(=O)Oc1ccccc1C(=O)O\nCn1cnc2c1c(=O)n(C)c(=O)n2C\nOCc1ccc(Br)cc1\n")
    return path


def train_on_jax(*arguments):
    command = [sys.executable, "-m", "molxlate", "train-reader", *arguments, "--batch-size", "2"]
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def moved_from_shipped(run):
    """The largest change in any kernel."""
    ours, shipped = (checkpoint.load(f / "weights.npz")[1]["model"] for f in (run, SHIPPED))
    return max(np.abs(a - b).max() for a, b in zip(ours, shipped, strict=True) if a.ndim > 1)


def test_tensorflow_goes_on_from_the_shipped_weights_to_a_model_that_reads(molecules, tmp_path):
    run, data = tmp_path / "run", tmp_path / "data"
    command = ["train-reader", str(molecules), str(run), "--steps", "3", "--batch-size", "2"]
    assert "step 3 " in CliRunner().invoke(app, command, catch_exceptions=False).stdout
    assert 0 < moved_from_shipped(run) < 0.01
    synth(molecules, data, style="indigo")
    right = [
        molxlate.read(folder.image_of(data, record), model=run).inchi == record["InChI"]
        for record in folder.read_truths(data)
    ]
    assert sum(right) >= 2


def test_one_network_trains_alone_and_a_style_left_out_is_validated(molecules, tmp_path):
    run, config = tmp_path / "run", tmp_path / "speller.yml"
    config.write_text("networks: [speller]\nstyles: {hand: 0, pen: 99}\nvalidation_size: 2\n")
    assert train_reader(molecules, run, config, batch_size=2, rate=1, minutes=1e-6) == 1
    ours, shipped = (named_variables(load_networks(source)) for source in (run, SHIPPED))
    moved = {n.split("/")[0] for n in ours if not np.allclose(ours[n], shipped[n], atol=1e-3)}
    assert moved == {"speller"}
    [row] = csv.DictReader((run / "validation.csv").read_text().splitlines())
    losses = [float(row[f"loss_{style}"]) for style in SHARES]
    assert float(row["distance"]) == pytest.approx(np.mean(losses))
    assert float(row["loss_hand"]) > 0

    best = named_variables(load_networks(run / "best.npz"))
    name = "speller/letters/bias"
    assert np.array_equal(best[name], ours[name])
    with pytest.raises(ValueError, match=r"other settings \(networks, styles\)"):
        train_reader(molecules, run, batch_size=2)


def test_jax_trains_from_scratch(molecules, tmp_path):
    run = tmp_path / "run"
    done = train_on_jax(molecules, run, "--steps", "3", "--from-scratch")
    assert "step 3 " in done.stdout
    assert f"molxlate export-reader {run}" in done.stderr
    assert moved_from_shipped(run) > 0.1


def test_a_newer_checkpoint_replaces_the_weights_and_their_export(molecules, tmp_path, monkeypatch):
    run = shutil.copytree(SHIPPED, tmp_path / "run")
    os.utime(run / "weights.npz", (0, 0))
    (run / "checkpoint.npz").touch()
    monkeypatch.setattr("molxlate.reader.train.run.train", lambda *_, **__: 7)
    assert is_exported(run)
    assert train_reader(molecules, run) == 7
    assert moved_from_shipped(run) > 0.1
    assert not list(run.glob("*.onnx"))


def test_only_a_run_or_a_new_folder_is_written_to(molecules, tmp_path):
    with pytest.raises(ValueError, match="shipped weights"):
        train_reader(molecules, SHIPPED, steps=1, start=tmp_path)
    (tmp_path / "weights.npz").write_text("theirs")
    with pytest.raises(ValueError, match=r"not a run, and holds weights\.npz"):
        train_reader(molecules, tmp_path, steps=1)


def test_bad_options_fail_before_anything_is_written(molecules, tmp_path):
    run = tmp_path / "run"
    with pytest.raises(ValueError, match="needs a number of minutes"):
        train_reader(molecules, run, finish_in_time=True)
    with pytest.raises(ValueError, match="rate must be a number"):
        train_reader(molecules, run, rate=float("nan"))
    checkpoint.save(tmp_path / "weights.npz", {}, model=[np.eye(2)])
    with pytest.raises(ValueError, match="another model"):
        train_reader(molecules, run, start=tmp_path)
    assert not run.exists()
