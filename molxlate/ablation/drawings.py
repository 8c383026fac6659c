"""Labelled drawings from outside the training data, on which every run is scored as well."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.images.loader import load_ink
from molxlate.io.digests import digest, digest_files
from molxlate.reader.train.finetune.pairs import sample_pairs
from molxlate.translator.canvas import prepared
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.sources import Source


class Drawings:
    """A folder as `finetune` takes it, prepared like the images of `source`."""

    def __init__(self, folder: Path, source: Source, limit: int) -> None:
        self._source, self._pairs = source, sample_pairs(folder, limit, seed=0)
        for pair in self._pairs:
            if len(pair.images) != 1 or not (folder / pair.images[0]).is_file():
                raise ValueError(f"{folder} must hold exactly one image for {pair.image_id}")
        self._paths = [folder / pair.images[0] for pair in self._pairs]
        self.vocabulary = source.vocabulary
        self.longest = max(len(self.vocabulary.encode(pair.inchi)) for pair in self._pairs)
        labels = (pair.inchi.encode() for pair in self._pairs)
        self.digest = digest([digest_files(self._paths).encode(), *labels])

    def identity(self) -> dict[str, Any]:
        return {"drawings": self.digest, "like": self._source.identity()}

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        return iter(self._examples[:limit])

    @cached_property
    def _examples(self) -> list[PreparedImage]:
        size, examples = self._source.image_size, []
        for pair, path in zip(self._pairs, self._paths, strict=True):
            try:
                image = prepared(load_ink(path), size, self._source.preparation)
            except ValueError:  # every run then gets it wrong, as it would in a submission
                image = np.zeros(size, np.uint8)
            examples.append(PreparedImage(pair.image_id, image, pair.inchi))
        return examples
