"""A stand-in for reading a page: as with `fake_model`, its width says what it holds."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fake_model import R_GROUP
from molxlate.chem.sketch import Atom
from molxlate.core.errors import CodedWarning
from molxlate.results.document import Contents, Reaction, Structure
from molxlate.results.reading import Box
from pdfs import Sheet, pdf

BLANK = 0
BOX = Box(0.0, 0.25, 0.5, 0.75)


def save_pdf(path, *pages):
    """Each page holds the alkane with so many carbons, or is one of `fake_model`'s cases."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pdf(*(Sheet(20 + carbons, 20, b"2 9 8 2 re f") for carbons in pages)))
    return path


def open_extractor(load_reader, options):
    model = load_reader()

    def read_page(page):
        width, height = map(round, page.size)
        if width == 20 + BLANK:
            return Contents()
        reading = model.read(np.zeros((height, width)), options)
        reading = replace(reading, atoms=(Atom("C", width / 4, height / 2),))
        if width != 20 + R_GROUP:
            return Contents((Structure(1, BOX, reading, label="21-49"),))
        markush = replace(reading, error="", warnings=(CodedWarning("variable", "R is open"),))
        made = model.read(np.zeros((height, 22)), options)
        structures = Structure(1, BOX, markush, "(IV)"), Structure(2, None, made, "=4a", template=1)
        return Contents(structures, (Reaction(1, (1,), (2,), "*C>>CC", 0.75, "-78 °C", box=BOX),))

    return read_page
