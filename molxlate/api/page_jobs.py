"""Documents to a stream of pages, read in worker processes or on a cluster.

This process never parses a document. Local workers first count each one's pages.
"""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from molxlate.api.jobs import NOT_A_FILE, Resources, contents_of, map_tasks, task_of
from molxlate.api.page_ranges import numbers_within
from molxlate.api.page_tasks import (
    PROBE,
    PageReader,
    PageTask,
    close_document,
    count_pages,
    give_up,
)
from molxlate.core.errors import ImageError
from molxlate.images.picture import Picture, Raster
from molxlate.io.digests import NO_CHECKSUM
from molxlate.parallel.pool import ordered_map
from molxlate.parallel.shared import SharedFile
from molxlate.parallel.supervisor import Recovery, call_in_idle_workers
from molxlate.results.document import Page

MOST_PAGES = 20_000  # of one document: a PDF of a few bytes can claim a million

# A page is a chunk of its own: it takes long enough, and is too large to share a worker in
# lockstep. Its rows are small, so a worker may be far ahead of a slow page.
_CHUNKS = 1, 32
_CHANGED = "file changed during the job: run the command again"


class ListedPage(NamedTuple):
    task: PageTask
    stamp: tuple[int, int] | None  # its file's size and time, from before it was first opened


@contextmanager
def listed_pages(
    documents: Iterable[Picture], ranges: list[range], resources: Resources
) -> Iterator[list[ListedPage]]:
    """Each page that is asked for, or for a document that does not open, one with the error."""
    with TemporaryDirectory() as scratch:
        files = [_file_task(each, Path(scratch, str(at))) for at, each in enumerate(documents)]
        stamps = list(map(_stamp, files))
        recovery = Recovery(give_up, PROBE, resources.timeout)
        counts = ordered_map(
            count_pages, files, chunk_size=16, workers=resources.workers, recovery=recovery
        )
        pages = [
            ListedPage(task, stamp)
            for file, stamp, count in zip(files, stamps, counts, strict=True)
            for task in _page_tasks(file, ranges, *count)
        ]
        try:
            yield pages
        finally:
            call_in_idle_workers(close_document)  # Windows moves and deletes no file that is open


def map_pages(
    reader: PageReader, pages: Sequence[ListedPage], resources: Resources
) -> Generator[tuple[int, Any], None, None]:
    """For each page, its file's checksum and what the reader's `summarise` makes of it."""
    tasks: Iterator[PageTask] = (page.task for page in pages)
    if resources.cluster:
        tasks = _with_shared_files(tasks)
    recovery = Recovery(give_up, PROBE, resources.timeout)
    with closing(map_tasks(reader, tasks, resources, recovery, _CHUNKS, remote_chunk=1)) as results:
        for (task, stamp), result in zip(pages, results, strict=True):
            if task.error or _stamp(task) == stamp:
                yield result
            else:
                yield NO_CHECKSUM, reader.summarise(Page(task.path, task.number, error=_CHANGED))


def _file_task(document: Picture, copy: Path) -> PageTask:
    """Bytes become a file, so that they need not go along with each page."""
    source, path, _ = task_of(document, is_remote=False)
    if isinstance(source, ImageError):
        return PageTask("", path, error=str(source))
    if isinstance(source, bytes):
        copy.write_bytes(source)
        return PageTask(str(copy), path)
    assert isinstance(source, str | Raster)
    if isinstance(source, str) and os.path.exists(source) and not os.path.isfile(source):
        return PageTask("", path, error=NOT_A_FILE)
    return PageTask(source, path)


def _page_tasks(
    file: PageTask, ranges: list[range], checksum: int, page_count: int, error: str
) -> list[PageTask]:
    numbers = list(islice(numbers_within(ranges, page_count), MOST_PAGES + 1))
    if len(numbers) > MOST_PAGES:
        error = f"file has {page_count:,} pages: choose at most {MOST_PAGES:,} with --pages"
    elif not (numbers or error):
        error = f"file has none of the pages that were asked for: its last is {page_count:,}"
    if error:
        return [file._replace(error=error)]
    return [file._replace(number=number, checksum=checksum) for number in numbers]


def _with_shared_files(tasks: Iterable[PageTask]) -> Iterator[PageTask]:
    for source, group in groupby(tasks, key=lambda task: task.source):
        pages = list(group)
        if pages[0].error or not isinstance(source, str):
            yield from pages
            continue
        try:
            shared = SharedFile(contents_of(source), os.path.splitext(source)[1])
        except ImageError as error:
            yield from (page._replace(error=str(error)) for page in pages)
            continue
        share = len(shared.contents) // len(pages)
        yield from (page._replace(source=shared, nbytes=share) for page in pages)


def _stamp(task: PageTask) -> tuple[int, int] | None:
    if isinstance(task.source, str):
        with suppress(OSError, ValueError):
            status = os.stat(task.source)
            return status.st_size, status.st_mtime_ns
    return None
