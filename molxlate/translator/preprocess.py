"""Images and labels in the competition's layout to sharded TFRecords."""

import hashlib
import math
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm.auto import tqdm

from molxlate.batch.pool import ordered_map
from molxlate.batch.tables import Row
from molxlate.competition import image_path
from molxlate.images.loading import load_ink
from molxlate.images.picture import StrPath
from molxlate.translator import folder
from molxlate.translator.canvas import Size, checked_size, prepared, size_for, tidy_drawing
from molxlate.translator.listing import Listing, Skip, list_images
from molxlate.translator.manifest import SKIPPED, SPLITS, Manifest, Shard, digest_of, shard_path
from molxlate.translator.tokens import PREFIX, VOCABULARY

_MOST_SHARDS = 400  # Kaggle keeps 500 files
_SMALLEST_SHARD = 1024
_SIZE_SAMPLE = 2000  # images that the default size is chosen from
_CHECKED_IMAGES = 100  # of each split, read again to tell whether a run has the same images
_CHUNK = 64
_SHOWN = 10  # skipped rows that a summary names
_LABEL_START = re.compile(rf"{PREFIX}\d*[A-Z]")
# Run lengths of unfiltered rows make line drawings smallest, and soonest. The last pair is
# IMWRITE_PNG_FILTER and IMWRITE_PNG_FILTER_NONE, which OpenCV before 4.12 passes over.
_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
    *(19, 8),
)


@dataclass(frozen=True)
class Summary:
    """What a folder holds after `preprocess`. `faults` names the first few rows skipped."""

    records: Path
    finished: bool
    train: int
    validation: int
    test: int
    skipped: int
    remaining: int  # images that a later call has still to do
    written: int  # by this call; the other images were there already
    image_size: Size
    longest: int  # label, in tokens
    bytes: int
    faults: tuple[str, ...]

    def __str__(self) -> str:
        height, width = self.image_size
        skipped = f"; {self.skipped:,} skipped, listed in {SKIPPED}" * bool(self.skipped)
        lines = [
            *(f"skipped {fault}" for fault in self.faults),
            f"{self.records}: {self.train:,} training, {self.validation:,} validation and "
            f"{self.test:,} test images, {self.written:,} of them written now{skipped}",
            f"{height}x{width} pixels, labels of up to {self.longest} tokens, "
            f"{self.bytes / 1e6:,.1f} MB",
        ]
        if not self.finished:
            lines.append(f"out of time with {self.remaining:,} images left: run it again to go on")
        return "\n".join(lines)


class _Part(NamedTuple):
    """The rows that make one shard."""

    split: str
    number: int
    rows: list[Row]


class _Encoded(NamedTuple):
    png: bytes
    tokens: list[int]
    fault: str = ""


