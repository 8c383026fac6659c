"""The reader's weights, ONNX files, checkpoints and alignments, as 0.1.0 wrote them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import released_runs as runs

import molxlate_utils as mx
from molxlate.reader.folder import reader_identity
from molxlate.reader.manifest import VERSION_1
from molxlate.reader.train import distillation


def test_weights_give_the_same_outputs(released):
    expected = released("weights")
    for network, outputs in runs.network_outputs("patterned").items():
        np.testing.assert_allclose(outputs, expected[network], 1e-3, 1e-4, err_msg=network)


def test_a_folder_of_onnx_files_is_read_with(released):
    """These were never trained, so they find nothing where the shipped ones would."""
    expected = released("exported")
    assert runs.readings("exported", 1) == expected[:1]


def test_a_folder_of_trained_onnx_files_reads_the_same(released):
    """The translator keeps three of the released networks. These drawings need no speller."""
    expected, kept = released("inputs"), runs.shipped_networks()
    released("exported")
    Path("run").mkdir()
    shutil.copy("exported/speller.onnx", "run")
    for name in ("gauge.onnx", "spotter.onnx", "linker.onnx"):
        shutil.copyfile(kept[expected["networks"][name]], f"run/{name}")
    assert [smiles for smiles, _ in runs.readings("run")] == [s for s, _ in expected["readings"]]


def test_a_released_reader_keeps_its_identity_in_journals(released):
    released("exported")
    folder, expected = Path("exported"), {"model": "edbc7f9de764b210", "glance": "0c1f822c19551fbc"}
    assert reader_identity(folder) == expected
    VERSION_1.save(folder)
    assert reader_identity(folder) == expected


@pytest.mark.parametrize("run", ["reader", "finetuned", "glance"])
def test_each_array_lands_in_its_variable(released, run):
    expected = released(run)["stored"]
    assert runs.constants(run) == expected


def test_a_readers_checkpoint_gives_the_same_weights(released):
    """Its next step is left to the fine-tuning below, which shares the model and the loop."""
    expected = released("reader")["stored"]
    Path("reader/weights.npz").unlink()
    assert runs.train_reader("reader", steps=1) == 1
    assert runs.constants("reader") == expected


@pytest.mark.parametrize("run", ["finetuned", "glance"])
def test_training_goes_on_with_each_variables_own_moments(released, capsys, monkeypatch, run):
    expected = released(run)["trained"]
    monkeypatch.setattr(distillation, "digest_files", lambda _: "of another shipped reader")
    assert runs.train_reader(run, steps=2) == 2
    assert "from step 1" in capsys.readouterr().out
    assert runs.constants(run, "trainable_weights") == runs.about(expected, 4e-6)


def test_released_weights_load_into_the_default_networks(released):
    """As the manual of 0.1.0 had it, though the speller has since gained letters."""
    released("weights")
    for kind in (mx.Networks, mx.Glance):
        loaded, exact = mx.load_weights(kind(), Path("patterned")), runs.load(kind, "patterned")
        np.testing.assert_array_equal(loaded.linker.get_weights()[0], exact.linker.get_weights()[0])
