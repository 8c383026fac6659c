"""A finished folder of records, as a source of examples and batches."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

from molxlate.core.paths import StrPath
from molxlate.nn.train.feed import Batch
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.manifest import RecordsManifest, shard_path
from molxlate.translator.tokens import Vocabulary


class Records:
    """What `preprocess` wrote. TensorFlow is imported only once examples or batches are read."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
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
        return self._manifest.count(split)

    def identity(self) -> dict[str, Any]:
        return {"records": self._manifest.fingerprint}

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        """Labelled examples are stored in a random order; test images, in their table's."""
        from molxlate.translator.data import input_pipeline

        return input_pipeline.examples(self._files(split), limit)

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
            count=self.count("train"),
            longest=self.longest,
            first_step=first_step,
            batch_size=batch_size,
            seed=seed,
            augment=augment,
        )

    def _files(self, split: str) -> list[str]:
        shards = self._manifest.shards_of(split)
        return [str(shard_path(self.folder, split, shard.number)) for shard in shards]
