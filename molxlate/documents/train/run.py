"""Training the page detector, and exporting it."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from molxlate.core.paths import StrPath, paths_among
from molxlate.documents.finding.detector import NAME, SHIPPED
from molxlate.documents.train.network import Objective
from molxlate.documents.train.tiles import Tiles
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.devices import fastest_precision
from molxlate.nn.names import named_variables
from molxlate.nn.onnx_export import between_relus, convert, quantised, save_onnx
from molxlate.nn.train.feed import prefetched
from molxlate.nn.train.folder import claimed_run
from molxlate.nn.train.loop import CHECKPOINT, Plan, print_now, train
from molxlate.parallel.cores import usable_cores
from molxlate.reader.runtime import stamp
from molxlate.synth.lettering import find_fonts
from molxlate.synth.stream import digest_file

WEIGHTS = "weights.npz"
_BATCH_SIZE = 16


def train_detector(
    molecules: StrPath,
    run: StrPath,
    *,
    pages: StrPath | None = None,
    steps: int = 5000,
    rate: float = 1e-3,
    minutes: float = math.inf,
    finish_in_time: bool = False,
    start: StrPath | None = SHIPPED,
    fonts: Sequence[StrPath] = (),
    seed: int = 0,
) -> int:
    """Train in the folder `run`, on synthetic pages and on the model-labelled ones in `pages`.

    It starts from the weights in `start` or, if None, from nothing. Calling it again goes on from
    the run's checkpoint. Returns the step reached.
    """
    molecules, run = Path(molecules), Path(run)
    real = tuple(sorted(Path(pages).glob("*.png"))) if pages else ()
    if pages and not real:
        raise ValueError(f"{pages} holds no pages: give a folder that `label-pages` wrote")
    tiles = Tiles(molecules, _BATCH_SIZE, seed, find_fonts(fonts), real)
    identity = {"model": NAME, "molecules": digest_file(molecules), "seed": seed}
    warmup = min(100, math.ceil(steps / 10))
    plan = Plan(steps, rate, warmup, minutes=minutes, finish_in_time=finish_in_time)
    keras.utils.set_random_seed(seed)
    with claimed_run(run, paths_among(molecules, *fonts, pages)):
        with fastest_precision():
            model = Objective()
            if start is not None:
                checkpoint.restore(Path(start, WEIGHTS), "model", named_variables(model))
            batches = partial(prefetched, tiles, workers=max(1, usable_cores() - 1))
            step = train(model, batches, run, plan, identity, print_now)
        _export(run, tiles)
    return step


def _export(run: Path, tiles: Tiles) -> None:
    """The checkpoint as weights to go on from, and as an ONNX file in eight bits."""
    variables = named_variables(model := Objective())
    checkpoint.restore(run / CHECKPOINT, "model", variables)
    checkpoint.save(run / WEIGHTS, {"model": NAME}, model=checkpoint.values(variables))
    images = np.concatenate([tiles(number)["ink"] for number in range(4)])
    examples = [[image[..., None].astype(np.float32)] for image in images]
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        exact = convert(NAME, model.detector, {"ink": (None, None, 1)}, examples[0], scratch)
        small = quantised(exact, between_relus(exact), examples, scratch, CalibMovingAverage=True)
    save_onnx(small, run / f"{NAME}.onnx", stamp(NAME))
