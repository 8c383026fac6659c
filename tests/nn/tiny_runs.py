"""Trains a tiny model in each way that test_loop.py checks, on the backend of this process.

A process has one backend, so this is also a script: `tiny_runs.py FOLDER OTHER_BACKENDS_FOLDER`.
"""

import csv
import itertools
import json
import shutil
import sys
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras, layers, ops
from molxlate.nn.train import loop, steps
from molxlate.nn.train.folder import snapshots
from molxlate.nn.train.loop import Plan

PATIENCE = 120  # seconds: only a test that fails waits so long


class Clock(threading.local):
    """Time passes only when a test says so, and only for the thread that it says so in."""

    now = 0.0


clock = Clock()


def timed_stepper(update):
    """Every step takes a second."""
    engine = steps.stepper(update)

    def step(*arguments):
        clock.now += 1
        return engine.step(*arguments)

    return SimpleNamespace(place=engine.place, step=step, synchronise=engine.synchronise)


def batch(step, scale=1):
    x = np.random.default_rng(step).normal(size=(256, 3)).astype("float32")
    return {"x": x * scale, "y": x[:, 0] - 2 * x[:, 1]}


class Tiny(keras.Model):
    def __init__(self, width=2):
        super().__init__()
        start = keras.initializers.Constant(np.linspace(-1, 1, 3 * width).reshape(3, width))
        dense = layers.Dense(width, kernel_initializer=start)  # the backends draw different numbers
        stack = [keras.Input((3,)), layers.BatchNormalization(), dense]
        self.net = keras.Sequential(stack)
        self.built = True

    def call(self, batch, training=False):
        guess = ops.sum(self.net(batch["x"], training=training), axis=1)
        return {"loss": ops.mean(ops.square(guess - batch["y"]))}


@mock.patch("molxlate.nn.train.clock.time", SimpleNamespace(monotonic=lambda: clock.now))
@mock.patch.object(loop, "stepper", timed_stepper)
def train(run, plan, *, model=None, identity="a", interrupt_at=None, poison_at=None, **options):
    def batches(first):
        for step in itertools.count(first):
            if step == interrupt_at:
                raise KeyboardInterrupt
            yield batch(step, np.nan if step == poison_at else 1)

    try:
        return loop.train(model or Tiny(), batches, run, plan, {"data": identity}, len, **options)
    except (ValueError, FloatingPointError, KeyboardInterrupt) as error:
        return repr(error)


def plan(steps=90, **options):
    return Plan(steps, 0.1, warmup_steps=5, log_seconds=10, save_seconds=30, **options)


def overtaken(run):
    """The first checkpoint is held up until training has gone on. Gives what each part saw."""
    model, went_on, fetch, seen = Tiny(), threading.Event(), checkpoint.fetched, {}

    def weights():
        return flat(v.numpy() for v in model.variables).tolist()

    def batches(first):
        for step in itertools.count(first):
            if step == 9:  # asked for once the seventh batch is taken
                went_on.set()
            yield batch(step)

    def fetched(tensors):
        assert went_on.wait(PATIENCE)
        return fetch(tensors)

    def after_save():
        seen.setdefault("after_save", weights())
        seen.setdefault("checkpoint", stored(run / loop.CHECKPOINT).tolist())

    def validate():
        seen.setdefault("validate", weights())
        return partial(dict, distance=next(distances))

    distances, two_saves = itertools.count(), plan(10, save_steps=5, average_last=2)
    with mock.patch.object(checkpoint, "fetched", fetched):
        options = {"keep_best": True, "validate": validate}
        loop.train(model, batches, run, two_saves, {}, len, after_save, **options)
    files = {"best": run / loop.BEST, "snapshot": snapshots(run)[0]}
    return seen | {name: stored(path).tolist() for name, path in files.items()}


def every_way(folder):
    timed = plan(10**6, minutes=1, finish_in_time=True)
    return {
        "backend": keras.backend.backend(),
        "whole": train(folder / "whole", plan()),
        "interrupted": train(folder / "resumed", plan(), interrupt_at=65),
        "kept": checkpoint.load(folder / "resumed" / loop.CHECKPOINT)[0]["step"],
        "resumed": train(folder / "resumed", plan()),
        "budget": [train(folder / "budget", plan(minutes=0.25)) for _ in range(2)],
        "timed": [train(folder / "timed", timed, interrupt_at=stop) for stop in (45, None, None)],
        "identity": train(folder / "whole", plan(), identity="b"),
        "shape": train(folder / "whole", plan(), model=Tiny(3)),
        "diverged": train(folder / "diverged", plan(), poison_at=20),
        "overtaken": overtaken(folder / "overtaken"),
        "five steps": train(folder / "five steps", plan(10, save_steps=5), interrupt_at=5),
    }


def log(run, name="log.csv"):
    rows = csv.DictReader((run / name).read_text().splitlines())
    return [{key: row[key] if key == "weights" else float(row[key]) for key in row} for row in rows]


def flat(arrays):
    return np.concatenate([np.ravel(array) for array in arrays])


def stored(path, group="model"):
    return flat(checkpoint.load(path)[1][group])


def adopt(folder, other):
    """Finish a copy of the run that the other backend left unfinished."""
    return {"adopted": train(shutil.copytree(other / "budget", folder / "adopted"), plan())}


if __name__ == "__main__":
    folder, other = map(Path, sys.argv[1:])
    print(json.dumps(every_way(folder) | adopt(folder, other)))
