"""What accumulation saves, and leaves alone. test_devices.py compares it with the whole batch."""

import numpy as np
import tensorflow as tf
from tiny_runs import Tiny

from molxlate.nn.train.accumulation import accumulated
from molxlate.nn.train.plan import Plan
from molxlate.nn.train.steps import stepper
from molxlate.nn.train.update import Update


def test_the_model_sees_one_part_at_a_time_and_xla_compiles_the_loop():
    rows, frozen = [], tf.constant([3.0])

    def differentiate(trainable, fixed, batch, scale):
        rows.append(batch["x"].shape[0])
        mean = tf.reduce_mean(batch["x"])
        return [mean * scale], {"loss": mean, "weight": tf.ones(())}, [fixed[0], fixed[1] + 1]

    @tf.function(jit_compile=True, autograph=False)  # as on a GPU
    def step(x):
        in_parts = accumulated(differentiate, 4)
        gradients, measures, fixed = in_parts([tf.zeros(())], [frozen, tf.constant(0)], x, 2.0)
        assert fixed[0] is frozen
        return gradients[0], measures["loss"], measures["weight"], fixed[1]

    assert list(map(float, step({"x": tf.range(8.0)}))) == [7, 3.5, 4, 4]
    assert rows == [2]


def test_moving_statistics_follow_every_part():
    model = Tiny()
    engine = stepper(Update(model, Plan(1, 0.1, accumulate=3)))
    batch = {"x": np.ones((6, 3), "float32"), "y": np.ones(6, "float32")}
    engine.step(engine.place(batch), 0.1, False)
    np.testing.assert_allclose(model.net.layers[0].moving_mean.numpy(), 1 - 0.99**3, rtol=1e-5)
