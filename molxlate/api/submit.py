"""The competition's test images to a submission file."""

import csv
import math
import re
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT, Resources, map_readings
from molxlate.api.models import ModelChoice
from molxlate.core.competition import FALLBACK_INCHI, SAMPLE, image_path
from molxlate.core.paths import StrPath, one_or_many
from molxlate.core.streams import reserve_descriptors
from molxlate.io.digests import NO_CHECKSUM, UNCHECKED, checksum_of, digest_files
from molxlate.io.journal import Journal
from molxlate.io.locks import claimed
from molxlate.io.missing import MissingImages
from molxlate.io.outputs import whole_file
from molxlate.io.tables import read_rows
from molxlate.parallel.progress import with_progress
from molxlate.results.model import BatchModel
from molxlate.results.options import COMPETITION
from molxlate.results.reading import Reading

_HEADER = ["image_id", "InChI"]
_IF_MISSING = "Pass --allow-missing to give them a fallback InChI"
INCHI_FORM = re.compile(r"InChI=1S?/[!-~]+")

_Answer: TypeAlias = tuple[str | None, str]  # an InChI, "" for none, or None and the cause


@dataclass
class SubmissionSummary:
    """How far a submission has come, and how many of its rows hold the fallback InChI."""

    rows: int = 0  # that the sample asks for
    unreadable: int = 0  # the image is missing, damaged or blank, or the model broke on it
    no_candidate: int = 0  # the model found no valid molecule in it
    finished: bool = True  # if not, no submission was written
    # The way to a result is no part of it, so these do not count when summaries are compared.
    done: int = field(default=0, compare=False)  # rows, by this call and earlier ones
    read: int = field(default=0, compare=False)  # images, by this call
    seconds: float = field(default=0.0, compare=False)  # that this call took

    def __str__(self) -> str:
        if not self.finished:
            return (
                f"time is up at {self.done:,} of {self.rows:,} rows, so no submission was "
                "written; run this again to go on"
            )
        return (
            f"{self.rows:,} rows; the fallback InChI stands for {self.unreadable:,} missing or "
            f"unreadable images and {self.no_candidate:,} with no valid molecule"
        )


def submit(
    data: StrPath,
    output: StrPath,
    *,
    model: ModelChoice = None,
    workers: int | None = None,
    allow_missing: bool = False,
    progress: bool = False,
    records: StrPath | None = None,
    minutes: float = math.inf,
    resume_from: StrPath | Iterable[StrPath] | None = None,
    timeout: float = TIMEOUT,
    cluster: str | None = None,
    accelerator: bool | None = False,
) -> SubmissionSummary:
    """Write an InChI for each id of `data/sample_submission.csv`, from the images in `data/test`.

    Rows are kept in a journal beside `output`, so the same call goes on after an interruption or
    after `minutes` have run out. `resume_from` adds the rows from the folder of an earlier output,
    or from several, if they are for the same model and sample. `output` appears only when whole.
    A translator can take the images from `records`, where `preprocess` has prepared them.
    The last three options are as in `read_many`.

    If more than 1% of the images are missing or unreadable, this stops with a `ValueError` and
    writes no submission, unless `allow_missing` is set.
    """
    started = time.monotonic()
    reserve_descriptors()
    data, output = Path(data), Path(output)
    if output.suffix.lower() != ".csv":
        raise ValueError(f"{output}: a submission's name must end in .csv")
    if not minutes >= 0:
        raise ValueError(f"minutes must be 0 or more, not {minutes}")
    if records and cluster:
        raise ValueError("records are read on this machine's devices: leave out the cluster")
    earlier = [] if resume_from is None else one_or_many(resume_from)
    sample = data / SAMPLE
    ids = _read_ids(sample)
    job = {**models.identity(model), "sample": digest_files([sample])}
    job["source of images"], has_every_image = _source(records, len(ids))

    def image_at(position: int) -> Path:
        return image_path(data, "test", ids[position])

    def read(pending: Sequence[int]) -> Generator[tuple[int, _Answer], None, None]:
        if not records:
            resources = Resources(workers, timeout, cluster, accelerator)
            images = map(image_at, pending)
            chosen = models.resolved(model)
            if isinstance(chosen, BatchModel):  # the reader's main process needs no OpenCV
                from molxlate.translator.drafts import fitted_to
                from molxlate.translator.orientation import sample_of

                chosen = fitted_to(chosen, map(image_at, sample_of(range(len(ids)))))
            yield from map_readings(images, _answer, chosen, COMPETITION, resources)
            return
        from molxlate.translator.from_records import read_prepared  # it needs Keras

        readings = read_prepared(data, Path(records), ids, pending, models.resolved(model))
        for position, reading in zip(pending, readings, strict=True):
            checksum = (
                UNCHECKED if has_every_image else checksum_of(image_at(position)) or UNCHECKED
            )
            yield NO_CHECKSUM if reading.unreadable else checksum, _answer([reading])

    summary = SubmissionSummary(rows=len(ids))
    missing = MissingImages(len(ids), allow_missing, _IF_MISSING)
    with claimed(output, inputs=[sample, *data.glob("*labels*.csv")]):
        with Journal(output, job, range(len(ids))) as journal:
            journal.warn_of_other_jobs()
            for folder in earlier:
                journal.resume_from(Path(folder))
            journal.invalidate_changed(image_at, workers, keep_missing=True)
            pending = journal.pending()
            answers = read(pending)
            answers = with_progress(answers, len(ids), len(pending)) if progress else answers
            with closing(answers):
                for position, (checksum, (inchi, cause)) in zip(pending, answers, strict=True):
                    is_progress = journal.add(position, checksum, inchi)
                    summary.read += 1
                    if inchi is None:
                        missing.add(image_at(position), cause)
                    # Only after progress, or retrying bad images could use up every call's time.
                    if is_progress and time.monotonic() - started >= 60 * minutes:
                        break
        summary.done, summary.finished = journal.tried, summary.read == len(pending)
        if summary.finished:
            summary.no_candidate = write_submission(output, ids, journal.rows())
            journal.mark_finished()
        else:
            summary.no_candidate = sum(inchi == "" for inchi in journal.rows())
    summary.unreadable, summary.seconds = missing.count, time.monotonic() - started
    return summary


