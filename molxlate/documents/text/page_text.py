"""The text of a page, of which a line is read only when it is asked for.

Lines are found in the ink. Each is spelt by the PDF's own characters if they cover it, and else by
OCR. Boxes are in the page's units, on the page turned so that its text is upright.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from molxlate.documents.pages import PageSource, PdfPage, on_white
from molxlate.documents.text.characters import UNKNOWN, PdfCharacters
from molxlate.documents.text.lines import Boxes, Components
from molxlate.documents.text.ocr import recognise
from molxlate.documents.text.words import Character, Word, split, to_words
from molxlate.images.geometry import turn_points, turned
from molxlate.images.ink import Pixels
from molxlate.results.reading import Box

_SIDE = 2600  # pixels along the page: capitals of five points are then 11 tall
_LARGEST_SCALE = 3.5
_SURE, _SURE_ALONE = 0.5, 0.8  # with less confidence, OCR was shown a stray bond or the like
_FEW_WORDS = 12  # heights
_LONGEST = 150  # heights: of a longer line, which is no text, only the start is read


@dataclass(frozen=True, eq=False)
class Line:
    """Words with no more than a wide space between them: a table's row is a line for each cell."""

    box: Box
    page: "PageText"

    @property
    def words(self) -> list[Word]:
        return self.page.read(self.box)

    @property
    def opening(self) -> list[Word]:
        """Its first few words, which spare OCR the rest of a long line."""
        x0, y0, x1, y1 = self.box
        return self.page.read(Box(x0, y0, min(x1, x0 + _FEW_WORDS * (y1 - y0)), y1))

    @property
    def ending(self) -> list[Word]:
        x0, y0, x1, y1 = self.box
        return self.page.read(Box(max(x0, x1 - _FEW_WORDS * (y1 - y0)), y0, x1, y1))

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def confidence(self) -> float:
        """In each of its characters. It is 1 only if they are the PDF's own."""
        return self.page.confidences.get(self.box, 1) if self.words else 0


class PageText:
    """`drawings` are the structures' boxes on the page as it is shown. Their atoms are not text.

    A sideways page is given `turns` quarter turns anticlockwise, and so are `size` and `drawings`.
    """

    size: tuple[float, float]

    def __init__(self, page: PageSource, drawings: Sequence[Box] = ()) -> None:
        self._page, self._scale = page, min(_SIDE / max(page.size), _LARGEST_SCALE)
        self._read: dict[Box, list[Word]] = {}
        self.confidences: dict[Box, float] = {}  # OCR's, of the lines that it has read
        pixels = on_white(page.render(self._scale))
        grey = (
            pixels
            if pixels.ndim == 2
            else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        )
        self._components, self.turns = Components(grey), 0
        if self._components.is_sideways():
            self._components, self.turns = Components(turned(grey, 3)), 3
            boxes = self._in_pixels([_turned(box, page.size, 3) for box in drawings])
            if _is_upside_down(self._components, boxes):
                self._components, self.turns = Components(turned(grey, 1)), 1
        self.size = (page.size[1], page.size[0]) if self.turns else page.size
        self.drawings = [_turned(box, page.size, self.turns) for box in drawings]
        self.letter_height = self._components.letter_height / self._scale  # the page's median
        self._boxes = self._components.lines(self._in_pixels(self.drawings)) / self._scale
        self._lines = [Line(Box(*box), self) for box in self._boxes.tolist()]

    def lines(self, box: Box | None = None) -> list[Line]:
        """The lines that reach into a box, or all of them, from the top down. None is read yet."""
        box = box or Box(0, 0, *self.size)
        reaches = (self._boxes[:, :2] < box[2:]) & (self._boxes[:, 2:] > box[:2])
        return [self._lines[index] for index in np.flatnonzero(reaches.all(axis=1))]

    def read(self, box: Box) -> list[Word]:
        """The words of a line, or of a part of one."""
        if box not in self._read:
            part = box._replace(x1=min(box.x1, box.x0 + _LONGEST * (box.y1 - box.y0)))
            ink = self._components.ink(self._in_pixels([part])[0])
            spelt = self._printed(part, ink) if ink.any() else []
            if ink.any() and not spelt:
                spelt, self.confidences[box] = _recognised(ink)
            self._read[box] = [
                word._replace(box=Box(*(np.divide(word.box, self._scale) + box[:2] * 2).tolist()))
                for word in to_words(spelt, ink)
            ]
        return self._read[box]

    def shown(self, box: Box) -> Box:
        """Where a box of this text is on the page as it is shown."""
        return _turned(box, self.size, -self.turns)

    def _in_pixels(self, boxes: Sequence[Box]) -> Boxes:
        return np.asarray((np.reshape(boxes, (-1, 4)) * self._scale).round().clip(0), np.int32)

    @cached_property
    def _characters(self) -> PdfCharacters | None:
        return PdfCharacters(self._page, self.turns) if isinstance(self._page, PdfPage) else None

    def _printed(self, box: Box, ink: Pixels) -> list[list[Character]]:
        """The PDF's characters, if all are known, each has ink, and they leave little over."""
        characters = []
        left_over = ink > 127
        for text, own in self._characters.within(box) if self._characters else []:
            x0, y0, x1, y1 = (np.subtract(own, box[:2] * 2) * self._scale).tolist()
            area = np.s_[max(int(y0) - 1, 0) : int(y1) + 2, max(int(x0) - 1, 0) : int(x1) + 2]
            if text == UNKNOWN or not ink[area].any():
                return []
            left_over[area] = False
            characters.append(Character(text, Box(x0, y0, x1, y1)))
        return split(characters) if left_over.sum() < 0.05 * (ink > 127).sum() else []


def _recognised(ink: Pixels) -> tuple[list[list[Character]], float]:
    words, confidence = recognise(ink)
    is_alone = sum(map(len, words)) == 1
    return words if confidence >= (_SURE_ALONE if is_alone else _SURE) else [], 0.999 * confidence


def _is_upside_down(components: Components, drawings: Boxes) -> bool:
    """Which way up more of a few short lines are read without a doubt."""
    boxes = components.lines(drawings)
    lengths = (boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1])
    inks = [components.ink(box) for box in boxes[np.argsort(abs(lengths - 6))[:8]]]
    upright, flipped = (
        sum(recognise(np.rot90(ink, turns)).confidence ** 8 for ink in inks) for turns in (0, 2)
    )
    return flipped > upright


def _turned(box: Box, size: tuple[float, float], turns: int) -> Box:
    corners = turn_points(np.reshape(box, (2, 2)), size[::-1], turns)
    return Box(*np.sort(corners, axis=0).ravel().tolist())
