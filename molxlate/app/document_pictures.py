"""The pictures of a report on documents: each page, and each box on it beside its molecule.

As with drawings, each page is read again for its marks. That also tells if its file has changed.
"""

import math
from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from molxlate.api.models import open_extractor
from molxlate.app.figures import in_cutout
from molxlate.app.pictures import (
    CRASHED,
    NOT_FOUND,
    PicturedRow,
    Smiles,
    in_workers,
    is_same,
    row_pictures,
)
from molxlate.app.rows import Prediction
from molxlate.core.errors import ImageError
from molxlate.documents.files import open_document
from molxlate.documents.finding.boxes import MARGIN, ink_within
from molxlate.documents.pages import PageSource
from molxlate.documents.previews import preview_jpeg
from molxlate.images.ink import Pixels
from molxlate.reader.folder import open_reader
from molxlate.results.document import Structure
from molxlate.results.options import Options
from molxlate.results.reading import Reading

MOST_PAGES = 200  # that are shown whole, at up to 200 kB each

_SAME_BOX = 0.02  # the furthest that its corners may have moved, in fractions of the page
_CHANGED = "Has the file changed since `extract` read it?"


class PagePicture(NamedTuple):
    path: str  # as the rows name it
    number: int
    jpeg: str = ""  # in base64
    problem: str = ""
    is_changed: bool = False


def picture_pages(
    subjects: Sequence[PicturedRow], reader: Path | None, options: Options, workers: int | None
) -> tuple[list[str], list[PagePicture]]:
    """The HTML of each subject's pictures, and their pages. The first subjects' are shown whole."""

    def page_of(subject: PicturedRow) -> tuple[str, int]:
        return subject.row.path, subject.row.frame

    # A page that failed has nothing to show, and may be one that stalls a worker.
    found = [each for each in subjects if each.row.place and each.row.place.structure]
    whole = frozenset(list(dict.fromkeys(map(page_of, found)))[:MOST_PAGES])
    html: dict[PicturedRow, str] = {}
    pages = []
    picture = partial(_picture_page, reader, options, whole)
    for job, result in in_workers(picture, found, page_of, workers):
        page, pictures = result or (PagePicture(*page_of(job[0])), [CRASHED] * len(job))
        pages.append(page)
        html.update(zip(job, pictures, strict=True))
    return [html.get(subject, "") for subject in subjects], pages


def _picture_page(
    reader: Path | None,
    options: Options,
    whole: frozenset[tuple[str, int]],
    smiles: Smiles,
    subjects: Sequence[PicturedRow],
) -> tuple[PagePicture, list[str]]:
    file, path, number = subjects[0].file, subjects[0].row.path, subjects[0].row.frame
    try:
        if not file:
            raise ImageError(NOT_FOUND)
        with open_document(file) as document:
            if number > document.page_count:
                raise ImageError(f"the file ends at page {document.page_count}")
            with document.page(number) as page:
                structures = _read(page, reader, options)
                jpeg = preview_jpeg(page) if (path, number) in whole else b""
                crops = [_crop(page, subject.row, structures) for subject in subjects]
    except ImageError as error:
        problem = f"This page is not shown: {error}." + f" {_CHANGED}" * bool(file)
        pictures = [row_pictures(each, error, Reading(), smiles) for each in subjects]
        return PagePicture(path, number, "", problem, is_changed=bool(file)), pictures

    pairs = list(zip(subjects, crops, strict=True))
    agreeing = [is_same(each.row, again) for each, (_, again) in pairs if each.row.smiles]
    is_changed = bool(agreeing) and not any(agreeing)
    problem = (
        f"Read again, this page gave none of these molecules in their boxes. {_CHANGED} "
        "Or was it read by another model?"
    ) * is_changed
    pictures = [row_pictures(each, ink, again, smiles) for each, (ink, again) in pairs]
    return PagePicture(path, number, b64encode(jpeg).decode(), problem, is_changed), pictures


def _read(page: PageSource, reader: Path | None, options: Options) -> list[Structure]:
    extract = open_extractor(partial(open_reader, reader), options)
    try:
        return list(extract(page).structures)
    except Exception:  # noqa: BLE001 - a page that breaks the model is one to show
        return []


def _crop(
    page: PageSource, row: Prediction, structures: Sequence[Structure]
) -> tuple[Pixels | ImageError, Reading]:
    """The ink in a row's box, and in its pixels the reading of the structure that is there now."""
    if not (row.place and (box := row.place.box)):
        return ImageError("it is not drawn on the page"), Reading()
    try:
        cutout = ink_within(page, box, MARGIN)
    except ImageError:
        return ImageError("its box is empty"), Reading()
    there = (s.reading for s in structures if s.box and math.dist(s.box, box) < _SAME_BOX)
    again = next(there, Reading()) if row.smiles or row.inchi else Reading()
    return cutout.ink, in_cutout(again, cutout)
