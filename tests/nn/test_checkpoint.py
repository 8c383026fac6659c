from dataclasses import replace

import numpy as np
import pytest

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras, layers
from molxlate.nn.names import named_variables


@pytest.fixture
def path(tmp_path):
    checkpoint.save(tmp_path / "c.npz", {"step": 3}, model=[np.arange(500.0), np.eye(2)], empty=[])
    return tmp_path / "c.npz"


def test_round_trip(path):
    header, groups = checkpoint.load(path)
    assert (header["step"], groups["empty"]) == (3, [])
    np.testing.assert_array_equal(groups["model"][1], np.eye(2))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b"text", lambda b: b[:-99], lambda b: b[:2000] + b"oops" + b[2004:]],
)
def test_a_damaged_file_is_named(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=r"c\.npz is not a checkpoint"):
        checkpoint.load(path)


def test_a_newer_format_is_refused(path, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT", replace(checkpoint.FORMAT, version=1))
    with pytest.raises(ValueError, match="newer molxlate"):
        checkpoint.load(path)


def model_of(**widths):
    model = keras.Model()
    for name, width in widths.items():
        setattr(model, name, layers.Dense(width))
        getattr(model, name).build((None, 2))
    return model


def test_layers_of_one_shape_get_their_own_weights_in_any_order(path):
    saved, swapped = model_of(first=2, second=2), model_of(second=2, first=2)
    checkpoint.save(path, {}, model=checkpoint.values(named_variables(saved)))
    checkpoint.restore(path, "model", named_variables(swapped))
    np.testing.assert_array_equal(swapped.first.kernel.numpy(), saved.first.kernel.numpy())


@pytest.mark.parametrize(
    ("widths", "fault"),
    [
        ({"first": 2, "third": 2}, "third/kernel is missing"),
        ({"first": 2}, "second/kernel is not expected"),
        ({"first": 2, "second": 3}, r"second/kernel is \(2, 2\), not \(2, 3\)"),
    ],
)
def test_a_weight_that_does_not_fit_is_named(path, widths, fault):
    checkpoint.save(path, {}, model=checkpoint.values(named_variables(model_of(first=2, second=2))))
    with pytest.raises(ValueError, match=fault):
        checkpoint.restore(path, "model", named_variables(model_of(**widths)))


def test_names_do_not_depend_on_what_was_built_before():
    for _ in range(2):
        model = keras.Model()
        stack = [layers.Dense(2, use_bias=False, name=name) for name in (None, None, "out")]
        model.blocks = [keras.Sequential([keras.Input((2,)), *stack])]
        model.token = model.add_weight((2,))
        names = {"token", *(f"blocks/0/{layer}/kernel" for layer in ("dense", "dense.2", "out"))}
        assert set(named_variables(model)) == names
