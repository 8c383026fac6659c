"""Several sources as one, with a fixed share of every batch for each."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from molxlate.core.paths import StrPath
from molxlate.translator.data.buckets import BatchStream
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.labels import Tokens
from molxlate.translator.data.sources import Source, open_source
from molxlate.translator.tokens import PAD


class Mixture:
    """The `main` source has a weight of 1, and gives the examples and the validation split."""

    def __init__(self, main: Source, others: Mapping[StrPath, float]) -> None:
        for path, weight in others.items():
            if not 0 < weight < math.inf:
                raise ValueError(f"the weight of {path} must be more than 0, not {weight}")
        self.image_size, self.preparation = main.image_size, main.preparation
        self.vocabulary = main.vocabulary
        self.sources = [main, *(open_source(p, self.image_size, self.preparation) for p in others)]
        self.weights = [1.0, *map(float, others.values())]
        self.longest = max(source.longest for source in self.sources)
        if any(source.vocabulary != self.vocabulary for source in self.sources):
            raise ValueError("sources that are mixed must have the same vocabulary")
        self.lengths: Sequence[int] = main.lengths
        if others:  # as if the main source's labels had been joined by their share of the others'
            total = sum(main.lengths)
            scaled = (
                np.multiply(source.lengths, weight * total / (sum(source.lengths) or 1))
                for source, weight in zip(self.sources, self.weights, strict=True)
            )
            self.lengths = [math.ceil(sum(own)) for own in zip_longest(*scaled, fillvalue=0)]

    def count(self, split: str) -> int | None:
        return self.sources[0].count(split)

    def identity(self) -> dict[str, Any]:
        main, *others = (source.identity() for source in self.sources)
        return main | {"mix": [*zip(others, self.weights[1:], strict=True)] or None}

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        return self.sources[0].examples(split, limit)

    def held_out_labels(self) -> set[str]:
        return self._held_out

    def without_held_out(self, source: Source, tokens: Tokens) -> Tokens:
        """Another source may have a molecule that the main one holds out: it becomes padding."""
        if source is self.sources[0]:
            return tokens
        leaks = [self.vocabulary.decode(row) in self._held_out for row in tokens.tolist()]
        return np.where(np.array(leaks)[:, None], PAD, tokens)

    @cached_property
    def _held_out(self) -> set[str]:
        return self.sources[0].held_out_labels()

    def batches(self, first_step: int, *, batch_size: int, seed: int, augment: bool) -> BatchStream:
        def own(source: Source, rows: int) -> BatchStream:
            stream = source.batches(first_step, batch_size=rows, seed=seed, augment=augment)
            with closing(stream):
                for batch in stream:
                    yield batch | {"tokens": self.without_held_out(source, batch["tokens"])}

        return self.mixed(own, batch_size)

    def mixed(self, batches: Callable[[Source, int], BatchStream], batch_size: int) -> BatchStream:
        """Join the streams that `batches` gives for each source and its number of rows."""
        with ExitStack() as stack:
            pairs = zip(self.sources, shares_of(batch_size, self.weights), strict=True)
            streams = [stack.enter_context(closing(batches(*pair))) for pair in pairs]
            for parts in zip(*streams, strict=False):
                for part in parts:
                    room = (0, 0), (0, self.longest - part["tokens"].shape[1])
                    part["tokens"] = np.pad(part["tokens"], room, constant_values=PAD)
                yield {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def shares_of(rows: int, weights: Sequence[float]) -> list[int]:
    """Whole numbers, as near to the weights' proportions as can be, and none of them 0."""
    if rows < len(weights):
        raise ValueError(f"a batch of {rows} is too small to mix {len(weights)} sources")
    wanted, shares = np.multiply(weights, rows / sum(weights)), np.ones(len(weights), int)
    for _ in range(rows - len(weights)):
        shares[(wanted - shares).argmax()] += 1
    return list(map(int, shares))