def check_submission(submission: StrPath, sample: StrPath) -> int:
    """Count a submission's rows, or raise `ValueError` unless it is one for this sample.

    It must have the plain header, the sample's ids in order, and the form of an InChI in each row.
    """
    ids = _read_ids(Path(sample))
    # Not by `read_rows`, which forgives what the competition's scorer may not.
    with open(submission, encoding="utf-8", errors="replace", newline="") as file:
        reader = csv.reader(file, strict=True)
        try:
            if next(reader, None) != _HEADER:
                raise ValueError(f"{submission}: the first line must be {','.join(_HEADER)}")
            for image_id, cells in zip_longest(ids, reader):
                if fault := _fault_in(cells, image_id):
                    raise csv.Error(fault)
        except csv.Error as error:
            raise ValueError(f"{submission}, line {reader.line_num}: {error}") from error
    return len(ids)


def _source(records: StrPath | None, images: int) -> tuple[str, bool]:
    """What stands for the records, if any, and whether they leave no image to be opened."""
    if not records:
        return "files", False
    from molxlate.translator.data.manifest import RecordsManifest

    manifest = RecordsManifest.read(Path(records))
    return manifest.fingerprint, manifest.count("test") == images


def _answer(readings: list[Reading]) -> _Answer:
    [reading] = readings
    return (None, reading.error) if reading.unreadable else (reading.inchi or "", "")


def write_submission(output: Path, ids: list[str], inchis: Iterable[str | None]) -> int:
    """Write the submission, and count the images in which no molecule was found."""
    no_candidate = 0
    with whole_file(output) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_HEADER)
        for image_id, inchi in zip(ids, inchis, strict=True):
            writer.writerow([image_id, inchi or FALLBACK_INCHI])
            no_candidate += inchi == ""
    return no_candidate


def _fault_in(cells: list[str] | None, image_id: str | None) -> str:
    if cells is None:
        return f"the file ends before the id {image_id}"
    if image_id is None:
        return "more rows than the sample has"
    if len(cells) != len(_HEADER):
        return f"{len(cells)} cells instead of 2; an InChI with commas needs quotes"
    if cells[0] != image_id:
        return f"the id is {cells[0]}, where the sample has {image_id}"
    return "" if INCHI_FORM.fullmatch(cells[1]) else f"{cells[1]!r} is not an InChI"


def _read_ids(sample: Path) -> list[str]:
    ids: dict[str, None] = {}  # a set that keeps its order
    for row in read_rows(sample):
        if row.image_id in ids:
            raise ValueError(f"{sample}, line {row.line}: the id {row.image_id} appears twice")
        ids[row.image_id] = None
    if not ids:
        raise ValueError(f"{sample} lists no images")
    return list(ids)
