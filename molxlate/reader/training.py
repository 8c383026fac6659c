"""Training the reader on synthetic drawings, and its Keras weights."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.cores import usable_cores
from molxlate.reader.examples import Examples
from molxlate.reader.network import Networks
from molxlate.reader.objective import Objective
from molxlate.training import checkpoint
from molxlate.training.feed import prefetched
from molxlate.training.loop import Plan, train
from molxlate.training.steps import use_fastest_precision

WEIGHTS = "weights.npz"


def save_weights(networks: Networks, folder: Path) -> None:
    """Kernels are stored at half precision; statistics, which can be tiny, are not."""
    arrays = [
        np.asarray(w, np.float16 if w.ndim > 1 else np.float32) for w in networks.get_weights()
    ]
    checkpoint.save(folder / WEIGHTS, {"model": "reader"}, model=arrays)


def load_weights(networks: Networks, folder: Path) -> Networks:
    _, groups = checkpoint.load(folder / WEIGHTS)
    networks.set_weights([array.astype(np.float32) for array in groups["model"]])
    return networks


def train_reader(
    molecules: Path,
    run: Path,
    *,
    steps: int,
    batch_size: int = 16,
    rate: float = 1e-3,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    start: Path | None = None,
    fonts: Sequence[Path] = (),
    cache: Path | None = None,
    replay: int = 0,
    seed: int = 0,
) -> int:
    """Train in the folder `run`, from nothing or from the weights in the folder `start`.

    Calling it again goes on from the run's checkpoint. Returns the step reached.
    """
    examples = Examples.of(molecules, batch_size, seed, fonts, cache)
    identity = {"model": "reader", "batch size": batch_size, **examples.stock.identity()}
    use_fastest_precision()
    import keras

    keras.utils.set_random_seed(seed)
    model = Objective()
    if start:
        load_weights(model, start)
    batches = partial(prefetched, examples, workers=max(1, usable_cores() - 1), replay=replay)
    plan = Plan(steps, rate, minutes=minutes, finish_in_time=finish_in_time)
    step = train(model, batches, run, plan, identity)
    save_weights(model, run)
    return step
