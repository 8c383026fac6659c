"""Every structure in a document, as a `Document` or as a file of molecules."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from molxlate.api import models
from molxlate.api.jobs import TIMEOUT, Resources, path_of
from molxlate.api.long_jobs import Summary, claimed_outputs, find_inputs, job_of, resumed_rows
from molxlate.api.page_jobs import ListedPage, listed_pages, map_pages
from molxlate.api.page_ranges import PageChoice, page_ranges
from molxlate.api.page_tasks import PageReader
from molxlate.api.read import Groups, groups_of
from molxlate.core.errors import ImageError
from molxlate.core.paths import StrPath, one_or_many, paths_among
from molxlate.core.streams import reserve_descriptors
from molxlate.images.picture import Picture
from molxlate.parallel.progress import with_progress
from molxlate.results.document import REACTION_COLUMNS, STRUCTURE_COLUMNS, Document, Page
from molxlate.results.options import MIN_CONFIDENCE, Options
from molxlate.results.rows import reaction_rows, structure_rows
from molxlate.results.writers import XLSX, FormattedRows, OutputFormat, output_to

_STRUCTURE_FORMATS = ".csv", ".tsv", ".sdf", ".jsonl", ".xlsx"
_REACTION_FORMATS = ".csv", ".tsv", ".rdf", ".jsonl"


@dataclass
class ExtractionSummary(Summary):
    pages: int = 0  # that were asked for, in the documents that opened
    reactions: int = 0  # rows in their own table

    inputs, items = "documents", "pages"

    def __str__(self) -> str:
        reactions = f". Reactions: {self.reactions:,}" * bool(self.reactions)
        return f"{self.pages:,} page{'s' * (self.pages != 1)}: {super().__str__()}{reactions}"


def extract(
    document: Picture,
    *,
    pages: PageChoice = None,
    model: StrPath | None = None,
    groups: Groups = None,
    min_confidence: float = MIN_CONFIDENCE,
    workers: int | None = None,
    progress: bool = False,
    timeout: float = TIMEOUT,
    cluster: str | None = None,
) -> Document:
    """Find and read the structures and reactions in a PDF or a picture: a path, bytes or pixels.

    `pages` is as in "3-7,12", or numbers from 1. `model` is a reader's run. A document that cannot
    be opened raises `ImageError`. A page that fails has an `error`, even if it crashes its worker
    or takes over `timeout` seconds. The other options are as in `predict`.
    """
    if isinstance(document, list | tuple) or os.path.isdir(path_of(document)):
        raise TypeError("extract takes one document: use `extract_files` for several, or a folder")
    reserve_descriptors()
    options = Options(groups_of(groups), min_confidence=min_confidence)
    resources = Resources(workers, timeout, cluster)
    reader = _page_reader(model, options, lambda page: page, with_crops=True, with_previews=True)
    with listed_pages([document], page_ranges(pages), resources) as listed:
        if error := listed[0].task.error:
            raise ImageError(error)
        with closing(_read(reader, listed, resources, progress, range(len(listed)))) as results:
            return Document(path_of(document), tuple(page for _, page in results))


def extract_files(
    paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    pages: PageChoice = None,
    reactions: StrPath | None = None,
    model: StrPath | None = None,
    groups: Groups = None,
    min_confidence: float = MIN_CONFIDENCE,
    workers: int | None = None,
    progress: bool = False,
    timeout: float = TIMEOUT,
    cluster: str | None = None,
) -> ExtractionSummary:
    """Write a row for each structure in some documents, and in those anywhere under folders.

    The extension of `output` picks the format: .csv, .tsv, .sdf, .jsonl or .xlsx. Without an
    output, the rows are printed. `reactions` names a .csv, .tsv, .rdf or .jsonl file for those. As
    with `predict`, the same call goes on after an interruption. Other options are as in `extract`.
    """
    reserve_descriptors()
    options = Options(groups_of(groups), min_confidence=min_confidence)
    resources, ranges = Resources(workers, timeout, cluster), page_ranges(pages)
    tables = [output_to(output, STRUCTURE_COLUMNS, _STRUCTURE_FORMATS)]
    if reactions is not None:
        tables.append(output_to(reactions, REACTION_COLUMNS, _REACTION_FORMATS))
        if output is not None and os.path.realpath(output) == os.path.realpath(reactions):
            raise ValueError(f"{reactions} is the output: choose another name for the reactions")
    formats = [table.format for table in tables]
    reader = _page_reader(model, options, partial(_formatted, formats), with_crops=XLSX in formats)
    files, others = find_inputs(one_or_many(paths), ExtractionSummary.inputs)
    summary = ExtractionSummary(passed_over=len(others))

    def job() -> dict[str, str]:
        suffix = Path(reactions or "").suffix.lower()
        return job_of(model, options) | {"choice of --reactions": suffix}

    with ExitStack() as stack:
        stack.enter_context(claimed_outputs(tables, [*files, *paths_among(groups)]))
        listed = stack.enter_context(listed_pages(files, ranges, resources))
        summary.pages = sum(page.task.number is not None for page in listed)
        rows, summary.resumed = stack.enter_context(
            resumed_rows(
                tables[0].path,
                job,
                [f"{page.task.number or 0} {page.task.path}" for page in listed],
                partial(_read, reader, listed, resources, progress),
                lambda journal: journal.keep_matching(page.task.checksum for page in listed),
            )
        )
        appends = [stack.enter_context(table.open()) for table in tables]
        for of_structures, *of_reactions in rows:
            summary.add(of_structures, appends[0])
            for text, count, *_ in of_reactions:
                appends[1](text)
                summary.reactions += count
    return summary


def _page_reader(
    model: StrPath | None, options: Options, summarise: Callable[[Page], Any], **pictures: bool
) -> PageReader:
    load_reader = models.pinned_loader(models.reader_folder(model))
    load = partial(models.open_extractor, load_reader, options)
    return PageReader(load, summarise, options.min_confidence, **pictures)


def _read(
    reader: PageReader,
    listed: list[ListedPage],
    resources: Resources,
    progress: bool,
    pending: Sequence[int],
) -> Generator[tuple[int, Any], None, None]:
    results = map_pages(reader, [listed[at] for at in pending], resources)
    return with_progress(results, len(listed), len(pending), "page") if progress else results


def _formatted(formats: list[OutputFormat], page: Page) -> list[FormattedRows]:
    """A page's part of each table, which is what the journal holds of it."""
    tables = zip(formats, (structure_rows, reaction_rows), strict=False)
    return [output_format.formatted(rows_of(page)) for output_format, rows_of in tables]