def preprocess(
    data: StrPath,
    records: StrPath,
    *,
    validation: float = 0.01,
    size: Size | None = None,
    overwrite: bool = False,
    resume_from: StrPath | None = None,
    minutes: float = math.inf,
    workers: int | None = None,
    progress: bool = False,
    limit: int | None = None,
) -> Summary:
    """Write the images and labels of `data` to `records`. Bad ones are listed and skipped.

    After `minutes` it stops at the end of a shard. Calling it again goes on from there, or from
    `resume_from`, an earlier output that is only read.
    """
    deadline = time.monotonic() + 60 * minutes
    data, records = Path(data), Path(records)
    _check_options(validation, minutes, limit)
    size = None if size is None else checked_size(size)
    earlier = None if resume_from is None else Path(resume_from)
    runs = folder.earlier_runs(records, earlier, overwrite=overwrite)
    listing = list_images(data, validation, limit)
    if size is None and runs:
        size = next(iter(runs.values())).image_size
    sample = list(islice(chain(listing.rows["train"], listing.rows["validation"]), _SIZE_SAMPLE))
    _check_some_are_usable(data, sample)
    size = size or _chosen_size(data, sample, workers)
    from molxlate.translator import shards  # noqa: F401 (without TensorFlow, stop before clearing)

    shard_size = max(_SMALLEST_SHARD, sum(map(len, listing.rows.values())) // _MOST_SHARDS + 1)
    settings = {
        "validation": validation,
        "limit": limit,
        "tables": listing.digest,
        "images": _digest_of_some_images(data, listing),
        "shard size": shard_size,
    }
    blank = Manifest(settings, size, VOCABULARY.tokens)
    manifest = folder.claim(records, blank, runs, listing.skips)
    parts = [
        _Part(split, start // shard_size, rows[start : start + shard_size])
        for split, rows in listing.rows.items()
        for start in range(0, len(rows), shard_size)
    ]
    kept = len(manifest.shards)
    jobs = ((part.split, row) for part in parts[kept:] for row in part.rows)
    encode = partial(_encoded, data=data, size=size)
    total, done = (sum(len(part.rows) for part in some) for some in (parts, parts[:kept]))
    with (
        closing(ordered_map(encode, jobs, chunk_size=_CHUNK, workers=workers)) as results,
        tqdm(results, total=total, initial=done, unit="image", disable=not progress) as bar,
    ):
        counted = iter(bar)
        for part in parts[kept:]:
            manifest.shards.append(_write(records, part, islice(counted, len(part.rows))))
            manifest.finished = len(manifest.shards) == len(parts)
            manifest.write(records)
            done += len(part.rows)
            if time.monotonic() > deadline:
                break
        bar.update(done - bar.n)
    if kept == len(parts) and not manifest.finished:  # every shard came from `resume_from`
        manifest.finished = True
        manifest.write(records)

    faults = islice(folder.read_skips(records), _SHOWN)
    train, held_out, test = map(manifest.count, SPLITS)
    return Summary(
        records=records,
        finished=manifest.finished,
        train=train,
        validation=held_out,
        test=test,
        skipped=len(listing.skips) + sum(shard.skipped for shard in manifest.shards),
        remaining=total - done,
        written=sum(shard.count for shard in manifest.shards[kept:]),
        image_size=size,
        longest=manifest.longest,
        bytes=sum(shard.bytes for shard in manifest.shards),
        faults=tuple(f"{skip.split} image {skip.image_id}: {skip.cause}" for skip in faults),
    )


def _check_options(validation: float, minutes: float, limit: int | None) -> None:
    if not 0 <= validation < 1:
        raise ValueError(f"validation must be a fraction from 0 to below 1, not {validation}")
    if not minutes >= 0:
        raise ValueError(f"minutes must be 0 or more, not {minutes}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")


def _check_some_are_usable(data: Path, sample: list[Row]) -> None:
    """A wrong folder or a column of SMILES should not cost hours, or an earlier output."""
    encode = partial(_encoded, data=data, size=(64, 64))
    if all(encode(("train", row)).fault for row in sample):
        raise ValueError(
            f"none of the {len(sample):,} labelled images tried can be used, such as "
            f"{_path(data, 'train', sample[0])} ({encode(('train', sample[0])).fault}): "
            "give the competition's folder, or one that `molxlate synth` wrote"
        )


def _chosen_size(data: Path, sample: list[Row], workers: int | None) -> Size:
    paths = (_path(data, "train", row) for row in sample)
    shapes = ordered_map(_tidy_shape, paths, chunk_size=_CHUNK, workers=workers)
    return size_for([shape for shape in shapes if shape])


def _tidy_shape(path: Path) -> tuple[int, ...] | None:
    try:
        return tidy_drawing(load_ink(path)).shape
    except ValueError:  # it is listed when its shard is written
        return None


def _digest_of_some_images(data: Path, listing: Listing) -> str:
    paths = (
        _path(data, split, row)
        for split, rows in listing.rows.items()
        for row in rows[:_CHECKED_IMAGES]
    )
    return digest_of([_digest_of_file(path) for path in paths])


def _digest_of_file(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except (OSError, ValueError):  # it is listed when its shard is written
        return ""


def _path(data: Path, split: str, row: Row) -> Path:
    return image_path(data, "test" if split == "test" else "train", row.image_id)


def _encoded(job: tuple[str, Row], data: Path, size: Size) -> _Encoded:
    split, row = job
    try:
        tokens = [] if split == "test" else _label_tokens(row.inchi)
        pixels = prepared(load_ink(_path(data, split, row)), size)
    except ValueError as error:
        return _Encoded(b"", [], str(error))
    return _Encoded(cv2.imencode(".png", pixels, _PNG)[1].tobytes(), tokens)


def _label_tokens(label: str) -> list[int]:
    if not _LABEL_START.match(label):
        raise ValueError(f"the label does not start with {PREFIX} and a formula")
    return VOCABULARY.encode(label)


def _write(records: Path, part: _Part, results: Iterable[_Encoded]) -> Shard:
    """A shard counts only once the manifest lists it, so it can be written in place."""
    from molxlate.translator.shards import write_shard  # the workers import this module

    digest, lengths, skips = hashlib.sha256(), list[int](), list[Skip]()

    def examples() -> Iterator[tuple[str, str, bytes, list[int]]]:
        for row, (png, tokens, fault) in zip(part.rows, results, strict=True):
            if fault:
                skips.append(Skip(part.split, row.image_id, row.line, fault))
                continue
            digest.update(f"{row.image_id}\t{row.inchi}\n".encode() + png)
            lengths.append(len(tokens))
            yield row.image_id, row.inchi, png, tokens

    path = shard_path(records, part.split, part.number)
    write_shard(path, examples())
    return Shard(
        split=part.split,
        number=part.number,
        count=len(lengths),
        bytes=path.stat().st_size,
        digest=digest.hexdigest()[:16],
        lengths=np.bincount(np.array(lengths, int)).tolist(),
        skipped=len(skips),
        skipped_bytes=folder.add_skips(records, skips),
    )
