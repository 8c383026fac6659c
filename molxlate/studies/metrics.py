"""Correlations of scores, and angles between vectors."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

_MOST_FOR_ANGLES = 1000
_RESAMPLES = 1000


def pearson(first: Any, second: Any) -> float:
    """Not a number if either list is constant."""
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: Any, second: Any) -> float:
    return pearson(rankdata(first), rankdata(second))


def bootstrap_interval(
    statistic: Callable[[Any], float], groups: Sequence[object]
) -> tuple[float, float]:
    """The 95% interval of a statistic of row numbers. Rows of one group are drawn together."""
    _, owners = np.unique(np.array(groups), return_inverse=True)
    count, rows, rng = owners.max() + 1, np.arange(len(owners)), np.random.default_rng(0)
    draws = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)  # (resamples, groups)
    values = [statistic(rows.repeat(times[owners])) for times in draws]
    defined = [value for value in values if not math.isnan(value)] or [math.nan]
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def unit(vectors: Any) -> Any:
    """Each row at a length of one."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def angles_among(vectors: Any) -> Any:
    """In degrees, between each two of an even sample."""
    sample = vectors[:: math.ceil(len(vectors) / _MOST_FOR_ANGLES)]
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    return degrees(cosines)


def degrees(cosines: Any) -> Any:
    return np.degrees(np.arccos(cosines.clip(-1, 1)))
