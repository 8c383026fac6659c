"""What a network trains and is validated on: pictures, or a fixed trunk's features of them.

Without augmentation a fixed trunk gives the same features in every epoch, and on a CPU it costs
several times the rest of a step. So they are computed once and cached, if they fit in memory.
"""

import itertools
from collections.abc import Callable
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np

from molxlate.nn.train.feed import Batch
from molxlate.translator.data.buckets import BatchStream, bucket_lengths, by_length
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.mixture import Mixture
from molxlate.translator.data.sources import Source
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.train.features import FeatureCache, stacked

MOST_FEATURE_BYTES = 4 * 2**30
# Validation images for a refiner to learn from. It would learn fewer by heart; more fill memory.
FEWEST_SPARE, _MOST_SPARE = 2000, 16_000


class TrainingSet:
    """Nothing is made until it is asked for, by when a resumed network has its own trunk back."""

    def __init__(
        self,
        network: TranslatorNetwork,
        source: Mixture,
        labels: Labels,
        cache: Path,
        report: Callable[[str], None],
    ) -> None:
        self._network, self.config = network, network.config
        self.source, self.labels, self._report = source, labels, report
        self._cache = FeatureCache(network, cache, report)

    def prepare(self) -> None:
        if self._caches_features:
            _ = self._tables

    def batches(self, first_step: int) -> BatchStream:
        """Full batches in a seeded order, their tokens padded to the longest label's."""
        c = self.config
        if self._caches_features:
            yield from self.source.mixed(
                lambda source, rows: self._shuffled(self._tables[source], rows, first_step),
                c.batch_size,
            )
            return
        stream = self.source.batches(
            first_step, batch_size=c.batch_size, seed=c.seed, augment=c.augment
        )
        with closing(stream):
            for batch in stream:
                yield batch | {"tokens": self.labels.converted(batch["tokens"])}

    def trimmed_batches(self, first_step: int) -> BatchStream:
        buckets = self.config.length_buckets
        cuts = bucket_lengths(self.labels.lengths, self.labels.longest, buckets)
        return by_length(self.batches, cuts, buckets, first_step)

    @cached_property
    def validation(self) -> Batch:
        """The first examples of the validation split as one batch, with their InChIs' tokens."""
        return self._held_out(self.config.validation_size)

    def unseen_batches(self, first_step: int) -> BatchStream:
        """For a refiner, which must meet the mistakes made on images that were not trained on.

        They are of the validation images that nothing is scored on. If there are too few, they are
        the batches that training would have taken next.
        """
        c = self.config
        scored = max(c.validation_size, c.reserved)
        if (self.source.count("validation") or 0) < scored + FEWEST_SPARE:
            self._report("too few validation images are spare, so it learns from training images")
            return self.batches(c.steps + first_step)
        spare = {name: rows[scored:] for name, rows in self._held_out(scored + _MOST_SPARE).items()}
        spare["tokens"] = self._cache.converted(spare["tokens"], self.labels)
        return self._shuffled(spare, c.batch_size, first_step)

    def _held_out(self, limit: int) -> Batch:
        main = self.source.sources[0]
        if self._caches_features:
            return self._cache.features(main, "validation", limit)
        return stacked(main.examples("validation", limit), main)

    @cached_property
    def _tables(self) -> dict[Source, Batch]:
        tables = {source: self._cache.features(source, "train") for source in self.source.sources}
        for source, table in tables.items():
            tokens = self.source.without_held_out(source, table["tokens"])
            table["tokens"] = self._cache.converted(tokens, self.labels)
        return tables

    @cached_property
    def _caches_features(self) -> bool:
        config, trunk = self.config, self._network.trunk
        counts = [source.count("train") or 0 for source in self.source.sources]
        if not all(counts) or config.augment or not config.has_fixed_trunk:
            return False
        each = 2 * trunk.count(self.source.image_size) * trunk.channels
        return bool(each * sum(counts) <= MOST_FEATURE_BYTES)

    def _shuffled(self, table: Batch, size: int, first_step: int) -> BatchStream:
        count = len(table["tokens"])
        first_epoch, skipped = divmod(first_step * size, count)
        orders = (
            np.random.default_rng([self.config.seed, epoch]).permutation(count)
            for epoch in itertools.count(first_epoch)
        )
        rows = itertools.islice(itertools.chain.from_iterable(orders), skipped, None)
        while True:
            chosen = np.fromiter(rows, np.intp, size)
            yield {name: array[chosen] for name, array in table.items()}
