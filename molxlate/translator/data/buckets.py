"""Batches regrouped by the length of their labels, so that less of each is padding."""

from bisect import bisect_left
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from itertools import accumulate, islice

import numpy as np

from molxlate.nn.train.feed import Batch
from molxlate.translator.tokens import PAD

BatchStream = Generator[Batch, None, None]
_SLACK = 0.1  # a group's longest label is seldom this far up the ranking from its own share


def bucket_lengths(lengths: Sequence[int], longest: int, buckets: int) -> list[int]:
    """The few lengths that batches are cut to, since each one is compiled anew."""
    so_far = list(accumulate(lengths))
    shares = (min(1, bucket / buckets + _SLACK) for bucket in range(1, buckets))
    usual = (bisect_left(so_far, share * so_far[-1]) for share in shares)
    # `lengths` may come from a sample, with `longest` a bound that few labels come near.
    far_longer = longest > 1.25 * len(lengths)
    return [*usual, *[len(lengths)] * far_longer, longest]


def by_length(
    batches: Callable[[int], BatchStream], cuts: Sequence[int], buckets: int, first_step: int
) -> BatchStream:
    """Sort each `buckets` batches together, and trim padding alone to the first cut that fits."""
    skipped = first_step % buckets
    with closing(batches(first_step - skipped)) as stream:
        while group := list(islice(stream, buckets)):
            joined = {name: np.concatenate([batch[name] for batch in group]) for name in group[0]}
            sizes = np.count_nonzero(joined["tokens"] != PAD, axis=1)
            for rows in np.split(np.argsort(sizes, kind="stable"), len(group))[skipped:]:
                batch = {name: array[rows] for name, array in joined.items()}
                cut = cuts[bisect_left(cuts, sizes[rows].max())]
                yield batch | {"tokens": batch["tokens"][:, :cut]}
            skipped = 0
