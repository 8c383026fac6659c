"""What a network trains and is validated on: pictures, or a fixed trunk's features of them.

Without augmentation a fixed trunk gives the same features in every epoch, and on a CPU it costs
several times the rest of a step. So they are computed once and cached, if they fit in memory.
"""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from molxlate.io.digests import digest
from molxlate.io.locks import claimed
from molxlate.nn import checkpoint
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.translator.data.buckets import BatchStream, bucket_lengths, by_length
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.sources import Source
from molxlate.translator.networks import inference
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.trunks import TrunkOutput
from molxlate.translator.tokens import PAD

MOST_FEATURE_BYTES = 4 * 2**30
_COLUMNS = (*TrunkOutput._fields, "tokens")


class TrainingSet:
    """Nothing is made until it is asked for, by when a resumed network has its own trunk back."""

    def __init__(
        self, network: TranslatorNetwork, source: Source, cache: Path, report: Callable[[str], None]
    ) -> None:
        self._network, self._config, self._source = network, network.config, source
        self._cache, self._report = cache, report
        self._extract = Compiled(
            partial(inference.trunk_output, network), [network], self._config.batch_size
        )

    def prepare(self) -> None:
        if self._caches_features:
            self._feature_file("train", None)

    def batches(self, first_step: int) -> BatchStream:
        """Full batches in a seeded order, their tokens padded to the longest label's."""
        if self._caches_features:
            return self._shuffled(self.features("train"), first_step)
        c = self._config
        return self._source.batches(
            first_step, batch_size=c.batch_size, seed=c.seed, augment=c.augment
        )

    def trimmed_batches(self, first_step: int) -> BatchStream:
        source = self._source
        cuts = bucket_lengths(source.lengths, source.longest, self._config.length_buckets)
        return by_length(self.batches, cuts, first_step)

    @cached_property
    def validation(self) -> Batch:
        """The first examples of the validation split, as one batch."""
        limit = self._config.validation_size
        if self._caches_features:
            return self.features("validation", limit)
        return self._stacked(self._source.examples("validation", limit))

    def features(self, split: str, limit: int | None = None) -> Batch:
        """The trunk's features of a split, from the cache if they are there."""
        columns = checkpoint.load(self._feature_file(split, limit))[1]["columns"]
        return dict(zip(_COLUMNS, columns, strict=True))

    def _feature_file(self, split: str, limit: int | None) -> Path:
        recipe = [self._source.identity(), split, limit, self._config.points, self._config.level]
        weights = (weight.numpy().tobytes() for weight in self._network.trunk.weights)
        path = self._cache / f"features-{digest([json.dumps(recipe).encode(), *weights])}.npz"
        with claimed(path, wait=True):  # runs that share a cache may start together
            if not path.exists():
                self._report(f"caching the trunk's features of the {split} images")
                checkpoint.save(
                    path, {}, columns=self._extract_all(self._source.examples(split, limit))
                )
        return path

    def _extract_all(self, examples: Iterator[PreparedImage]) -> checkpoint.Arrays:
        parts = []
        while some := list(itertools.islice(examples, 16 * self._config.batch_size)):
            batch = self._stacked(some)
            parts.append(self._extract({"image": batch["image"]}) | {"tokens": batch["tokens"]})
        return [np.concatenate([part[name] for part in parts]) for name in _COLUMNS]

    @cached_property
    def _caches_features(self) -> bool:
        config, trunk, count = self._config, self._network.trunk, self._source.count("train")
        if not count or config.augment or not config.has_fixed_trunk:
            return False
        return bool(
            2 * count * trunk.count(self._source.image_size) * trunk.channels <= MOST_FEATURE_BYTES
        )

    def _stacked(self, examples: Iterable[PreparedImage]) -> Batch:
        _, images, inchis = zip(*examples, strict=True)
        tokens = np.full((len(inchis), self._source.longest), PAD, np.int32)
        for row, ids in zip(tokens, map(self._source.vocabulary.encode, inchis), strict=True):
            row[: len(ids)] = ids
        return {"image": np.stack(images), "tokens": tokens}

    def _shuffled(self, table: Batch, first_step: int) -> BatchStream:
        count, size = len(table["tokens"]), self._config.batch_size
        first_epoch, skipped = divmod(first_step * size, count)
        orders = (
            np.random.default_rng([self._config.seed, epoch]).permutation(count)
            for epoch in itertools.count(first_epoch)
        )
        rows = itertools.islice(itertools.chain.from_iterable(orders), skipped, None)
        while True:
            chosen = np.fromiter(rows, np.intp, size)
            yield {name: array[chosen] for name, array in table.items()}
