"""What a folder of records holds: its settings and shards, in one file, replaced atomically."""

import json
import re
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

from molxlate.io.digests import digest_json
from molxlate.io.outputs import whole_file
from molxlate.io.versions import StoredFormat
from molxlate.translator.canvas import Size, checked_size
from molxlate.translator.preparation import LATEST, Preparation, stored_preparation

FORMAT = StoredFormat("molxlate records format", 1)
MANIFEST = "records.json"
SKIPPED = "skipped.csv"
MODEL_LABELLED = "model-labelled"  # a setting that only records of pseudo-labels have
SPLITS = ("train", "validation", "test")
SHARD_NAME = re.compile(rf"({'|'.join(SPLITS)})-\d{{5}}\.tfrecord")


@dataclass(frozen=True)
class Shard:
    split: str
    number: int  # within its split
    count: int
    bytes: int
    digest: str  # of its ids, labels and images
    lengths: list[int]  # lengths[n] labels have n tokens, END included
    skipped: int
    skipped_bytes: int  # the length of skipped.csv once this shard's rows were in it

    def is_complete_in(self, folder: Path) -> bool:
        path = shard_path(folder, self.split, self.number)
        return path.is_file() and path.stat().st_size == self.bytes


@dataclass
class RecordsManifest:
    """`settings` is all else that decides the contents; a run goes on only under the same."""

    settings: dict[str, Any]
    image_size: Size
    vocabulary: tuple[str, ...]
    preparation: Preparation = LATEST
    shards: list[Shard] = field(default_factory=list)
    finished: bool = False

    def count(self, split: str) -> int:
        return sum(shard.count for shard in self.shards_of(split))

    def shards_of(self, split: str) -> list[Shard]:
        return [shard for shard in self.shards if shard.split == checked_split(split)]

    @property
    def lengths(self) -> list[int]:
        """How many training labels have each number of tokens."""
        histograms = (shard.lengths for shard in self.shards_of("train"))
        return [sum(counts) for counts in zip_longest(*histograms, fillvalue=0)]

    @property
    def longest(self) -> int:
        return max([1, *(len(shard.lengths) for shard in self.shards)]) - 1

    @property
    def fingerprint(self) -> str:
        return digest_json(
            [self.vocabulary, [(shard.split, shard.digest) for shard in self.shards]]
        )

    def write(self, folder: Path) -> None:
        totals = {
            "counts": {split: self.count(split) for split in SPLITS},
            "longest": self.longest,
            "lengths": self.lengths,
            "fingerprint": self.fingerprint,
        }
        shards = [vars(shard) for shard in self.shards]  # `asdict` would copy every histogram
        version, clockwise = self.preparation.version, self.preparation.clockwise
        plain = {"preparation": version, "clockwise": clockwise, "shards": shards}
        stored = totals | vars(self) | plain
        with whole_file(folder / MANIFEST) as file:
            file.write(json.dumps(FORMAT.stamp(stored)))  # indenting the histograms would be slow

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise ValueError(
                f"{folder} holds no {MANIFEST}: give a folder that `molxlate preprocess` wrote"
            )
        with FORMAT.read(path) as stored:
            preparation = stored_preparation(stored.get("preparation"))
            return cls(
                dict(stored["settings"]),
                checked_size(stored["image_size"]),
                tuple(stored["vocabulary"]),
                replace(preparation, clockwise=float(stored.get("clockwise", 0))),
                [Shard(**shard) for shard in stored["shards"]],
                bool(stored["finished"]),
            )


def shard_path(folder: Path, split: str, number: int) -> Path:
    return folder / f"{checked_split(split)}-{number:05d}.tfrecord"


def checked_split(split: str) -> str:
    if split not in SPLITS:
        raise ValueError(f"a split is one of {', '.join(SPLITS)}, not {split}")
    return split
