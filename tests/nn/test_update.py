"""The step's arithmetic, uncompiled, on gradients that the test chooses."""

import numpy as np
import pytest
from tiny_runs import Tiny, flat

from molxlate.nn.backend import keras, ops
from molxlate.nn.train.plan import Plan
from molxlate.nn.train.update import Update


class Steps:
    def __init__(self, model, **options):
        self.update, self.seen = Update(model, Plan(9, 0.1, **options)), []
        groups = self.update.variables
        self.state = {name: [ops.array(v.numpy()) for v in groups[name]] for name in groups}

    def take(self, *passes, awp=False):
        """One step, whose passes give these gradients."""
        passes = iter(passes)

        def differentiate(weights, fixed, batch, scale):
            self.seen.append([np.array(weight) for weight in weights])
            return [ops.array(g) * scale for g in next(passes)], {"loss": ops.array(1.0)}, fixed

        self.state, measures = self.update(differentiate, self.state, {}, ops.array(0.1), awp)
        return float(measures["loss"])


def noise(model, seed, size=1.0):
    rng = np.random.default_rng(seed)
    return [np.float32(rng.normal(0, size, tuple(v.shape))) for v in model.trainable_variables]


@pytest.fixture
def model():
    return Tiny()


@pytest.fixture
def half():
    keras.config.set_dtype_policy("mixed_float16")
    yield Tiny()
    keras.config.set_dtype_policy("float32")


def test_it_is_the_adamw_of_keras_and_stores_what_that_does(model):
    steps, weights = Steps(model), model.trainable_variables
    adamw = keras.optimizers.AdamW(0.1, weight_decay=0.04, beta_2=0.98, global_clipnorm=1.0)
    adamw.exclude_from_weight_decay([w for w in weights if len(w.shape) < 2])
    for seed, size in enumerate([3, 0.01, 1]):  # one is too small to be clipped
        steps.take(noise(model, seed, size))
        adamw.apply([ops.array(g) for g in noise(model, seed, size)], weights)
    for name, variables in {"trainable": weights, "optimizer": adamw.variables}.items():
        expected = flat(v.numpy() for v in variables)
        np.testing.assert_allclose(flat(steps.state[name]), expected, atol=1e-6)


def test_the_moving_average_warms_up_to_its_decay(model):
    steps, plain = Steps(model, ema=0.2), Steps(model)
    mean = flat(steps.state["trainable"])
    for seed, decay in enumerate([1 / 10, 2 / 11, 0.2, 0.2]):
        steps.take(noise(model, seed))
        plain.take(noise(model, seed))
        mean = decay * mean + (1 - decay) * flat(plain.state["trainable"])
    np.testing.assert_allclose(flat(steps.state["ema"]), mean, atol=1e-6)
    np.testing.assert_array_equal(flat(steps.state["trainable"]), flat(plain.state["trainable"]))


def test_fgm_moves_embeddings_and_awp_kernels_for_the_second_pass_only(model):
    model.embeddings = model.trainable_variables[:1]  # of gamma, beta, kernel and bias
    first, second = noise(model, 0, 0.1), noise(model, 1, 0.1)
    steps, plain = Steps(model, fgm=0.5, awp=0.1), Steps(model)
    steps.take(first, second, awp=True)
    before, moved = steps.seen
    distances = [0.5, 0, 0.1 * np.linalg.norm(before[2]), 0]
    for old, new, gradient, distance in zip(before, moved, first, distances, strict=True):
        expected = distance * gradient / np.linalg.norm(gradient)
        np.testing.assert_allclose(new - old, expected, atol=1e-6)
    plain.take([(a + b) / 2 for a, b in zip(first, second, strict=True)])
    np.testing.assert_array_equal(flat(steps.state["trainable"]), flat(plain.state["trainable"]))


def test_fgm_needs_embeddings(model):
    with pytest.raises(ValueError, match="`embeddings`"):
        Steps(model, fgm=1.0)


def test_an_overflow_in_float16_skips_the_step_and_halves_the_scale(half):
    steps = Steps(half)
    before = steps.state
    assert steps.take([g * np.inf for g in noise(half, 0)]) == 1
    for name in ("trainable", "optimizer"):
        np.testing.assert_array_equal(flat(steps.state[name]), flat(before[name]))
    assert float(steps.state["scale"][0]) == 2**14

    steps.state["scale"][1] = ops.array(1999.0)
    steps.take(noise(half, 0))
    assert flat(steps.state["scale"]).tolist() == [2**15, 0]
    assert (flat(steps.state["trainable"]) != flat(before["trainable"])).all()


def test_a_gradient_that_is_never_finite_is_not_skipped_for_ever(half):
    steps = Steps(half)
    losses = [steps.take([g * np.nan for g in noise(half, 0)]) for _ in range(27)]
    assert np.isfinite(losses[:-1]).all()
    assert np.isnan(losses[-1])
