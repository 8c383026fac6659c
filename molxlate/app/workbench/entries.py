"""The rows and pages that the browser stores, and sends back to be shown, changed or exported."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from io import BytesIO
from typing import Any, Literal, Self

import numpy as np
from PIL import Image

from molxlate.core.errors import BlankImageError
from molxlate.documents.finding.boxes import MARGIN, ink_within
from molxlate.documents.finding.cutouts import Cutout
from molxlate.documents.pages import PageSource
from molxlate.images.loader import load_ink
from molxlate.results.document import Page, Structure
from molxlate.results.reading import Box


@dataclass(frozen=True)
class Entry(Structure):
    """A structure, with its drawing and what the chemist has made of it."""

    drawing: str = ""  # a PNG in Base64
    area: Box | None = None  # what the drawing shows, in the page's units
    first_smiles: str = ""  # by which the page's reactions know it
    verdict: Literal["", "accepted", "rejected"] = ""
    is_corrected: bool = False

    @classmethod
    def of(cls, structure: Structure, page: PageSource, shown: Box | None = None) -> Self:
        """Its drawing is its own box, or what is `shown`."""
        entry = cls(**vars(replace(structure)), first_smiles=structure.smiles)
        if box := shown or structure.box:
            with suppress(BlankImageError):
                ink, area, _ = ink_within(page, box, MARGIN)
                Image.fromarray(~ink).save(png := BytesIO(), "PNG")
                return replace(entry, drawing=b64encode(png.getvalue()).decode(), area=area)
        return entry

    @property
    def review(self) -> str:
        return "corrected" if self.verdict == "accepted" and self.is_corrected else self.verdict

    def cutout(self) -> Cutout | None:
        if self.area is None:
            return None
        ink = load_ink(b64decode(self.drawing))
        return Cutout(ink, self.area, ink.shape[1] / (self.area.x1 - self.area.x0))


@dataclass(frozen=True)
class CheckedPage(Page):
    structures: tuple[Entry, ...] = ()


def as_json(**values: object) -> str:
    return json.dumps(values, default=_plain, allow_nan=False)


def _plain(value: Any) -> object:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.item() if isinstance(value, np.generic) else asdict(value)
