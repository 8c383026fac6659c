"""Open a PDF or a picture as pages, or raise an `ImageError` that names the cause.

PDFium is not thread-safe, and a file can crash or hang it: call this in a worker process.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from molxlate.core.errors import BlankImageError, ImageError
from molxlate.documents.pages import PageSource, PdfPage, PicturePage
from molxlate.images.files import open_file, opened
from molxlate.images.formats import HEAD, format_by_content
from molxlate.images.frame import Frame
from molxlate.images.loader import load_frame, load_frame_at
from molxlate.images.picture import MAX_PIXELS, Raster

# In points. The sides are within the PDF standard's limits. The area is a picture's, as many
# programs make each pixel of a scan a point.
SHORTEST_SIDE, LONGEST_SIDE, LARGEST_AREA = 3, 14_400, MAX_PIXELS

_HEADER_WITHIN = 1024  # bytes, as for PDFium
_TAIL = 2**20  # bytes: servers and scanners append all sorts of things
_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CAUSES = {
    pdfium.FPDF_ERR_PASSWORD: "PDF is encrypted: save a copy that opens without a password",
    pdfium.FPDF_ERR_SECURITY: "PDF is encrypted in a way that needs its publisher's own viewer",
}


class OpenDocument(NamedTuple):
    page_count: int
    page: Callable[[int], AbstractContextManager[PageSource]]  # by its number, from 1


@contextmanager
def open_document(source: str | bytes | Raster) -> Iterator[OpenDocument]:
    """A path, a file's bytes or a decoded picture. No page is parsed until it is asked for."""
    if isinstance(source, Raster):
        yield OpenDocument(1, lambda _: _picture_page(partial(load_frame, source)))
    elif _is_whole_pdf(source):
        with closing(_open_pdf(source)) as pdf:
            yield OpenDocument(len(pdf), partial(_pdf_page, pdf))
    else:
        with opened(source) as (image, places):
            yield OpenDocument(
                len(places),
                lambda number: _picture_page(partial(load_frame_at, image, places[number - 1])),
            )


def _is_whole_pdf(source: str | bytes) -> bool:
    """False if it may be a picture. Raises if it is neither."""
    with open_file(source) as file:
        head = file.read(HEAD)
        if not head or (format_by_content(head) and not head.startswith(b"%PDF-")):
            return False
        if head.startswith(_OFFICE):
            raise ImageError("file is an office document or an archive: save it as a PDF first")
        if b"%PDF-" in head[:_HEADER_WITHIN]:
            if _is_cut_off(file):
                raise ImageError("PDF is cut off: download or copy it again")
            return True
    if isinstance(source, str) and source.lower().endswith(".pdf"):
        raise ImageError("file is not a PDF, whatever its name: was a web page saved in its place?")
    return False


def _is_cut_off(file: IO[bytes]) -> bool:
    """PDFium opens some such files, and silently shows a part of each page, or nothing."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    tail = file.read()
    end = max(tail.rfind(mark) for mark in (b"trailer", b"startxref", b"%%EOF"))
    return end < 0 or bool(re.search(rb"\d obj\b", tail[end:]))


def _open_pdf(source: str | bytes) -> pypdfium2.PdfDocument:
    # Not by `PdfDocument(source)`, which gives a PDF without pages the error of an earlier file.
    if isinstance(source, bytes):
        handle = pdfium.FPDF_LoadMemDocument64(source, len(source), None)
    else:
        handle = pdfium.FPDF_LoadDocument(os.fsencode(source), None)
    if not handle:
        raise ImageError(_CAUSES.get(pdfium.FPDF_GetLastError(), "PDF is damaged"))
    pdf = pypdfium2.PdfDocument(handle)
    pdf.init_forms()  # or what is filled into a form would not show
    if len(pdf) < 1:
        pdf.close()
        raise ImageError("PDF is empty: it has no pages")
    return pdf


@contextmanager
def _pdf_page(pdf: pypdfium2.PdfDocument, number: int) -> Iterator[PageSource]:
    try:
        _check_size(*pdf.get_page_size(number - 1))  # before its contents are parsed
        page = pdf[number - 1]
    except pypdfium2.PdfiumError as error:
        raise ImageError("page is missing or damaged") from error
    with closing(page):
        yield PdfPage(page)


def _check_size(width: float, height: float) -> None:
    size = f"and it has {width:,.0f} x {height:,.0f}"
    if max(width, height) > LONGEST_SIDE or width * height > LARGEST_AREA:
        limit = f"{LONGEST_SIDE:,} points a side and {LARGEST_AREA:,} in area"
        raise ImageError(f"page is too large: the limit is {limit}, {size}")
    if min(width, height) < SHORTEST_SIDE:
        raise ImageError(f"page is too small: the limit is {SHORTEST_SIDE} points a side, {size}")


def _picture_page(load: Callable[[], Frame]) -> AbstractContextManager[PageSource]:
    try:
        frame = load()
    except BlankImageError:  # a blank page is no fault in a document
        return nullcontext(PicturePage(np.zeros((64, 64), np.uint8)))
    return nullcontext(PicturePage(frame.ink, frame.colours if frame.pixel_aspect == 1 else None))
