"""Files and folders of drawings to a file of molecules."""

from collections.abc import Generator, Iterable, Sequence
from functools import partial

from molxlate.api.jobs import TIMEOUT, Resources, map_readings
from molxlate.api.long_jobs import Summary, claimed_outputs, find_inputs, job_of, resumed_rows
from molxlate.api.models import ModelChoice
from molxlate.api.read import Groups, groups_of
from molxlate.core.paths import StrPath, one_or_many, paths_among
from molxlate.core.streams import reserve_descriptors
from molxlate.io.journal import Journal
from molxlate.parallel.progress import with_progress
from molxlate.results.options import MIN_CONFIDENCE, Options
from molxlate.results.reading import Reading
from molxlate.results.rows import READING_COLUMNS, reading_row
from molxlate.results.writers import FormattedRows, OutputFormat, output_to

_FORMATS = ".csv", ".tsv", ".sdf", ".jsonl"


class PredictionSummary(Summary):
    inputs, items = "images", "files"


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
    table = output_to(output, READING_COLUMNS, _FORMATS)
    files, others = find_inputs(one_or_many(paths), PredictionSummary.inputs)

    def read(pending: Sequence[int]) -> Generator[tuple[int, FormattedRows], None, None]:
        pictures, summarise = (files[at] for at in pending), partial(_formatted, table.format)
        results = map_readings(pictures, summarise, model, options, resources)
        return with_progress(results, len(files), len(pending)) if progress else results

    def invalidate(journal: Journal) -> None:
        journal.invalidate_changed(files.__getitem__, workers)

    job = partial(job_of, model, options)
    with (
        claimed_outputs([table], [*files, *paths_among(groups)]),
        resumed_rows(table.path, job, files, read, invalidate) as (rows, resumed),
        table.open() as append,
    ):
        summary = PredictionSummary(resumed=resumed, passed_over=len(others))
        for formatted in rows:
            summary.add(formatted, append)
    return summary


def _formatted(output_format: OutputFormat, readings: list[Reading]) -> FormattedRows:
    return output_format.formatted(list(map(reading_row, readings)))
