"""Trains a tiny model in each way that test_loop.py checks, on the backend of this process.

A process has one backend, so this is a script: `tiny_runs.py FOLDER [CHECKPOINTED_RUN]`.
"""

import itertools
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from molxlate.training import checkpoint, loop
from molxlate.training.backend import keras, layers, ops
from molxlate.training.loop import Plan

clock = SimpleNamespace(now=0.0)
loop.time = SimpleNamespace(monotonic=lambda: clock.now)


class Tiny(keras.Model):
    def __init__(self, width):
        super().__init__()
        stack = [keras.Input((3,)), layers.BatchNormalization(), layers.Dense(width)]
        self.net = keras.Sequential(stack)
        self.built = True

    def call(self, batch, training=False):
        guess = ops.sum(self.net(batch["x"], training=training), axis=1)
        return {"loss": ops.mean(ops.square(guess - batch["y"]))}


def train(name, plan, *, identity="a", width=2, interrupt_at=None, poison_at=None):
    def batches(first):
        for step in itertools.count(first):
            if step == interrupt_at:
                raise KeyboardInterrupt
            clock.now += 1  # every step takes a second
            x = np.random.default_rng(step).normal(size=(256, 3)).astype("float32")
            yield {"x": x * (np.nan if step == poison_at else 1), "y": x[:, 0] - 2 * x[:, 1]}

    keras.utils.set_random_seed(0)
    try:
        return loop.train(Tiny(width), batches, FOLDER / name, plan, {"data": identity}, len)
    except (ValueError, FloatingPointError, KeyboardInterrupt) as error:
        return repr(error)


def plan(steps=90, **options):
    return Plan(steps, 0.1, warmup_steps=5, log_seconds=10, save_seconds=30, **options)


FOLDER = Path(sys.argv[1])
if sys.argv[2:]:
    shutil.copytree(sys.argv[2], FOLDER / "adopted")
    print(json.dumps(train("adopted", plan())))
    sys.exit()

timed = plan(10**6, minutes=1, finish_in_time=True)
results = {
    "backend": keras.backend.backend(),
    "whole": train("whole", plan()),
    "interrupted": train("resumed", plan(), interrupt_at=65),
    "kept": checkpoint.load(FOLDER / "resumed" / loop.CHECKPOINT)[0]["step"],
    "resumed": train("resumed", plan()),
    "budget": [train("budget", plan(minutes=0.25)) for _ in range(2)],
    "timed": [train("timed", timed, interrupt_at=stop) for stop in (45, None, None)],
    "identity": train("whole", plan(), identity="b"),
    "shape": train("whole", plan(), width=3),
    "diverged": train("diverged", plan(), poison_at=20),
}
print(json.dumps(results))
