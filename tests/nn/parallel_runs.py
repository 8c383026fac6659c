"""Trains on one device and on four virtual ones, for test_devices.py: `parallel_runs.py FOLDER`."""

import itertools
import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from molxlate.nn import devices
from molxlate.nn.backend import keras, layers, ops
from molxlate.nn.train import loop
from molxlate.nn.train.plan import Plan

PLAIN = Plan(12, 0.05, warmup_steps=2, log_seconds=0, save_steps=6)
EVERYTHING = replace(PLAIN, ema=0.9, fgm=0.3, awp=0.1, awp_start=0.5, average_last=2)


class Copier(keras.Model):
    """Predicts each token from itself. Token 0 is padding."""

    def __init__(self):
        super().__init__()
        self.embedding = layers.Embedding(8, 6)
        self.net = keras.Sequential([keras.Input((5,), dtype="int32"), self.embedding])
        self.net.add(layers.Dense(8))
        self.embeddings = self.embedding.weights
        rng = np.random.default_rng(0)  # the backends draw different numbers
        self.net.set_weights([rng.normal(size=w.shape) for w in self.net.get_weights()])
        self.built = True

    def call(self, batch, training=False):
        tokens = batch["tokens"]
        logits, real = ops.cast(self.net(tokens), "float32"), ops.cast(tokens > 0, "float32")
        losses = -ops.sum(ops.one_hot(tokens, 8) * ops.log_softmax(logits), -1)
        return {"loss": ops.sum(losses * real) / ops.sum(real), "weight": ops.sum(real)}


class Dropper(keras.Model):
    """Its loss tells which units were dropped, and it keeps a mean over the examples."""

    def __init__(self):
        super().__init__()
        self.dropout, self.norm = layers.Dropout(0.5, seed=1), layers.BatchNormalization(momentum=0)
        self.norm.build((None, 5))
        self.built = True

    def call(self, batch, training=False):
        tokens = ops.cast(batch["tokens"], "float32")
        kept = self.dropout(ops.ones_like(tokens), training=training) / 2
        unused = 0 * ops.sum(self.norm(tokens, training=training))
        # A quarter of the batch has two rows: their mean is whole or a half if all drop alike.
        units = {f"unit {n}": ops.mean(kept[:, n]) for n in range(5)}
        return {"loss": unused + ops.mean(kept * ops.sqrt(ops.arange(5.0))), **units}


def tokens(step, size=8):
    """Rows grow longer, and the first replica has nothing but padding."""
    lengths = np.array([0, 0, 1, 1, 2, 4, 5, 5])[:size, None]
    drawn = np.random.default_rng(step).integers(1, 8, (size, 5), dtype="int32")
    return drawn * (np.arange(5) < lengths)


def train(model, run, plan, size=8, **options):
    def batches(first):
        return ({"tokens": tokens(step, size)} for step in itertools.count(first))

    try:
        return loop.train(model, batches, run, plan, {}, len, keep_best=True, **options)
    except ValueError as error:
        return str(error)


def validated(run, plan=EVERYTHING):
    model = Copier()

    def validate():
        return {"distance": model({"tokens": tokens(99)})["loss"]}

    return train(model, run, plan, validate=validate)


def spread(variable):
    value = variable.value
    return len(value.devices() if devices.on_jax() else getattr(value, "values", [value]))


def every_way(folder):
    train(Copier(), folder / "one plain", PLAIN)
    validated(folder / "one everything")
    train(Copier(), folder / "one in parts", replace(PLAIN, accumulate=8))
    train(Dropper(), folder / "dropout in parts", replace(PLAIN, steps=4, accumulate=4))
    with devices.all_devices():
        facts = {"devices": devices.describe_devices(), "auto": keras.config.dtype_policy().name}
        facts["spread"] = spread(Copier().weights[0])
        facts["uneven"] = train(Copier(), folder / "uneven", PLAIN, size=6)
        facts["uneven parts"] = train(Copier(), folder / "uneven", replace(PLAIN, accumulate=4))
        train(Copier(), folder / "four plain", PLAIN)
        for precision in ("mixed_float16", "mixed_bfloat16"):
            with devices.all_devices(precision):
                facts[precision] = Copier().embedding.compute_dtype
                train(Copier(), folder / precision, PLAIN)
        with devices.all_devices("mixed_float16"):
            train(Copier(), folder / "float16 in parts", replace(PLAIN, accumulate=2))
        facts["after nesting"] = [keras.config.dtype_policy().name, spread(Copier().weights[0])]
    with devices.all_devices():
        validated(folder / "four everything")
        validated(folder / "four in parts", replace(EVERYTHING, accumulate=2))
        train(Dropper(), folder / "dropout", replace(PLAIN, steps=4, save_steps=1, awp=0.1))
    return facts | {"after": spread(Copier().weights[0])}


if __name__ == "__main__":
    if not devices.on_jax():
        import tensorflow as tf

        cpu = tf.config.list_physical_devices("CPU")[0]
        tf.config.set_logical_device_configuration(
            cpu, [tf.config.LogicalDeviceConfiguration()] * 4
        )
    print(json.dumps(every_way(Path(sys.argv[1]))))
