"""Scoring a run as it trains, by the competition's metric."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import Levenshtein
import numpy as np
from numpy.typing import NDArray

from molxlate.core.competition import FALLBACK_INCHI
from molxlate.nn.backend import keras
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.selection import Validate
from molxlate.parallel.isolation import Isolated
from molxlate.translator.answers import Hypothesis, answers, hypotheses_of
from molxlate.translator.tokens import Target
from molxlate.translator.train.training_set import TrainingSet


def validator(
    decode: Callable[[Batch], Any], models: Sequence[keras.Model], data: TrainingSet
) -> Validate | None:
    """The devices decode, and RDKit's share is left for the loop to do while they train on."""
    if not (data.config.validation_size and data.source.count("validation")):
        return None
    compiled = Compiled(decode, models, data.config.rows_at_once)
    parser = Isolated()  # its own, or the labels of the next batches would queue behind it

    def score(decoded: Any, tokens: NDArray[np.int32]) -> dict[str, float]:
        inchis = list(map(data.source.vocabulary.decode, tokens.tolist()))
        found = distances(
            hypotheses_of(decoded, data.labels.vocabulary), inchis, data.labels.target, parser
        )
        return {"distance": found.mean(), "exact": np.mean(found == 0)}

    def validate() -> Callable[[], dict[str, float]]:
        pictures = dict(data.validation)
        tokens = pictures.pop("tokens")
        return partial(score, compiled(pictures), tokens)

    return validate


def distances(
    texts: Sequence[Sequence[Hypothesis]], inchis: Sequence[str], target: Target, parser: Isolated
) -> NDArray[np.int_]:
    """From each picture's answer, as `submit` would write it, to its true InChI."""
    readings = answers(texts, parser, target, competition=True)
    written = (reading.inchi or FALLBACK_INCHI for reading in readings)
    return np.array(list(map(Levenshtein.distance, written, inchis)))
