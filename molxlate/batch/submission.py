"""The competition's test images to a submission file."""

import csv
import math
import os
import re
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from molxlate import models
from molxlate.batch.journal import Journal
from molxlate.batch.outputs import whole_file
from molxlate.batch.progress import with_progress
from molxlate.batch.reading import read_many
from molxlate.batch.tables import read_rows
from molxlate.competition import SAMPLE, image_path
from molxlate.images.picture import StrPath
from molxlate.models import ModelChoice
from molxlate.result import Reading

# An ordinary drug-sized amide. The score is an edit distance, so it costs less than water would.
FALLBACK_INCHI = (
    "InChI=1S/C18H21N3O/c1-15-5-7-16(8-6-15)18(22)21-12-10-20(11-13-21)14-17-4-2-3-9-19-17"
    "/h2-9H,10-14H2,1H3"
)

_TOLERATED_SHARE = 0.01  # more than this points to a wrong folder or an unfinished download
_HEADER = ["image_id", "InChI"]
_INCHI = re.compile(r"InChI=1S?/[!-~]+")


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


class _TimeIsUpError(Exception):
    """Leaves `whole_file` without giving the draft its name."""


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
) -> SubmissionSummary:
    """Write an InChI for each id of `data/sample_submission.csv`, from the images in `data/test`.

    Rows are kept in a journal beside `output`, so the same call goes on after an interruption or
    after `minutes` have run out. `resume_from` adds the rows from the folder of an earlier output,
    or from several, if they are for the same model and sample. `output` appears only when whole.
    A translator can take the images from `records`, where `preprocess` has prepared them.

    If more than 1% of the images are missing or unreadable, this stops with a `ValueError` and
    writes no submission, unless `allow_missing` is set.
    """
    started = time.monotonic()
    data, output = Path(data), Path(output)
    if output.suffix.lower() != ".csv":
        raise ValueError(f"{output}: a submission's name must end in .csv")
    if not minutes >= 0:
        raise ValueError(f"minutes must be 0 or more, not {minutes}")
    earlier = [resume_from] if isinstance(resume_from, str | os.PathLike) else resume_from or []
    sample = data / SAMPLE
    ids = _read_ids(sample)
    job = {"model": models.fingerprint(model), "sample": models.digest_files([sample])}

    summary = SubmissionSummary(rows=len(ids), finished=False)
    with (
        suppress(_TimeIsUpError),
        whole_file(output, inputs=[sample, *data.glob("*labels*.csv")]) as file,
        Journal(output, job, len(ids)) as journal,
    ):
        for folder in earlier:
            journal.take_from(Path(folder))
        positions = journal.wanted()
        with closing(_readings(data, records, ids, positions, model, workers)) as readings:
            shown = with_progress(readings, len(positions)) if progress else readings
            for position, reading in zip(positions, shown, strict=True):
                news = journal.add(position, None if reading.unreadable else reading.inchi or "")
                summary.read += 1
                summary.unreadable += reading.unreadable
                if summary.unreadable > _TOLERATED_SHARE * len(ids) and not allow_missing:
                    raise _too_many_lost(len(ids), reading)
                # Only after news, or retrying lost images could use up every call's time.
                if news and time.monotonic() - started >= 60 * minutes:
                    break

        summary.done = journal.tried
        if summary.read < len(positions):
            summary.no_candidate = sum(inchi == "" for inchi in journal.rows())
            raise _TimeIsUpError
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_HEADER)
        for image_id, inchi in zip(ids, journal.rows(), strict=True):
            writer.writerow([image_id, inchi or FALLBACK_INCHI])
            summary.no_candidate += inchi == ""
        summary.finished = True
    if summary.finished:
        journal.retire()
    summary.seconds = time.monotonic() - started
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


def _readings(
    data: Path,
    records: StrPath | None,
    ids: list[str],
    wanted: Sequence[int],
    model: ModelChoice,
    workers: int | None,
) -> Generator[Reading, None, None]:
    """Of the `wanted` positions in `ids`, in order."""
    if records:
        from molxlate.translator.shortcut import read_prepared  # it needs Keras

        return read_prepared(data, Path(records), ids, wanted, model)
    images = (image_path(data, "test", ids[position]) for position in wanted)
    return read_many(images, model=model, workers=workers, competition=True)


def _too_many_lost(images: int, example: Reading) -> ValueError:
    return ValueError(
        f"more than {_TOLERATED_SHARE:.0%} of the {images:,} images are missing or "
        f"unreadable, such as {example.path} ({example.error}). "
        "Pass --allow-missing to give them a fallback InChI"
    )


def _fault_in(cells: list[str] | None, image_id: str | None) -> str:
    if cells is None:
        return f"the file ends before the id {image_id}"
    if image_id is None:
        return "more rows than the sample has"
    if len(cells) != len(_HEADER):
        return f"{len(cells)} cells instead of 2; an InChI with commas needs quotes"
    if cells[0] != image_id:
        return f"the id is {cells[0]}, where the sample has {image_id}"
    return "" if _INCHI.fullmatch(cells[1]) else f"{cells[1]!r} is not an InChI"


def _read_ids(sample: Path) -> list[str]:
    ids: dict[str, None] = {}  # a set that keeps its order
    for row in read_rows(sample):
        if row.image_id in ids:
            raise ValueError(f"{sample}, line {row.line}: the id {row.image_id} appears twice")
        ids[row.image_id] = None
    if not ids:
        raise ValueError(f"{sample} lists no images")
    return list(ids)
