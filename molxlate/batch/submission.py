"""The competition's test images to a submission file."""

import csv
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from molxlate.batch.outputs import whole_file
from molxlate.batch.progress import with_progress
from molxlate.batch.reading import read_many
from molxlate.batch.tables import read_rows
from molxlate.competition import image_path
from molxlate.images.picture import StrPath

# An ordinary drug-sized amide. The score is an edit distance, so it costs less than water would.
FALLBACK_INCHI = (
    "InChI=1S/C18H21N3O/c1-15-5-7-16(8-6-15)18(22)21-12-10-20(11-13-21)14-17-4-2-3-9-19-17"
    "/h2-9H,10-14H2,1H3"
)

_TOLERATED_SHARE = 0.01  # more than this points to a wrong folder or an unfinished download


@dataclass
class SubmissionSummary:
    """How many rows were written, and how many of them hold the fallback InChI."""

    rows: int = 0
    unreadable: int = 0  # the image is missing, damaged or blank, or the model broke on it
    no_candidate: int = 0  # the model found no valid molecule in it

    def __str__(self) -> str:
        return (
            f"{self.rows:,} rows; the fallback InChI stands for {self.unreadable:,} missing or "
            f"unreadable images and {self.no_candidate:,} with no valid molecule"
        )


def submit(
    data: StrPath,
    output: StrPath,
    *,
    model: StrPath | None = None,
    workers: int | None = None,
    allow_missing: bool = False,
    progress: bool = False,
) -> SubmissionSummary:
    """Write an InChI for each id of `data/sample_submission.csv`, from the images in `data/test`.

    If more than 1% of the images are missing or unreadable, this stops with a `ValueError` and
    writes nothing, unless `allow_missing` is set.
    """
    data, output = Path(data), Path(output)
    if output.suffix.lower() != ".csv":
        raise ValueError(f"{output}: a submission's name must end in .csv")
    sample = data / "sample_submission.csv"
    ids = _read_ids(sample)
    images = (image_path(data, "test", image_id) for image_id in ids)

    summary = SubmissionSummary(rows=len(ids))
    with (
        whole_file(output, inputs=[sample, *data.glob("*labels*.csv")]) as file,
        closing(read_many(images, model=model, workers=workers, competition=True)) as readings,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["image_id", "InChI"])
        shown = with_progress(readings, len(ids)) if progress else readings
        for image_id, reading in zip(ids, shown, strict=True):
            writer.writerow([image_id, reading.inchi or FALLBACK_INCHI])
            summary.unreadable += reading.unreadable
            summary.no_candidate += not (reading.inchi or reading.unreadable)
            if summary.unreadable > _TOLERATED_SHARE * len(ids) and not allow_missing:
                raise ValueError(
                    f"more than {_TOLERATED_SHARE:.0%} of the {len(ids):,} images are missing or "
                    f"unreadable, such as {reading.path} ({reading.error}). "
                    "Pass --allow-missing to give them a fallback InChI"
                )
    return summary


def _read_ids(sample: Path) -> list[str]:
    ids: dict[str, None] = {}  # a set that keeps its order
    for row in read_rows(sample):
        if row.image_id in ids:
            raise ValueError(f"{sample}, line {row.line}: the id {row.image_id} appears twice")
        ids[row.image_id] = None
    if not ids:
        raise ValueError(f"{sample} lists no images")
    return list(ids)
