"""Several runs as one scorer: the weighted mean of runs, each of which is the mean of its folds."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from molxlate.core.paths import StrPath, one_or_many, paths_among
from molxlate.io.outputs import prepare_output
from molxlate.studies.match.pairs import Pair, Pairs, check_ids, pairs_of, write_submission
from molxlate.studies.match.scorer import PairScores, Scorer, described, plain_cosines
from molxlate.studies.metrics import bootstrap_interval, pearson
from molxlate.studies.runs import STUDY

Runs: TypeAlias = StrPath | Sequence[StrPath]


class OutOfFold(NamedTuple):
    """The pairs whose anchors were held out, and their scores."""

    pairs: list[Pair]
    scores: PairScores
    cosines: PairScores  # by the first run's encoder, as it was before training

    def __str__(self) -> str:
        ratings = np.array([pair.score for pair in self.pairs])
        anchors = [pair.anchor.casefold() for pair in self.pairs]
        low, high = bootstrap_interval(lambda n: pearson(self.scores[n], ratings[n]), anchors)
        return (
            f"Pearson on {len(ratings):,} pairs of {len(set(anchors)):,} unseen anchors: "
            f"{pearson(self.scores, ratings):.4f} (95% interval {low:.3f} to {high:.3f}); "
            f"plain cosine {pearson(self.cosines, ratings):.4f}"
        )


def score_pairs(pairs: Pairs, runs: Runs, weights: Sequence[float] = ()) -> PairScores:
    pairs = pairs_of(pairs)
    total = np.zeros(len(pairs))
    for folds, weight in _members(runs, weights):  # one model is in memory at a time
        total += weight * np.mean([Scorer.load(fold).score(pairs) for fold in folds], axis=0)
    return total


def submit_pairs(pairs: Pairs, output: StrPath, runs: Runs, weights: Sequence[float] = ()) -> int:
    """Write the competition's submission file, and give the number of its rows."""
    inputs = paths_among(pairs)
    prepare_output(Path(output), inputs)
    check_ids(pairs := pairs_of(pairs))
    write_submission(pairs, score_pairs(pairs, runs, weights), Path(output), inputs)
    return len(pairs)


def evaluate_pairs(pairs: Pairs, runs: Runs, weights: Sequence[float] = ()) -> OutOfFold:
    """Out of fold: a pair is scored only by the folds that never saw its anchor."""
    pairs, members = pairs_of(pairs, rated=True), _members(runs, weights)
    anchors = [pair.anchor.casefold() for pair in pairs]
    held_out = {}  # for each fold, (pairs,)
    for fold in (fold for folds, _ in members for fold in folds):
        trained_on = set(described(fold)[1].anchors)
        held_out[fold] = np.array([anchor not in trained_on for anchor in anchors])
    counts = np.array([np.sum([held_out[fold] for fold in folds], axis=0) for folds, _ in members])
    if not (is_scored := counts.all(axis=0)).any():
        raise ValueError("every anchor was trained on: give other pairs, or runs of the same fold")
    scored = [pairs[row] for row in np.flatnonzero(is_scored)]
    cosines = plain_cosines(scored, described(next(iter(held_out)))[0].encoder)
    total = np.zeros(len(pairs))
    for (folds, weight), count in zip(members, counts, strict=True):
        for fold in folds:
            if len(rows := np.flatnonzero(held_out[fold] & is_scored)):
                total[rows] += (
                    weight / count[rows] * Scorer.load(fold).score(pairs[n] for n in rows)
                )
    return OutOfFold(scored, total[is_scored], cosines)


def _members(runs: Runs, weights: Sequence[float]) -> list[tuple[list[Path], float]]:
    """Each run's folds, and its share."""
    folders = [*map(Path, one_or_many(runs))]
    weights = list(weights) or [1] * len(folders)
    if not folders or len(weights) != len(folders):
        raise ValueError(f"give a weight for each run, not {len(weights)} for {len(folders)}")
    if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
        raise ValueError("weights must be 0 or more, and not all 0")
    members = []
    for folder, weight in zip(folders, weights, strict=True):
        folds = sorted(path.parent for path in folder.glob(f"fold-*/{STUDY}")) or [folder]
        for fold in folds:
            described(fold)  # a wrong folder should fail now, not after the others have scored
        members.append((folds, weight / sum(weights)))
    return members
