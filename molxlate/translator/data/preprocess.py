"""Images and labels in the competition's layout to sharded TFRecords."""

import hashlib
import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from molxlate.core.paths import StrPath
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest, digest_json
from molxlate.io.locks import claimed_folder
from molxlate.io.missing import TOLERATED_SHARE, MissingImages
from molxlate.io.tables import InchiRow
from molxlate.parallel.pool import ordered_map
from molxlate.parallel.progress import progress_bar
from molxlate.translator.canvas import Size, checked_size, prepared, size_for, tidy_drawing
from molxlate.translator.data import resume
from molxlate.translator.data.manifest import (
    MODEL_LABELLED,
    SKIPPED,
    SPLITS,
    RecordsManifest,
    Shard,
    shard_path,
)
from molxlate.translator.data.splits import ImageFolders, Listing, Skip, list_images
from molxlate.translator.orientation import fitted, sample_of
from molxlate.translator.preparation import LATEST, Preparation
from molxlate.translator.tokens import PREFIX, VOCABULARY

_MOST_SHARDS = 400  # Kaggle keeps 500 files
_SMALLEST_SHARD = 1024
_SIZE_SAMPLE = 2000  # images that the default size is chosen from
_CHECKED_IMAGES = 100  # of each split, read again to tell whether a run has the same images
_CLEARLY_TOO_MANY = 5 * TOLERATED_SHARE  # of a sample: no bad luck in drawing it explains this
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
class PreprocessSummary:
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
    rows: list[InchiRow]


