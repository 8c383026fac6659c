"""The confidence's two regressions, fitted to how a reader fared on pictures with known answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molxlate.images.ink import Pixels
from molxlate.reader.confidence import BIAS, ConfidenceModel
from molxlate.reader.crop import NothingToRead
from molxlate.reader.features import Features
from molxlate.reader.folder import open_reader
from molxlate.reader.rejection import reject
from molxlate.reader.train.confidence.answers import answer_of

_RIDGE, _BIAS_RIDGE = 1.0, 1e-3
_SHRINKAGE, _BIAS_SHRINKAGE = 30.0, 1.0  # a new style mostly shifts the odds of every reading
_NEWTON_STEPS = 40


class Example(NamedTuple):
    ink: Pixels
    answer: str | None  # as `answer_of` gives it; empty if none may be given; None if no structure


class Outcome(NamedTuple):
    features: Features
    is_structure: bool
    is_answer: bool  # the reading is one structure, definite or not
    is_right: bool


def outcome(reader: Path, given: Example) -> Outcome | None:
    """None where the reader finds no molecule, or a racemate, which labels seldom record."""
    try:
        choice = open_reader(reader).choose(given.ink)
    except NothingToRead:
        return None
    if any(warning.code == "stereo-group" for warning in choice.warnings):
        return None
    answer = answer_of(choice.coverage.guess.molecule)
    try:
        reject(choice.coverage, is_structure=1)
    except NothingToRead:
        answer = ""
    is_right = answer == given.answer != ""
    return Outcome(choice.features, given.answer is not None, bool(answer), is_right)


def fit(outcomes: Sequence[Outcome]) -> ConfidenceModel:
    structures = [(each.features, each.is_structure) for each in outcomes]
    return ConfidenceModel(
        *(_logistic(rows, {}, _RIDGE, _BIAS_RIDGE) for rows in (structures, _answers(outcomes)))
    )


def refit(prior: ConfidenceModel, outcomes: Sequence[Outcome]) -> ConfidenceModel:
    """Moved from `prior` only as far as the outcomes warrant.

    They are all of structures, so they say nothing of how to tell one from another picture.
    """
    right = _logistic(_answers(outcomes), prior.right, _SHRINKAGE, _BIAS_SHRINKAGE)
    return replace(prior, right=right)


def _answers(outcomes: Sequence[Outcome]) -> list[tuple[Features, bool]]:
    return [(e.features, e.is_right) for e in outcomes if e.is_structure and e.is_answer]


def _logistic(
    rows: Sequence[tuple[Features, bool]],
    prior: Mapping[str, float],
    ridge: float,
    bias_ridge: float,
) -> dict[str, float]:
    """Logistic regression, with a ridge that draws each weight towards `prior`, or else 0."""
    names = [BIAS, *sorted({*prior, *(name for row, _ in rows for name in row)} - {BIAS})]
    x = np.array([[row.get(name, name == BIAS) for name in names] for row, _ in rows], float)
    x, truths = x.reshape(-1, len(names)), np.array([truth for _, truth in rows], float)
    start = np.array([prior.get(name, 0) for name in names], float)
    ridges = np.array([bias_ridge, *[ridge] * len(names[1:])])

    weights = start.copy()
    for _ in range(_NEWTON_STEPS):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        gradient = x.T @ (p - truths) + ridges * (weights - start)
        step = np.linalg.solve((x.T * p * (1 - p)) @ x + np.diag(ridges), gradient)
        weights -= step / max(1, np.abs(x @ step).mean() if rows else 0)  # or it may overshoot
    return dict(zip(names, weights.round(4).tolist(), strict=True))
