"""Batches of examples of like length, padded to one of a few sizes, as each size is compiled."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.intp]
Item = TypeVar("Item")

SIZES = np.array([2, 4, 8, 16, 32, 48, 64, 96, 128, 256, 512])
LONGEST = int(SIZES[-1])


def padded_size(lengths: Any) -> Any:
    return SIZES[np.searchsorted(SIZES, lengths)]


def shuffled_batches(
    lengths: Sequence[int] | Rows, batch_size: int, rng: np.random.Generator
) -> list[tuple[Rows, int]]:
    """An epoch: each batch's rows, and the size to pad them to. One batch may repeat rows."""
    sizes, order = padded_size(lengths), rng.permutation(len(lengths))
    order = order[np.argsort(sizes[order], kind="stable")]
    spare = rng.integers(len(order), size=-len(order) % batch_size)
    batches = rng.permutation(np.concatenate([spare, order]).reshape(-1, batch_size))
    used = np.unique(sizes)
    # A size that too few examples need is not worth compiling: they go with the next longer.
    common = used[[np.sum(sizes == size) >= batch_size or size == used[-1] for size in used]]
    return [(rows, int(common[np.searchsorted(common, sizes[rows].max())])) for rows in batches]


def by_size(
    lengths: Sequence[int] | Rows, least: int = 32, most_rows: int = 4096
) -> Iterator[tuple[Rows, int]]:
    """Every row once, for inference, which saves less by short sizes than they cost to compile."""
    sizes = padded_size(np.maximum(lengths, least))
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        for start in range(0, len(rows), most_rows):
            yield rows[start : start + most_rows], size


def in_order(groups: Iterator[tuple[Rows, int]], function: Callable[[Rows, int], Any]) -> list[Any]:
    """What `function` gives for each row of the groups, in the order of the rows."""
    results = dict(
        chain.from_iterable(
            zip(rows.tolist(), function(rows, size), strict=True) for rows, size in groups
        )
    )
    return [results[row] for row in range(len(results))]


def padded(sequences: Sequence[Any], size: int, fill: int = 0, dtype: Any = np.int32) -> Any:
    """(len(sequences), size, ...) from sequences of numbers, or of rows of one shape."""
    array = np.full((len(sequences), size, *np.shape(sequences[0])[1:]), fill, dtype)
    for row, sequence in zip(array, sequences, strict=True):
        row[: len(sequence)] = sequence
    return array


def split(items: Sequence[Item], share: float) -> tuple[list[Item], list[Item]]:
    """Those to train on, and a share that is held out: evenly spread, as a file may be sorted."""
    held = np.diff(np.floor(np.arange(len(items) + 1) * share + 1e-9)) > 0
    return list(compress(items, ~held)), list(compress(items, held))
