"""Correlations of scores, and angles between vectors."""

import math
from typing import Any

import numpy as np
from scipy.stats import rankdata

_MOST_FOR_ANGLES = 1000


def pearson(first: Any, second: Any) -> float:
    """Not a number if either list is constant."""
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])


def spearman(first: Any, second: Any) -> float:
    return pearson(rankdata(first), rankdata(second))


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
