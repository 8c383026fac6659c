import numpy as np
import pytest

from molxlate.nn.backend import keras, ops
from molxlate.nn.layers.basics import Linear
from molxlate.nn.train.loop import Plan, train


class Uneven(keras.Model):
    """Its kernel's gradient has singular values of 1, 0.2 and 0.05, in no axis's direction."""

    def __init__(self):
        super().__init__()
        left, right = (
            np.linalg.qr(np.random.default_rng(n).normal(size=(n, 3)))[0] for n in (9, 3)
        )
        self.gradient = (left * [1, 0.2, 0.05] @ right).astype(np.float32)
        self.direction = left @ right
        self.linear = Linear(3, 9, silent=True)
        self.built = True

    def call(self, batch, training=False):
        return {"loss": ops.sum(self.linear.kernel * self.gradient) + ops.sum(self.linear.bias)}


def test_muon_moves_a_kernel_about_as_far_in_every_direction_and_leaves_biases_to_adam(tmp_path):
    model, plan = Uneven(), Plan(1, peak_rate=1, warmup_steps=1, muon=True)
    train(model, lambda _: [{"x": np.zeros(1)}], tmp_path, plan, {}, report=len)
    move = -model.linear.kernel.numpy() / (0.2 * 9**0.5)
    assert np.linalg.norm(move - model.direction, 2) < 0.35
    assert model.linear.bias.numpy() == pytest.approx(-1, abs=1e-3)