class _Encoded(NamedTuple):
    png: bytes
    tokens: list[int]
    fault: str = ""
    is_lost: bool = False  # the fault is the image's, and not the label's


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
    allow_missing: bool = False,
    pseudo_labels: Path | None = None,
) -> PreprocessSummary:
    """Write the images and labels of `data` to `records`. Bad ones are listed and skipped.

    After `minutes` it stops at the end of a shard. Calling it again goes on from there, or from
    `resume_from`, an earlier output that is only read. Every call tries again the images that
    were missing or unreadable. If over 1% are, it raises `ValueError`, unless `allow_missing`.
    With a table of `pseudo_labels`, it writes only the test images in it, as labelled ones.
    """
    deadline = time.monotonic() + 60 * minutes
    records = Path(records)
    images = ImageFolders(Path(data), "test" if pseudo_labels else "train")
    _check_options(validation, minutes, limit)
    size = None if size is None else checked_size(size)
    earlier = None if resume_from is None else Path(resume_from)
    with claimed_folder(records):
        runs = resume.earlier_runs(records, earlier, overwrite=overwrite)
        listing = list_images(Path(data), validation, limit, pseudo_labels)
        total = sum(map(len, listing.rows.values()))
        preparation = LATEST
        if begun := next(iter(runs.values()), None):
            size, preparation = size or begun.image_size, begun.preparation
        labelled = chain(listing.rows["train"], listing.rows["validation"])
        sample = list(islice(labelled, _SIZE_SAMPLE))
        _check_some_are_usable(images, sample)
        if not runs:
            _check_few_are_missing(images, sample, listing, MissingImages(total, allow_missing))
        size = size or _chosen_size(images, sample, workers)
        preparation = fitted(preparation, _sampled_paths(images, listing))

        shard_size = max(_SMALLEST_SHARD, total // _MOST_SHARDS + 1)
        settings = {
            "validation": validation,
            "limit": limit,
            "tables": listing.digest,
            "images": _digest_of_some_images(images, listing),
            "shard size": shard_size,
            **({MODEL_LABELLED: True} if pseudo_labels else {}),
        }
        blank = RecordsManifest(settings, size, VOCABULARY.tokens, preparation)
        has_same_images = partial(_has_same_images, images, blank)
        manifest = resume.claim(records, blank, runs, listing.skips, has_same_images)
        parts = [
            _Part(split, start // shard_size, rows[start : start + shard_size])
            for split, rows in listing.rows.items()
            for start in range(0, len(rows), shard_size)
        ]
        before, missing = sum(map(manifest.count, SPLITS)), MissingImages(total, allow_missing)
        remaining = _fill(images, records, manifest, parts, missing, deadline, workers, progress)
        faults = list(islice(resume.read_skips(records), _SHOWN))

    train, held_out, test = map(manifest.count, SPLITS)
    return PreprocessSummary(
        records=records,
        finished=manifest.finished,
        train=train,
        validation=held_out,
        test=test,
        skipped=len(listing.skips) + sum(shard.skipped for shard in manifest.shards),
        remaining=remaining,
        written=train + held_out + test - before,
        image_size=size,
        longest=manifest.longest,
        bytes=sum(shard.bytes for shard in manifest.shards),
        faults=tuple(f"{skip.split} image {skip.image_id}: {skip.cause}" for skip in faults),
    )


def _fill(
    images: ImageFolders,
    records: Path,
    manifest: RecordsManifest,
    parts: Sequence[_Part],
    missing: MissingImages,
    deadline: float,
    workers: int | None,
    progress: bool,
) -> int:
    """Try every row that is in no shard, until the deadline. Gives the number left untried."""
    wanted = [part.rows for part in parts]
    for place in range(len(manifest.shards)):
        ids = resume.skipped_ids(records, manifest.shards, place)
        wanted[place] = [row for row in wanted[place] if row.image_id in ids]
    jobs = ((part.split, row) for part, rows in zip(parts, wanted, strict=True) for row in rows)
    encode = partial(
        _encoded, images=images, size=manifest.image_size, preparation=manifest.preparation
    )
    total, left = missing.total, sum(map(len, wanted))
    with (
        closing(ordered_map(encode, jobs, chunk_size=_CHUNK, workers=workers)) as results,
        progress_bar(total, total - left, "image", shown=progress) as bar,
    ):
        for place, (part, rows) in enumerate(zip(parts, wanted, strict=True)):
            tried = {}
            for row, result in zip(rows, results, strict=False):
                if result.is_lost:
                    missing.add(images.path(part.split, row), result.fault)
                tried[row.image_id] = result
                bar.update()
            left -= len(rows)
            if place < len(manifest.shards) and all(result.fault for result in tried.values()):
                continue  # and past the deadline, or lost images could use up every call's time
            _write(records, manifest.shards, place, part, tried)
            manifest.finished = not left
            manifest.write(records)
            if time.monotonic() > deadline:
                break
    if not left and not manifest.finished:
        manifest.finished = True
        manifest.write(records)
    return left


def _check_options(validation: float, minutes: float, limit: int | None) -> None:
    if not 0 <= validation < 1:
        raise ValueError(f"validation must be a fraction from 0 to below 1, not {validation}")
    if not minutes >= 0:
        raise ValueError(f"minutes must be 0 or more, not {minutes}")
    if limit is not None and limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")


def _check_some_are_usable(images: ImageFolders, sample: list[InchiRow]) -> None:
    """A wrong folder or a column of SMILES should not cost hours, or an earlier output."""
    encode = partial(_encoded, images=images, size=(64, 64), preparation=LATEST)
    if all(encode(("train", row)).fault for row in sample):
        raise ValueError(
            f"none of the {len(sample):,} labelled images tried can be used, such as "
            f"{images.path('train', sample[0])} ({encode(('train', sample[0])).fault}): "
            "give the competition's folder, or one that `molxlate synth` wrote"
        )


def _check_few_are_missing(
    images: ImageFolders, sample: list[InchiRow], listing: Listing, missing: MissingImages
) -> None:
    """Stop before an earlier output is cleared, or the size is chosen from a few drawings."""
    paths = (images.path("train", row) for row in sample if _LABEL_START.match(row.inchi))
    if absent := [path for path in paths if not os.path.exists(path)]:
        share, labelled = len(absent) / len(sample), missing.total - len(listing.rows["test"])
        count = round(share * labelled) if share > _CLEARLY_TOO_MANY else len(absent)
        missing.add(absent[0], "no such file", count)


def _chosen_size(images: ImageFolders, sample: list[InchiRow], workers: int | None) -> Size:
    paths = (images.path("train", row) for row in sample)
    shapes = ordered_map(_tidy_shape, paths, chunk_size=_CHUNK, workers=workers)
    return size_for([shape for shape in shapes if shape])


def _tidy_shape(path: Path) -> tuple[int, ...] | None:
    try:
        return tidy_drawing(load_ink(path)).shape
    except ValueError:  # it is listed when its shard is written
        return None


def _sampled_paths(images: ImageFolders, listing: Listing) -> Iterator[Path]:
    for split in ("test", "train"):  # the competition turns only test images
        yield from (images.path(split, row) for row in sample_of(listing.rows[split]))


def _digest_of_some_images(images: ImageFolders, listing: Listing) -> str:
    paths = (
        images.path(split, row)
        for split, rows in listing.rows.items()
        for row in rows[:_CHECKED_IMAGES]
    )
    return digest_json([_digest_of_file(path) for path in paths])


def _has_same_images(
    images: ImageFolders, wanted: RecordsManifest, records: Path, shards: list[Shard]
) -> bool:
    """Whether the first images in the shards still come out as stored, if they can be read."""
    from molxlate.translator.data.shards import read_shard

    for split in SPLITS:
        paths = (shard_path(records, split, s.number) for s in shards if s.split == split)
        stored = chain.from_iterable(map(read_shard, paths))
        for image_id, inchi, png, _ in islice(stored, _CHECKED_IMAGES):
            now = _encoded(
                (split, InchiRow(0, image_id, inchi)), images, wanted.image_size, wanted.preparation
            )
            if not now.fault and not np.array_equal(_decoded(now.png), _decoded(png)):
                return False
    return True


def _decoded(png: bytes) -> Any:
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)


def _digest_of_file(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except (OSError, ValueError):  # it is listed when its shard is written
        return ""


def _encoded(
    job: tuple[str, InchiRow], images: ImageFolders, size: Size, preparation: Preparation
) -> _Encoded:
    split, row = job
    try:
        tokens = [] if split == "test" else _label_tokens(row.inchi)
    except ValueError as error:
        return _Encoded(b"", [], str(error))
    try:
        pixels = prepared(load_ink(images.path(split, row)), size, preparation)
    except ValueError as error:
        return _Encoded(b"", [], str(error), is_lost=True)
    return _Encoded(cv2.imencode(".png", pixels, _PNG)[1].tobytes(), tokens)


def _label_tokens(label: str) -> list[int]:
    if not _LABEL_START.match(label):
        raise ValueError(f"the label does not start with {PREFIX} and a formula")
    return VOCABULARY.encode(label)


def _write(
    records: Path, shards: list[Shard], place: int, part: _Part, tried: Mapping[str, _Encoded]
) -> None:
    """Write the shard at `place` from the rows just `tried`, and those that it already holds.

    The shard goes first: if a kill follows, its size tells the next call to start again from it.
    """
    # Imported late, since the workers import this module and need no TensorFlow.
    from molxlate.translator.data.shards import read_shard, write_shard

    path, is_new = shard_path(records, part.split, part.number), place == len(shards)
    stored = () if is_new else read_shard(path)
    results = {name: _Encoded(png, list(tokens)) for name, _, png, tokens in stored} | dict(tried)
    examples, skips = [], []
    for row in part.rows:
        if not (result := results.get(row.image_id)):
            raise ValueError(f"{records / SKIPPED} was changed: start afresh with --overwrite")
        if result.fault:
            skips.append(Skip(part.split, row.image_id, row.line, result.fault))
        else:
            examples.append((row.image_id, row.inchi, result.png, result.tokens))
    write_shard(path, examples)
    if not is_new:
        resume.replace_skips(records, shards, place, skips)
    shard = Shard(
        split=part.split,
        number=part.number,
        count=len(examples),
        bytes=path.stat().st_size,
        digest=digest(f"{name}\t{inchi}\n".encode() + png for name, inchi, png, _ in examples),
        lengths=np.bincount(np.array([len(tokens) for *_, tokens in examples], int)).tolist(),
        skipped=len(skips),
        skipped_bytes=resume.add_skips(records, skips) if is_new else shards[place].skipped_bytes,
    )
    shards[place : place + 1] = [shard]
