"""Files and folders of drawings to a file of molecules."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from molxlate.batch.finding import find_images
from molxlate.batch.formats import write_tsv, writer_for
from molxlate.batch.outputs import whole_file
from molxlate.batch.progress import with_progress
from molxlate.batch.reading import Groups, read_many
from molxlate.images.picture import StrPath
from molxlate.models import ModelChoice
from molxlate.result import Reading


@dataclass
class PredictionSummary:
    """How many rows were written, and how many of them need a look."""

    rows: int = 0
    failed: int = 0  # rows with an error, and so with no InChI
    doubtful: int = 0  # rows with an InChI and a warning

    def __str__(self) -> str:
        return (
            f"{self.rows - self.failed:,} of {self.rows:,} read, "
            f"{self.doubtful:,} with a warning; {self.failed:,} failed"
        )


def predict(
    paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    workers: int | None = None,
    progress: bool = False,
) -> PredictionSummary:
    """Read image files, and the images anywhere under folders, and write a row for each frame.

    The extension of `output` picks the format: .csv, .tsv, .sdf or .jsonl. Without an output,
    the rows are printed.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    write = write_tsv if output is None else writer_for(Path(output))
    files = find_images(paths)
    if not files:
        raise ValueError(f"no images found in {', '.join(map(str, paths)) or 'an empty list'}")

    summary = PredictionSummary()
    inputs = [*files, groups] if isinstance(groups, str | os.PathLike) else files
    destination = whole_file(Path(output), inputs=inputs) if output else nullcontext(sys.stdout)
    readings = read_many(files, model=model, groups=groups, workers=workers, every_frame=True)
    with destination as file, closing(readings):
        counted = _count(readings, summary)
        write(with_progress(counted, len(files)) if progress else counted, file)
    return summary


def _count(readings: Iterable[Reading], summary: PredictionSummary) -> Iterator[Reading]:
    for reading in readings:
        summary.rows += 1
        summary.failed += bool(reading.error)
        summary.doubtful += bool(reading.warning and not reading.error)
        yield reading
