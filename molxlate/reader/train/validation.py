"""A fixed set of synthetic drawings in each style, on which every checkpoint is measured."""

from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np

from molxlate.nn.backend import keras, ops
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.reader.train.examples import Examples, batch_of
from molxlate.synth.styles import SHARES, Style, augment

_SEED = -1  # no run's, so that the drawings are held out, and the same for runs that are compared
_BATCH_SIZE = 16


class Validation:
    """Calling it gives each style's loss and share of perfect graphs, and their means.

    Styles that the run leaves out are measured too. The mean loss is the "distance".
    """

    def __init__(self, model: keras.Model, examples: Examples, size: int) -> None:
        self._examples, self._size = examples, size

        def measure(batch: Batch) -> Batch:
            measures = model(batch)  # means over the batch, where `Compiled` wants rows
            rows = keras.tree.flatten(batch)[0].shape[0]
            names = measures.keys() & {"loss", "perfect"}
            return {name: ops.full((rows,), ops.cast(measures[name], "float32")) for name in names}

        self._measure = Compiled(measure, [model], min(size, _BATCH_SIZE))

    def __call__(self) -> dict[str, float]:
        styles = {style: self._measure(batch) for style, batch in self._batches.items()}
        means = {
            f"{name}_{style}": float(np.mean(rows))
            for style, measures in styles.items()
            for name, rows in sorted(measures.items())
        }

        def overall(name: str) -> float:
            return float(np.mean([means[f"{name}_{style}"] for style in styles]))

        perfect = {"perfect": overall("perfect")} if f"perfect_{Style.PEN}" in means else {}
        return {"distance": overall("loss"), **perfect, **means}

    @cached_property
    def _batches(self) -> dict[Style, Batch]:
        return {style: self._batch(style) for style in SHARES}

    def _batch(self, style: Style) -> Batch:
        examples, rng = self._examples, Random(f"validate {style}")
        stream = replace(examples.stream, chunk_size=self._size, seed=_SEED, shares={style: 1})
        drawings = [augment(drawing, style, rng) for _, drawing in stream.chunk(0)]
        return batch_of(drawings, rng, examples.manifest, examples.networks)
