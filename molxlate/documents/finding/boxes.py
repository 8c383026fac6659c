"""A box that is given, not found: its ink, and what that reads as."""

from dataclasses import replace

from molxlate.core.errors import BlankImageError
from molxlate.documents.finding.cutouts import Cutout
from molxlate.documents.pages import PageSource
from molxlate.images.ink import to_ink
from molxlate.results.model import Model
from molxlate.results.options import Options
from molxlate.results.reading import Box, Reading

MARGIN = 0.004  # to show about a box that was found, in fractions of the page

_LONGEST_SIDE = 1600  # pixels
_MOST_ENLARGED = 5  # 360 dpi: a journal's bonds are a few millimetres long


def ink_within(page: PageSource, box: Box, margin: float = 0) -> Cutout:
    """The box and its margin are in fractions of the page. Raises `BlankImageError`."""
    padded = box.grown(margin)
    area = Box(*(round(min(max(a, 0), 1) * b) for a, b in zip(padded, page.size * 2, strict=True)))
    width, height = area.x1 - area.x0, area.y1 - area.y0
    if min(width, height) < 2:
        raise BlankImageError
    scale = min(_LONGEST_SIDE / max(width, height), _MOST_ENLARGED, page.finest_scale)
    return Cutout(to_ink(page.render(scale, area)), area, scale)


def read_box(page: PageSource, box: Box, model: Model, options: Options) -> Reading:
    """In the page's units. The detector is not asked, as it may be what missed the structure."""
    cutout = ink_within(page, box)
    return model.read(cutout.ink, replace(options, on_a_page=True)).mapped(cutout.on_page)
