"""A finished folder of records, as a source of examples and batches."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.core.paths import StrPath
from molxlate.nn.train.feed import Batch
from molxlate.translator.data.examples import Fold, PreparedImage
from molxlate.translator.data.manifest import RecordsManifest, Shard, shard_path
from molxlate.translator.tokens import Vocabulary


class Records:
    """What `preprocess` wrote. TensorFlow is imported only once examples or batches are read.

    With a `fold`, that fold is the validation split, and the other folds are the training split.
    """

    def __init__(self, folder: StrPath, fold: Fold | None = None) -> None:
        self.folder = Path(folder)
        self._folds = {"validation": fold, "train": fold._replace(is_rest=True)} if fold else {}
        self._manifest = manifest = RecordsManifest.read(self.folder)
        if not manifest.finished:
            raise ValueError(f"{folder} is unfinished: run `molxlate preprocess` again to go on")
        for shard in manifest.shards:
            if not shard.is_complete_in(self.folder):
                raise ValueError(
                    f"{shard_path(self.folder, shard.split, shard.number)} is missing or cut "
                    "short: copy it again, or run `molxlate preprocess` again"
                )
        self.image_size = manifest.image_size
        self.preparation = manifest.preparation
        self.vocabulary = Vocabulary(manifest.vocabulary)
        self.lengths: Sequence[int] = manifest.lengths
        self.longest = manifest.longest

    def count(self, split: str) -> int:
        if not (fold := self._folds.get(split)):
            return self._manifest.count(split)
        return sum(int(fold.has(np.arange(shard.count)).sum()) for shard in self._shards(split))

    def identity(self) -> dict[str, Any]:
        # In one value with the fingerprint, so that a run is not taken out of its fold either.
        fold = " fold {1} of {0}".format(*self._folds["train"]) if self._folds else ""
        return {"records": self._manifest.fingerprint + fold}

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        """Labelled examples are stored in a random order; test images, in their table's."""
        from molxlate.translator.data import input_pipeline

        return input_pipeline.examples(self._files(split), self._folds.get(split), limit)

    def held_out_labels(self) -> set[str]:
        """Beside a fold, the records' own validation split is kept for judging an ensemble."""
        from molxlate.translator.data import input_pipeline

        labels = input_pipeline.labels(self._files("validation"), self._folds.get("validation"))
        return labels | Records(self.folder).held_out_labels() if self._folds else labels

    def batches(
        self, first_step: int, *, batch_size: int, seed: int, augment: bool
    ) -> Generator[Batch, None, None]:
        """Training batches without end. Each epoch holds every example once, in a new order."""
        from molxlate.translator.data import input_pipeline

        if not self.count("train"):
            raise ValueError(
                f"{self.folder} holds no training images: preprocess with a smaller --validation"
            )
        return input_pipeline.batches(
            self._files("train"),
            self._folds.get("train"),
            count=self.count("train"),
            longest=self.longest,
            first_step=first_step,
            batch_size=batch_size,
            seed=seed,
            augment=augment,
        )

    def _shards(self, split: str) -> list[Shard]:
        return self._manifest.shards_of("train" if split in self._folds else split)

    def _files(self, split: str) -> list[str]:
        return [str(shard_path(self.folder, s.split, s.number)) for s in self._shards(split)]
