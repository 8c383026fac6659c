"""Trying models on labelled images: how right they are, how fast, and which to submit."""

import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from molxlate.api.models import ModelChoice
from molxlate.api.read import read_many
from molxlate.api.trial import Trial
from molxlate.notebook.workspace import Sample, Workspace
from molxlate.reader.train.finetune.alignments_file import ALIGNMENTS, read_alignments
from molxlate.results.model import BatchModel

if TYPE_CHECKING:
    from molxlate.translator.translator import Translator

TEST_IMAGES = 1_616_107  # in the competition
READER = "reader"

_CHUNK = 16


def unseen_samples(work: Workspace, count: int, *runs: Path | None) -> list[Sample]:
    """Held-out images, less any that the readers among `runs` were fine-tuned on."""
    files = [run / ALIGNMENTS for run in runs if run and (run / ALIGNMENTS).exists()]
    tuned_on = {record["image_id"] for file in files for _, record in read_alignments(file)}
    return work.samples(count, held_out=True, but=tuned_on)


def contenders(translator: "Translator", tuned: Path | None = None) -> dict[str, ModelChoice]:
    """Every way to read with the shipped reader, a translator and perhaps a fine-tuned reader."""
    from molxlate.translator.reranker import Reranker

    models: dict[str, ModelChoice] = {READER: None, "translator": translator}
    models["both"] = Reranker(translator)
    if tuned:
        models |= {"tuned reader": tuned, "tuned both": Reranker(translator, tuned)}
    return models


def try_models(models: Mapping[str, ModelChoice], samples: Sequence[Sample]) -> dict[str, Trial]:
    return {name: Trial.of(model, samples) for name, model in models.items()}


def throughput(model: ModelChoice, paths: Sequence[Path], seconds: float) -> float:
    """Images a second, from file to InChI, over an endless stream of these images.

    The first stretch of time starts the workers and compiles, and is not counted. A later one may
    still meet a new shape, so the better of two is taken.
    """
    size = model.batch_size if isinstance(model, BatchModel) else _CHUNK
    rates = []
    with closing(read_many(cycle(paths), model=model, competition=True)) as readings:
        next(readings)
        for _ in range(3):
            start, count = time.perf_counter(), 0
            while (spent := time.perf_counter() - start) < seconds:
                count += len(list(islice(readings, size)))
            rates.append(count / spent)
    return max(rates[1:])


def scoreboard(
    models: Mapping[str, ModelChoice], trials: Mapping[str, Trial], seconds: float
) -> pd.DataFrame:
    """Each model's score and speed, and the hours it would take over the competition's test set."""
    rows = {}
    for name, trial in trials.items():
        rate = throughput(models[name], [Path(one.path) for one in trial.readings], seconds)
        rows[name] = {
            "mean distance": trial.distances.mean(),
            "exact %": 100 * trial.exact,
            "images/s": rate,
            "hours for 1.6M": TEST_IMAGES / rate / 3600,
        }
    return pd.DataFrame.from_dict(rows, orient="index").round(2)


def choose_model(wanted: str, trials: Mapping[str, Trial]) -> str:
    """The name that is wanted. "best" is the reader, unless another beats it beyond the noise."""
    if wanted in trials:
        return wanted
    if wanted != "best":
        raise ValueError(f"MODEL must be one of best, {', '.join(trials)}, not {wanted!r}")

    def beats_reader(name: str) -> bool:
        gains = trials[READER].distances - trials[name].distances  # on the same images
        return len(gains) > 1 and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains))

    better = filter(beats_reader, trials)
    return min(better, key=lambda name: trials[name].distances.mean(), default=READER)
