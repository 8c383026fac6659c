"""The characters that a PDF page holds, where they are shown."""

import unicodedata

import numpy as np
import pypdfium2
from pypdfium2 import raw

from molxlate.documents.pages import PdfPage
from molxlate.images.geometry import turn_points
from molxlate.results.reading import Box

UNKNOWN = "\N{REPLACEMENT CHARACTER}"
_HYPHEN = 2  # PDFium's code for one at the end of a line


class PdfCharacters:
    def __init__(self, page: PdfPage, turns: int = 0) -> None:
        """Boxes are on the page as it is shown, after `turns` quarter turns anticlockwise."""
        self._text: pypdfium2.PdfTextPage = page.pdf_page.get_textpage()
        left, bottom, right, top = page.pdf_page.get_bbox()
        boxes = [self._text.get_charbox(index) for index in range(self._text.count_chars())]
        corners = (np.reshape(boxes, (-1, 2)) - (left, top)) * (1, -1)
        turns -= page.pdf_page.get_rotation() // 90
        corners = turn_points(corners, (top - bottom, right - left), turns)
        self._boxes = np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        self._middles = (self._boxes[:, :2] + self._boxes[:, 2:]) / 2

    def within(self, box: Box) -> list[tuple[str, Box]]:
        """From left to right, with a space wherever the PDF has one."""
        is_inside = ((self._middles >= box[:2]) & (self._middles <= box[2:])).all(axis=1)
        found = np.flatnonzero(is_inside)
        characters: list[tuple[str, Box]] = []
        for index in found[np.argsort(self._middles[found, 0], kind="stable")].tolist():
            character, own = self._character(index), Box(*self._boxes[index].tolist())
            if not character.isspace():
                if index and self._character(index - 1) == " ":
                    characters.append((" ", own))
                characters.append((character, own))
        return characters

    def _character(self, index: int) -> str:
        """It is unknown if its font does not say, or if it is a scanner's invisible guess."""
        code = raw.FPDFText_GetUnicode(self._text, index)
        character = "-" if code == _HYPHEN else chr(code) if code <= 0x10FFFF else UNKNOWN
        if character.isspace():
            return character
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(self._text, index))
        is_known = (
            mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE
            and not raw.FPDFText_HasUnicodeMapError(self._text, index)
            and not unicodedata.category(character).startswith("C")
        )
        return character if is_known else UNKNOWN
