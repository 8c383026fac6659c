"""Files and folders of drawings to a file of molecules."""

import sys
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT, Resources, map_readings
from molxlate.api.models import ModelChoice
from molxlate.api.read import Groups, groups_of
from molxlate.core.paths import StrPath, one_or_many, paths_among
from molxlate.core.streams import printable, reserve_descriptors
from molxlate.images.search import IMAGES
from molxlate.io.digests import digest_json
from molxlate.io.folders import find_files
from molxlate.io.journal import Journal
from molxlate.io.locks import claimed
from molxlate.io.outputs import whole_file
from molxlate.parallel.progress import with_progress
from molxlate.results.options import MIN_CONFIDENCE, Options
from molxlate.results.writers import TSV, FormattedRows, OutputFormat, format_of


@dataclass
class PredictionSummary:
    """How many rows were written, and how many of them need a look."""

    rows: int = 0
    failed: int = 0  # rows with an error, and so with no InChI
    doubtful: int = 0  # rows with an InChI and a warning
    resumed: int = field(default=0, compare=False)  # files that an earlier call had read
    withheld: int = 0  # those of the failed rows that hold a guess below the minimum confidence
    # What the folders held besides images. An earlier call's output may be among it.
    passed_over: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return (
            f"{self.rows - self.failed:,} of {self.rows:,} read, "
            f"{self.doubtful:,} with a warning; {self.failed:,} failed"
            + f", {self.withheld:,} of them for low confidence" * bool(self.withheld)
            + f". An earlier run had done {self.resumed:,} of the files" * bool(self.resumed)
            + _passed_over(self.passed_over)
        )


def predict(
    paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    min_confidence: float = MIN_CONFIDENCE,
    workers: int | None = None,
    progress: bool = False,
    timeout: float = TIMEOUT,
    cluster: str | None = None,
    accelerator: bool | None = False,
) -> PredictionSummary:
    """Read image files, and the images anywhere under folders, and write a row for each frame.

    The extension of `output` picks the format: .csv, .tsv, .sdf or .jsonl. Rows are kept in a
    journal beside it until it is whole, so the same call goes on after an interruption. Without an
    output, the rows are printed. A guess below `min_confidence` gets an error in place of its
    InChI. The last three options are as in `read_many`.
    """
    reserve_descriptors()
    options = Options(groups_of(groups), min_confidence=min_confidence, every_frame=True)
    resources = Resources(workers, timeout, cluster, accelerator)
    if output is None and sys.stdout is None:
        raise ValueError("standard output is closed, so the rows cannot be printed: give an output")
    paths = one_or_many(paths)
    output_format = TSV if output is None else format_of(Path(output))
    files, others = find_files(paths, IMAGES)
    if not files:
        where = ", ".join(map(str, paths)) or "an empty list"
        raise ValueError(f"no images found in {where}{_passed_over(len(others))}")

    def read(pending: Sequence[int]) -> Generator[tuple[int, FormattedRows], None, None]:
        results = map_readings(
            (files[at] for at in pending), output_format.rows, model, options, resources
        )
        return with_progress(results, len(files), len(pending)) if progress else results

    if output is None:
        with closing(read(range(len(files)))) as results:
            summary = _write((rows for _, rows in results), output_format, _print)
        summary.passed_over = len(others)
        return summary

    output = Path(output)
    job = models.identity(model) | {"table of groups": digest_json(list(options.groups.items()))}
    # Part of the model, as its beams are. The wording is stored in journals.
    job["model"] += f" with a minimum confidence of {float(min_confidence)}"
    with claimed(output, inputs=[*files, *paths_among(groups)]):
        with Journal(output, job, files) as journal:
            journal.warn_of_other_jobs()
            journal.invalidate_changed(files.__getitem__, workers)
            pending = journal.pending()
            with closing(read(pending)) as results:
                for position, (checksum, rows) in zip(pending, results, strict=True):
                    journal.add(position, checksum, rows)
        with whole_file(output) as file:
            summary = _write(journal.rows(), output_format, file.write)
        journal.remove()
    summary.resumed, summary.passed_over = len(files) - len(pending), len(others)
    return summary


def _passed_over(count: int) -> str:
    return f". Passed over, as hidden or not images: {count:,}" * bool(count)


def _print(text: str) -> None:
    sys.stdout.write(printable(text))


def _write(
    files: Iterable[FormattedRows], output_format: OutputFormat, write: Callable[[str], object]
) -> PredictionSummary:
    summary = PredictionSummary()
    for text, rows, failed, doubtful, withheld in files:
        # The header no sooner, so that a model that fails to load prints nothing.
        write(text if summary.rows else output_format.header + text)
        summary.rows += rows
        summary.failed += failed
        summary.doubtful += doubtful
        summary.withheld += withheld
    return summary
