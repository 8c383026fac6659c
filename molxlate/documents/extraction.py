"""The pipeline: a page to its structures."""

from dataclasses import replace

from molxlate.core.errors import CodedWarning
from molxlate.documents.compounds import with_compounds
from molxlate.documents.detector import detect
from molxlate.documents.drawings import Drawn, RegionReader
from molxlate.documents.labels import find_labels
from molxlate.documents.order import reading_order
from molxlate.documents.pages import PageSource
from molxlate.documents.text import PageText
from molxlate.reader.reader import Reader
from molxlate.results.document import Contents, Structure
from molxlate.results.options import Options
from molxlate.results.reading import Box, Kind, Reading


def read_page(page: PageSource, reader: Reader, options: Options) -> Contents:
    layout = detect(page)
    found = list(filter(is_structure, RegionReader(page, layout, reader, options).drawings()))
    if not found:
        return Contents()
    found = [found[index] for index in reading_order([drawn.box for drawn in found], layout)]
    text = PageText(page, [drawn.box for drawn in found])
    labels = find_labels(text)
    structures = [
        Structure(number, _in_fractions(drawn.box, page), _as_result(drawn.reading), label.text)
        for number, (drawn, label) in enumerate(zip(found, labels, strict=True), start=1)
    ]
    return Contents(tuple(with_compounds(structures, text, layout, options)))


def is_structure(drawn: Drawn) -> bool:
    return drawn.region.certainty > (0.75 if drawn.reading.bonds else 0.95)


def _in_fractions(box: Box, page: PageSource) -> Box:
    return Box(*(edge / side for edge, side in zip(box, page.size * 2, strict=True)))


def _as_result(reading: Reading) -> Reading:
    """On a page, a Markush structure or a fragment is no failure."""
    if reading.kind not in (Kind.MARKUSH, Kind.FRAGMENT):
        return reading
    why = CodedWarning("indefinite", reading.error)
    return replace(reading, error="", warnings=(why, *reading.warnings))
