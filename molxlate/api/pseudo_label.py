"""Confident readings of the competition's test images to records that can be trained on."""

import csv
import math
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT, Resources, map_readings
from molxlate.core.competition import SAMPLE, image_path
from molxlate.core.paths import StrPath
from molxlate.core.streams import reserve_descriptors
from molxlate.io.digests import digest_files
from molxlate.io.journal import Journal
from molxlate.io.locks import claimed_folder
from molxlate.io.missing import MissingImages
from molxlate.io.outputs import whole_file
from molxlate.parallel.progress import with_progress
from molxlate.results.options import COMPETITION
from molxlate.results.reading import Reading
from molxlate.translator.canvas import Size, checked_size
from molxlate.translator.data.manifest import MANIFEST, MODEL_LABELLED, RecordsManifest
from molxlate.translator.data.preprocess import PreprocessSummary, preprocess
from molxlate.translator.data.resume import earlier_runs
from molxlate.translator.data.splits import list_tests
from molxlate.translator.drafts import fitted_to
from molxlate.translator.orientation import sample_of

LABELS = ".readings/labels.csv"  # with its journal; `preprocess` passes over what is hidden

_Guess: TypeAlias = tuple[str, float]  # a valid InChI or "", and its confidence


@dataclass(frozen=True)
class PseudoLabelSummary:
    images: int
    read: int  # by this call and earlier ones
    confident: int = 0
    records: PreprocessSummary | None = None  # once every image is read

    @property
    def finished(self) -> bool:
        return bool(self.records and self.records.finished)

    def __str__(self) -> str:
        if not self.records:
            return f"time is up at {self.read:,} of {self.images:,} images: run it again to go on"
        return (
            f"{self.confident:,} of {self.images:,} test images are model-labelled\n{self.records}"
        )


def pseudo_label(
    data: StrPath,
    records: StrPath,
    *,
    model: models.ModelChoice = None,
    min_confidence: float = 0.9,
    size: Size | None = None,
    like: StrPath | None = None,
    minutes: float = math.inf,
    overwrite: bool = False,
    allow_missing: bool = False,
    workers: int | None = None,
    progress: bool = False,
    timeout: float = TIMEOUT,
    accelerator: bool | None = False,
) -> PseudoLabelSummary:
    """Read the test images of `data`, and write the confident ones to `records` for training.

    Their labels are the model's, so none is held out for validation. The canvas is `size`, or that
    of the records `like`. The same call goes on after `minutes` or an interruption. Every reading
    is kept, so another `min_confidence`, with `overwrite`, reads nothing again.
    """
    deadline = time.monotonic() + 60 * minutes
    reserve_descriptors()
    data, records = Path(data), Path(records)
    if not minutes >= 0:
        raise ValueError(f"minutes must be 0 or more, not {minutes}")
    if not 0 <= min_confidence <= 1:
        raise ValueError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")
    if size and like:
        raise ValueError("give a size, or records to take it from, but not both")
    size = RecordsManifest.read(Path(like)).image_size if like else size and checked_size(size)
    resources = Resources(workers, timeout, accelerator=accelerator)
    if not (ids := [row.image_id for row in list_tests(data)[0]]):
        raise ValueError(f"{data / SAMPLE} lists no images")
    model = models.resolved(model)
    job = {**models.identity(model), "sample": digest_files([data / SAMPLE])}

    def image_at(position: int) -> Path:
        return image_path(data, "test", ids[position])

    with claimed_folder(records):
        _check_folder(records, overwrite)
        missing = MissingImages(len(ids), allow_missing)
        with Journal(records / LABELS, job, range(len(ids))) as journal:
            journal.warn_of_other_jobs()
            journal.invalidate_changed(image_at, workers, keep_missing=True)
            pending = journal.pending()
            model = fitted_to(model, map(image_at, sample_of(range(len(ids)))))
            results = map_readings(map(image_at, pending), _guess, model, COMPETITION, resources)
            with closing(
                with_progress(results, len(ids), len(pending)) if progress else results
            ) as guesses:
                for position, (checksum, (guess, fault)) in zip(pending, guesses, strict=True):
                    is_progress = journal.add(position, checksum, guess)
                    if fault:
                        missing.add(image_at(position), fault)
                    # Only after progress, or retrying bad images could use up every call's time.
                    if is_progress and time.monotonic() >= deadline and position != pending[-1]:
                        return PseudoLabelSummary(len(ids), journal.tried)
        confident = _write_labels(records / LABELS, ids, journal.rows(), min_confidence)
        written = preprocess(
            data,
            records,
            pseudo_labels=records / LABELS,
            validation=0,
            size=size,
            overwrite=overwrite,
            minutes=max(0, deadline - time.monotonic()) / 60,
            workers=workers,
            progress=progress,
            allow_missing=allow_missing,
        )
    return PseudoLabelSummary(len(ids), len(ids), confident, written)


def _check_folder(records: Path, overwrite: bool) -> None:
    """Before hours of reading, and so that `overwrite` never clears true labels."""
    earlier_runs(records, None, overwrite=overwrite)
    if (records / MANIFEST).exists() and MODEL_LABELLED not in RecordsManifest.read(
        records
    ).settings:
        raise ValueError(f"{records} holds records with true labels: give another folder")


def _guess(readings: list[Reading]) -> tuple[_Guess, str]:
    """With the reason, if the image is unreadable. A translator's invalid text has no SMILES."""
    [reading] = readings
    guess = reading.inchi if reading.smiles else "", reading.confidence
    return guess, reading.error if reading.unreadable else ""


def _write_labels(path: Path, ids: Sequence[str], guesses: Iterable[_Guess], least: float) -> int:
    count = 0
    with whole_file(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["image_id", "InChI", "confidence"])
        for image_id, (inchi, confidence) in zip(ids, guesses, strict=True):
            if inchi and confidence >= least:
                writer.writerow([image_id, inchi, f"{confidence:.4f}"])
                count += 1
        if not count:
            raise ValueError(f"no reading has a confidence of {least}: lower --min-confidence")
    return count
