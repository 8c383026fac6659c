"""A fixed trunk's features of pictures, computed once and kept in a folder."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.io.digests import digest
from molxlate.io.locks import claimed
from molxlate.nn import checkpoint
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.labels import Labels, Tokens, padded
from molxlate.translator.data.sources import Examples
from molxlate.translator.networks import inference
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.trunks import TrunkOutput

_COLUMNS = (*TrunkOutput._fields, "tokens")


class FeatureCache:
    """Its files are named for what they are made from, so any runs can share the folder."""

    def __init__(
        self, network: TranslatorNetwork, folder: Path, report: Callable[[str], None]
    ) -> None:
        self._network, self._folder, self._report = network, folder, report
        self._rows = network.config.rows_at_once
        self._extract = Compiled(partial(inference.trunk_output, network), [network], self._rows)

    def features(self, source: Examples, split: str, limit: int | None = None) -> Batch:
        """With the "tokens" of their InChIs."""

        def make() -> checkpoint.Arrays:
            self._report(f"caching the trunk's features of the {split} images")
            return self._extract_all(source.examples(split, limit), source)

        config = self._network.config
        recipe = [source.identity(), split, limit, config.points, config.level]
        weights = (weight.numpy().tobytes() for weight in self._network.trunk.weights)
        columns = self._kept("features", [json.dumps(recipe).encode(), *weights], make)
        return dict(zip(_COLUMNS, columns, strict=True))

    def converted(self, tokens: Tokens, labels: Labels) -> Tokens:
        """`labels.converted`, which takes a minute of RDKit's for each 200,000."""
        if labels.target == "inchi":
            return tokens
        recipe = [f"{labels.target} {labels.longest}".encode(), tokens.tobytes()]
        return self._kept("labels", recipe, lambda: [labels.converted(tokens)])[0]

    def _kept(
        self, kind: str, recipe: Iterable[bytes], make: Callable[[], checkpoint.Arrays]
    ) -> checkpoint.Arrays:
        path = self._folder / f"{kind}-{digest(recipe)}.npz"
        with claimed(path, wait=True):  # runs that share a cache may start together
            if not path.exists():
                checkpoint.save(path, {}, columns=make())
        return checkpoint.load(path)[1]["columns"]

    def _extract_all(
        self, examples: Iterator[PreparedImage], source: Examples
    ) -> checkpoint.Arrays:
        parts = []
        while some := list(itertools.islice(examples, 16 * self._rows)):
            batch = stacked(some, source)
            parts.append(self._extract({"image": batch["image"]}) | {"tokens": batch["tokens"]})
        return [np.concatenate([part.pop(name) for part in parts]) for name in _COLUMNS]


def stacked(examples: Iterable[PreparedImage], source: Examples) -> Batch:
    _, images, inchis = zip(*examples, strict=True)
    tokens = padded(map(source.vocabulary.encode, inchis), source.longest)
    return {"image": np.stack(images), "tokens": tokens}
