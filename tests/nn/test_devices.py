import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import parallel_runs
import pytest
from tiny_runs import log, stored

from molxlate.nn import checkpoint, devices
from molxlate.nn.backend import keras

NAMES = {"tensorflow": "TensorFlow", "jax": "JAX"}


def four_cpus(backend, folder):
    environment = os.environ | {"KERAS_BACKEND": backend, "CUDA_VISIBLE_DEVICES": ""}
    environment |= {"JAX_NUM_CPU_DEVICES": "4", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    command = [sys.executable, parallel_runs.__file__, folder]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(backend=backend, folder=folder, facts=json.loads(done.stdout))


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return {backend: four_cpus(backend, tmp_path_factory.mktemp(backend)) for backend in NAMES}


@pytest.fixture(params=NAMES)
def runs(request, both):
    return both[request.param]


def column(run, name="loss", file="log.csv"):
    return np.array([row[name] for row in log(run, file)])


def each_step(run, name):
    """The log gives means over the steps so far."""
    means = column(run, name)
    return np.diff(means * np.arange(1, len(means) + 1), prepend=0)


def assert_alike(first, second):
    np.testing.assert_allclose(column(first), column(second), rtol=1e-5)
    for group in checkpoint.load(first / "checkpoint.npz")[1]:
        both = [stored(run / "checkpoint.npz", group) for run in (first, second)]
        np.testing.assert_allclose(*both, atol=1e-5)
    np.testing.assert_allclose(stored(first / "best.npz"), stored(second / "best.npz"), atol=1e-5)


def test_models_are_spread_over_the_devices_only_inside_the_context(runs):
    assert runs.facts["devices"] == f"4 x CPU ({NAMES[runs.backend]})"
    assert (runs.facts["auto"], runs.facts["spread"]) == ("float32", 4)
    assert (runs.facts["after nesting"], runs.facts["after"]) == (["float32", 4], 1)


@pytest.mark.parametrize("options", ["plain", "everything"])
def test_four_devices_train_as_one_does_though_padding_is_uneven(runs, options):
    assert_alike(runs.folder / f"one {options}", runs.folder / f"four {options}")
    assert list(log(runs.folder / f"four {options}")[0]) == ["step", "seconds", "rate", "loss"]


@pytest.mark.parametrize("run", ["four plain", "four everything"])
def test_the_backends_agree(both, run):
    assert_alike(both["tensorflow"].folder / run, both["jax"].folder / run)


def test_validation_on_four_devices_is_that_on_one(runs):
    one, four = (
        column(runs.folder / f"{count} everything", "distance", "validation.csv")
        for count in ("one", "four")
    )
    assert len(set(one)) == 3
    np.testing.assert_allclose(one, four, rtol=1e-5)


def test_awp_begins_when_it_is_told_to(both, tmp_path):
    plan = parallel_runs.replace(parallel_runs.EVERYTHING, awp=0)
    parallel_runs.train(parallel_runs.Copier(), tmp_path, plan)
    change = abs(column(tmp_path) - column(both["tensorflow"].folder / "one everything"))
    assert change[:7].max() < 1e-6 < change[7:].min()  # a loss shows the steps before it


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_half_precision_trains(runs, precision):
    assert runs.facts[precision] == precision.removeprefix("mixed_")
    half, full = (each_step(runs.folder / run, "loss") for run in (precision, "four plain"))
    assert half[-3:].mean() < 0.7 * half[:3].mean()
    np.testing.assert_allclose(half, full, rtol=0.1)
    groups = checkpoint.load_header(runs.folder / precision / "checkpoint.npz")["groups"]
    assert ("scale" in groups) == (precision == "mixed_float16")


def test_dropout_varies_between_steps_and_between_devices(runs):
    assert len(set(each_step(runs.folder / "dropout", "loss").round(4))) == 4
    halves = np.array([2 * each_step(runs.folder / "dropout", f"unit {n}") for n in range(5)])
    assert not np.allclose(halves, halves.round(), atol=0.01)


def test_statistics_are_those_of_the_whole_batch(runs):
    arrays = checkpoint.load(runs.folder / "dropout" / "checkpoint.npz")[1]["model"]
    names = [variable.name for variable in parallel_runs.Dropper().variables]
    np.testing.assert_allclose(arrays[names.index("moving_mean")], parallel_runs.tokens(3).mean(0))


def test_a_batch_that_does_not_divide_is_refused(runs):
    assert "make the batch size a multiple of 4" in runs.facts["uneven"]
    assert "4 devices and into 4 parts" in runs.facts["uneven parts"]
    assert "a multiple of 16, or change accumulate" in runs.facts["uneven parts"]


@pytest.mark.parametrize(
    ("parts", "whole"), [("one in parts", "four plain"), ("four in parts", "one everything")]
)
def test_a_batch_in_parts_trains_as_the_whole_does_though_some_are_all_padding(runs, parts, whole):
    assert_alike(runs.folder / parts, runs.folder / whole)


def test_the_loss_scale_is_the_same_for_a_batch_in_parts(runs):
    parts, whole = runs.folder / "float16 in parts", runs.folder / "mixed_float16"
    np.testing.assert_allclose(column(parts), column(whole), rtol=0.01)
    np.testing.assert_array_equal(*(stored(r / "checkpoint.npz", "scale") for r in (parts, whole)))


def test_each_part_drops_its_own_units(runs):
    halves = np.array([2 * column(runs.folder / "dropout in parts", f"unit {n}") for n in range(5)])
    assert not np.allclose(halves[:, 0], halves[:, 0].round(), atol=0.01)


@pytest.mark.parametrize(
    ("kind", "capability", "policy"),
    [
        ("tpu", 0, "mixed_bfloat16"),
        ("gpu", 9.0, "mixed_bfloat16"),
        ("gpu", 7.5, "mixed_float16"),
        ("gpu", 6.0, "float32"),
    ],
)
def test_precision_suits_the_hardware_and_is_restored(kind, capability, policy, monkeypatch):
    monkeypatch.setattr(devices, "_hardware", lambda: devices._Hardware(kind, "", 1, capability))
    with devices.all_devices():
        assert keras.config.dtype_policy().name == policy
    assert keras.config.dtype_policy().name == "float32"


def test_an_unknown_precision_is_refused():
    with pytest.raises(ValueError, match="precision must be one of"), devices.all_devices("half"):
        pass
