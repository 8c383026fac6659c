"""What a worker does with one page, and what is done instead if that ends the worker."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from molxlate.api import tasks
from molxlate.api.models import Extractor
from molxlate.core.errors import ImageError
from molxlate.images.picture import Raster
from molxlate.io.digests import NO_CHECKSUM, checksum_of
from molxlate.parallel.shared import SharedFile
from molxlate.parallel.worker import note
from molxlate.results.document import Page

if TYPE_CHECKING:
    from molxlate.documents.files import OpenDocument

_PAGES_AN_OPENING = 32  # PDFium keeps all that it has parsed until the document is closed


class PageTask(NamedTuple):
    """A page to read. With no number, a document whose pages are to be counted."""

    source: str | bytes | Raster | SharedFile
    path: str = ""  # as the rows name it
    number: int | None = None
    checksum: int = NO_CHECKSUM  # of the whole file
    error: str = ""  # why it is not to be opened
    nbytes: int = 0  # its share of what is sent to a cluster


assert isinstance(tasks.PROBE.picture, bytes)
PROBE = PageTask(tasks.PROBE.picture, number=1)


def give_up(task: PageTask, cause: str, _progress: object) -> PageTask:
    """The task that only reports the cause. Itself, if it already was that."""
    return task if task.error else task._replace(error=cause)


def count_pages(task: PageTask) -> tuple[int, int, str]:
    """A document's checksum and number of pages, or its error."""
    from molxlate.documents.files import open_document

    note(None)
    if task.error:
        return NO_CHECKSUM, 0, task.error
    assert not isinstance(task.source, SharedFile)
    # Before the file is read: if it changes in between, the checksum will not match it.
    checksum = NO_CHECKSUM if isinstance(task.source, Raster) else checksum_of(task.source)
    try:
        with open_document(task.source) as document:
            return checksum, document.page_count, ""
    except Exception as error:  # noqa: BLE001 - one odd file must not end a job of thousands
        return NO_CHECKSUM, 0, _cause(error)


@dataclass(frozen=True)
class PageReader:
    """Gives each task's checksum, and what `summarise` makes of its page."""

    load_extractor: Callable[[], Extractor]
    summarise: Callable[[Page], Any]
    min_confidence: float
    with_crops: bool = False
    with_previews: bool = False

    def __call__(self, task: PageTask) -> tuple[int, Any]:
        page = Page(task.path, task.number, error=task.error)
        if not task.error:
            extract = self._extractor  # a model that does not load is the job's fault
            note(None)
            try:
                return task.checksum, self.summarise(self._read(extract, task))
            except Exception as error:  # noqa: BLE001 - as above
                page = replace(page, error=_cause(error))
        return NO_CHECKSUM, self.summarise(page)

    @cached_property
    def _extractor(self) -> Extractor:
        return self.load_extractor()

    def _read(self, extract: Extractor, task: PageTask) -> Page:
        from molxlate.documents.previews import crop_png, preview_jpeg

        assert task.number
        with _current.open(task).page(task.number) as page:
            contents = extract(page)
            structures = tuple(
                replace(
                    each,
                    reading=each.reading.withhold_below(self.min_confidence),
                    crop=crop_png(page, each.box) if self.with_crops and each.box else b"",
                )
                for each in contents.structures
            )
            preview = preview_jpeg(page) if self.with_previews and structures else b""
            _, reactions, error = contents
            return Page(task.path, task.number, structures, error, page.size, preview, reactions)


class _CurrentDocument:
    """The document of this process's last page, kept open for its next."""

    def __init__(self) -> None:
        self._stack, self._pages_left = ExitStack(), 0
        self._key: object = None

    def open(self, task: PageTask) -> "OpenDocument":
        from molxlate.documents.files import open_document

        assert not isinstance(task.source, SharedFile)  # on a cluster it has become a path
        if not self._pages_left or self._key != (task.source, task.checksum):
            self.close()
            self._document = self._stack.enter_context(open_document(task.source))
            self._key, self._pages_left = (task.source, task.checksum), _PAGES_AN_OPENING
        self._pages_left -= 1
        return self._document

    def close(self) -> None:
        self._key, self._pages_left = None, 0
        self._stack.close()


_current = _CurrentDocument()


def close_document(_: object) -> None:
    _current.close()


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, ImageError) else f"reading failed: {error!r}"
