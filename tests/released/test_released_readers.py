"""The reader's weights, ONNX files, checkpoints and alignments, as 0.1.0 wrote them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import released_runs as runs

import molxlate_utils as mx
from molxlate.reader.folder import reader_identity
from molxlate.reader.manifest import VERSION_1
from molxlate.reader.train.run import manifest_to_train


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
    """That of a run without a glance: the files of this one's no longer count."""
    released("exported")
    folder, expected = Path("exported"), {"model": "edbc7f9de764b210", "glance": "e3b0c44298fc1c14"}
    assert reader_identity(folder) == expected
    VERSION_1.save(folder)
    assert reader_identity(folder) == expected


@pytest.mark.parametrize("run", ["reader", "finetuned"])
def test_each_array_lands_in_its_variable(released, run):
    expected = released(run)["stored"]
    assert runs.constants(run) == expected


def test_a_readers_checkpoint_gives_the_same_weights(released):
    """Its next step is left to the fine-tuning below, which shares the model and the loop."""
    expected = released("reader")["stored"]
    Path("reader/weights.npz").unlink()
    assert runs.train_reader("reader", steps=1) == 1
    assert runs.constants("reader") == expected


def test_training_goes_on_with_each_variables_own_moments(released, capsys):
    expected = released("finetuned")["trained"]
    assert runs.train_reader("finetuned", steps=2) == 2
    assert "from step 1" in capsys.readouterr().out
    assert runs.constants("finetuned", "trainable_weights") == runs.about(expected, 4e-6)


def test_a_distilled_run_is_read_with_and_starts_a_training(released):
    """Its archive lacks the copy of its teacher, which the other two make up."""
    released("glance")
    released("weights")
    expected = released("exported")
    for file in (*Path("exported").iterdir(), Path("patterned/weights.npz")):
        shutil.copy(file, "glance")
    assert runs.readings("glance", 1) == expected[:1]
    start = mx.load_weights(mx.Networks(manifest_to_train(Path("new"), "glance")), Path("glance"))
    with np.load("patterned/weights.npz") as stored:
        assert any(np.array_equal(start.linker.get_weights()[0], own) for own in stored.values())


def test_released_weights_load_into_the_default_networks(released):
    """As the manual of 0.1.0 had it, though the speller has since gained letters."""
    released("weights")
    loaded = mx.load_weights(mx.Networks(), Path("patterned"))
    exact = runs.load(mx.Networks, "patterned")
    np.testing.assert_array_equal(loaded.linker.get_weights()[0], exact.linker.get_weights()[0])
