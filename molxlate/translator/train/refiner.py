"""Training a refiner to turn the best weights' own greedy output into the labels."""

import math
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.best import load_best
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.loop import CHECKPOINT, Plan, train
from molxlate.translator.config import Config
from molxlate.translator.data.buckets import BatchStream
from molxlate.translator.networks import build, inference
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.refiner import Refiner, edits_between
from molxlate.translator.train.training_set import TrainingSet
from molxlate.translator.train.validation import validator

_RATE = 2e-3


def refiner_plan(config: Config) -> Plan:
    steps = config.refiner_steps
    return Plan(steps, _RATE, math.ceil(steps / 10), save_steps=config.save_steps)


def train_refiner(
    network: TranslatorNetwork,
    data: TrainingSet,
    run: Path,
    plan: Plan,
    earlier: Path | None,
    report: Callable[[str], None],
) -> int:
    config, folder = network.config, run / build.REFINER
    load_best(network, run)
    if folder.exists() and not build.refines(folder, run):
        shutil.rmtree(folder)  # it corrects the mistakes of weights that are gone
    begun = earlier / build.REFINER if earlier else None
    begun = begun if begun and build.refines(begun, run) else None
    identity = build.refiner_identity(run) | {"refiner_width": config.refiner_width}
    stored = [f / CHECKPOINT for f in (folder, begun) if f and (f / CHECKPOINT).exists()]
    if all("inserts" in checkpoint.load_header(path)["identity"] for path in stored):
        identity["inserts"] = True
    keras.utils.set_random_seed(config.seed)
    refiner = Refiner(config.refiner_width, network.vocabulary, inserts="inserts" in identity)
    first_pass = Compiled(
        lambda batch: inference.decode([network], [batch], beams=1, keep_steps=True),
        [network],
        config.rows_at_once,
    )

    def batches(first_step: int) -> BatchStream:
        with closing(data.unseen_batches(first_step)) as stream:
            for batch in stream:
                labels = batch.pop("tokens").tolist()
                first = first_pass(batch)
                edits = map(edits_between, first.tokens[:, 0].tolist(), labels)
                yield {"steps": first.steps, "edits": np.stack(list(edits))}

    def decode(batch: Batch) -> Any:
        return inference.decode_and_refine([network], refiner, [batch])

    report("training the refiner")
    validate = validator(decode, [network, refiner], data)
    return train(
        refiner,
        batches,
        folder,
        plan,
        identity,
        report,
        keep_best=True,
        validate=validate,
        resume_from=begun,
    )
