"""A picture of one Markush structure that gives each variable one value, read as that molecule."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from molxlate.chem.diagram import InvalidMolecule
from molxlate.chem.mixtures import count_structures
from molxlate.chem.substitution import variables_of
from molxlate.core.errors import BlankImageError
from molxlate.documents.finding.drawings import skeletons
from molxlate.documents.pages import PicturePage
from molxlate.documents.r_groups.compounds import to_compound
from molxlate.documents.r_groups.lists import find_lists
from molxlate.documents.text.page_text import PageText
from molxlate.images.ink import Pixels
from molxlate.results.model import Model
from molxlate.results.options import Options
from molxlate.results.reading import Box, Kind, Reading

_MARGIN = 2  # pixels about a definition, for its blurred edge


def with_definition(reading: Reading, ink: Pixels, model: Model, options: Options) -> Reading:
    """The reading as it is, unless the picture's text leaves just one compound."""
    if not (parts := skeletons(reading)) or not variables_of(reading.sketch, options.groups):
        return reading
    atoms = max(parts, key=len)  # the = of a definition may have been taken for a bond
    drawing = Box(*atoms.min(axis=0).tolist(), *atoms.max(axis=0).tolist())
    text = PageText(PicturePage(ink), [drawing])
    blocks = find_lists(text, text.drawings, [])
    entries = [one for block in blocks for entry in block.entries for one in entry.compounds()]
    if len(entries) != 1 or sum(len(block.entries) for block in blocks) != 1:
        return reading
    bare, around = ink.copy(), text.shown(blocks[0].box).grown(_MARGIN)
    x0, y0, x1, y1 = np.round(around).astype(int).clip(0)
    bare[y0:y1, x0:x1] = 0
    with suppress(InvalidMolecule, BlankImageError):
        template = model.read(bare, replace(options, on_a_page=True))
        if template.kind is Kind.MARKUSH and count_structures(template.smiles) == 1:
            return to_compound(template, entries[0], options.groups)
    return reading
