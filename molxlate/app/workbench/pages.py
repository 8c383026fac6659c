"""What a worker does with a file that was dropped: counts its pages, reads one, or reads a box."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from molxlate.api import models
from molxlate.api.page_jobs import MOST_PAGES
from molxlate.app.workbench.entries import CheckedPage, Entry, as_json
from molxlate.core.errors import BlankImageError
from molxlate.documents.files import open_document
from molxlate.documents.finding.boxes import read_box
from molxlate.documents.pages import PageSource, PicturePage, in_fractions
from molxlate.documents.previews import preview_jpeg
from molxlate.results.document import Contents, Structure
from molxlate.results.model import Model
from molxlate.results.options import Options
from molxlate.results.reading import Box, Reading

_WHOLE = Box(0, 0, 1, 1)


@dataclass(frozen=True)
class FileReader:
    file: bytes
    load_reader: Callable[[], Model]
    load_extractor: Callable[[], models.Extractor]
    options: Options

    def count_pages(self) -> int:
        with open_document(self.file) as document:
            count = document.page_count
        if count > MOST_PAGES:
            raise ValueError(f"file has {count:,} pages, and the limit is {MOST_PAGES:,}")
        return count

    def page(self, number: int, translated: Reading | None = None) -> str:
        """A picture is first read as one drawing, unless it has been `translated`."""
        with open_document(self.file) as document, document.page(number) as page:
            whole = None
            if isinstance(page, PicturePage) and page.ink.any():
                whole = translated or self.load_reader().read(page.ink, self.options)
            elif isinstance(page, PicturePage) and document.page_count == 1:
                raise BlankImageError  # or the file would have no row
            contents = Contents()
            if not (whole and whole.withhold_below(self.options.min_confidence).inchi):
                contents = self.load_extractor()(page)
            found = len(contents.structures)
            # Of a long scan, a page of text is no failure.
            if whole and (found < 2 if whole.smiles else not found and document.page_count == 1):
                contents, entries = Contents(), [self._whole(page, whole)]
            else:
                entries = [self._entry(page, structure) for structure in contents.structures]
            jpeg = preview_jpeg(page)
            _, reactions, error = contents
            read = CheckedPage("", number, tuple(entries), error, page.size, jpeg, reactions)
        return as_json(page=read)

    def box(self, number: int, box: Box) -> str:
        with open_document(self.file) as document, document.page(number) as page:
            try:
                reading = read_box(page, box, self.load_reader(), self.options)
            except BlankImageError:
                raise ValueError("there is nothing in that box") from None
            return as_json(entry=self._entry(page, Structure(0, box, reading.as_result())))

    def _whole(self, page: PageSource, reading: Reading) -> Entry:
        box = in_fractions(reading.box, page) if reading.box else _WHOLE
        return self._entry(page, Structure(1, box, reading.as_result()), _WHOLE)

    def _entry(self, page: PageSource, structure: Structure, shown: Box | None = None) -> Entry:
        reading = structure.reading.withhold_below(self.options.min_confidence)
        return Entry.of(replace(structure, reading=reading), page, shown)


def warm_up(reader: FileReader) -> None:
    """Loads the networks before anyone waits for them. The file is a small drawing."""
    with open_document(reader.file) as document, document.page(1) as page:
        reader.load_extractor()(page)
    reader.page(1)
