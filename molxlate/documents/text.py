"""The text of a page, of which a line is read only when it is asked for.

Lines are found in the ink. Each is spelt by the PDF's own characters if they cover it, and else by
OCR. Boxes are in the page's units, on the page turned so that its text is upright.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import cv2
import numpy as np

from molxlate.documents.characters import UNKNOWN, PdfCharacters
from molxlate.documents.lines import Components
from molxlate.documents.ocr import recognise
from molxlate.documents.pages import PageSource, PdfPage
from molxlate.images.geometry import turn_points
from molxlate.images.ink import Pixels
from molxlate.results.reading import Box

_SIDE = 2600  # pixels along the page: capitals of five points are then 11 tall
_LARGEST_SCALE = 3.5
_BOLD = 0.155  # a stroke's width, in heights of a capital
_RAISED = str.maketrans(
    "0123456789abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
)
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212\u00ad", "-"))

Characters = list[tuple[str, Box]]  # boxes in the pixels of their line


def plain(text: str) -> str:
    """Without superscripts, subscripts, ligatures or wide forms, and with ASCII's hyphen."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


def enclosing(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


@dataclass(frozen=True)
class Word:
    text: str  # with Unicode's superscripts and subscripts, as in R¹ and CF₃
    box: Box
    is_bold: bool


@dataclass(frozen=True, eq=False)
class Line:
    """Words with no more than a wide space between them: a table's row is a line for each cell."""

    box: Box
    page: "PageText"

    @cached_property
    def words(self) -> list[Word]:
        return self.page.read(self.box)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class PageText:
    def __init__(self, page: PageSource, drawings: Sequence[Box] = ()) -> None:
        """`drawings` are the structures' boxes on the page as it is shown. Their atoms are not text."""
        self._page, self.size, self.turns = page, page.size, 0
        self._scale = min(_SIDE / max(page.size), _LARGEST_SCALE)
        pixels = page.render(self._scale)
        grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        self._find_lines(np.asarray(grey, np.uint8), drawings, 0)

    def _find_lines(self, grey: Pixels, drawings: Sequence[Box], turns: int) -> None:
        self._grey = np.ascontiguousarray(np.rot90(grey, turns))
        self._components = Components(self._grey)
        if not turns and self._components.is_sideways():
            self._find_lines(grey, drawings, 3)
            if self._is_upside_down():
                self._find_lines(grey, drawings, 1)
            return
        self.turns, self.size = turns, self._page.size[:: -1 if turns % 2 else 1]
        self.letter_height = self._components.letter_height / self._scale
        self.drawings = [_turned(box, self._page.size, turns) for box in drawings]
        boxes = self._components.lines(self._in_pixels(self.drawings)) / self._scale
        self._lines = [
            Line(Box(*box), self) for box in sorted(boxes.tolist(), key=lambda box: box[1])
        ]

    def _is_upside_down(self) -> bool:
        """Which way a few lines of about ten letters read more surely."""
        boxes = [line.box for line in self._lines]
        boxes.sort(key=lambda box: abs((box.x1 - box.x0) / (box.y1 - box.y0) - 6))
        inks = [self._ink(box) for box in boxes[:4]]
        return (
            sum(recognise(ink[::-1, ::-1]).confidence - recognise(ink).confidence for ink in inks)
            > 0
        )

    def shown(self, box: Box) -> Box:
        """Where a box of this text is on the page as it is shown."""
        return _turned(box, self.size, -self.turns)

    def lines(self, box: Box | None = None) -> list[Line]:
        """The lines that reach into a box, or all of them, from the top down. None is read yet."""
        x0, y0, x1, y1 = box or (0, 0, *self.size)
        return [
            line
            for line in self._lines
            if line.box.x0 < x1 and line.box.x1 > x0 and line.box.y0 < y1 and line.box.y1 > y0
        ]

    def read(self, box: Box) -> list[Word]:
        """The words of a line, or of a part of one."""
        ink = self._ink(box)
        if not ink.any():
            return []
        characters = self._printed(box, ink) or _recognised(ink)
        return [
            Word(
                word.text,
                Box(*(np.divide(word.box, self._scale) + box[:2] * 2).tolist()),
                word.is_bold,
            )
            for word in _words(characters, ink)
        ]

    def _in_pixels(self, boxes: Sequence[Box]) -> np.ndarray[tuple[int, ...], np.dtype[np.int32]]:
        return (np.reshape(boxes, (-1, 4)) * self._scale).round().astype(np.int32)

    def _ink(self, box: Box) -> Pixels:
        x0, y0, x1, y1 = pixels = self._in_pixels([box])[0]
        grey = self._grey[y0:y1, x0:x1]
        ink = (
            ~cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
            if np.ptp(grey) > 50
            else np.full_like(grey, 255)
        )
        return np.asarray(np.where(self._components.foreign(pixels), 0, ink), np.uint8)

    @cached_property
    def _characters(self) -> PdfCharacters | None:
        return PdfCharacters(self._page, self.turns) if isinstance(self._page, PdfPage) else None

    def _printed(self, box: Box, ink: Pixels) -> Characters:
        """The PDF's characters, if all are known, each has ink, and they leave little of it over."""
        characters: Characters = []
        left_over = ink > 127
        for character, own in self._characters.within(box) if self._characters else []:
            x0, y0, x1, y1 = (np.subtract(own, box[:2] * 2) * self._scale).tolist()
            area = np.s_[max(int(y0) - 1, 0) : int(y1) + 2, max(int(x0) - 1, 0) : int(x1) + 2]
            if character == UNKNOWN or not ink[area].any():
                return []
            left_over[area] = False
            characters.append((character, Box(x0, y0, x1, y1)))
        return (
            characters if np.count_nonzero(left_over) < 0.05 * np.count_nonzero(ink > 127) else []
        )


def _turned(box: Box, size: tuple[float, float], turns: int) -> Box:
    corners = turn_points(np.reshape(box, (2, 2)), size[::-1], turns)
    return Box(*np.sort(corners, axis=0).ravel().tolist())


def _recognised(ink: Pixels) -> Characters:
    """OCR says only roughly where a character is, so they are parted where there is least ink."""
    text, middles, _ = recognise(ink)
    letters = [index for index, character in enumerate(text) if character != " "]
    columns = ink.sum(axis=0)
    cuts = [0]
    for left, right in pairwise(
        np.clip([middles[index] for index in letters], 0, len(columns) - 1)
    ):
        between = np.arange(int(left), int(right) + 1)
        off_centre = abs(between - (left + right) / 2) * 255 / 4
        cuts.append(int(between[np.argmin(columns[between] + off_centre)]))
    characters: Characters = []
    for index, (start, stop) in zip(letters, pairwise([*cuts, len(columns)]), strict=False):
        x, y, width, height = cv2.boundingRect(
            (ink[:, start : max(stop, start + 1)] > 110).view(np.uint8)
        )
        box = Box(start + x, y, start + x + width, y + (height or len(ink)))
        characters += [(" ", box)] * (text[index - 1 : index] == " ") + [(text[index], box)]
    return characters


def _words(characters: Characters, ink: Pixels) -> list[Word]:
    if not characters:
        return []
    # Capitals, digits and tall letters show the baseline, unless they are small ones off it.
    tall = [box for c, box in characters if c.isupper() or c.isdigit() or c in "bdhkl"]
    tall = tall or [box for _, box in characters]
    tallest = max(box.y1 - box.y0 for box in tall)
    top, base = np.median(
        [box[1::2] for box in tall if box.y1 - box.y0 > 0.87 * tallest] or [(0, len(ink))], axis=0
    )
    height = float(base - top)

    def scripted(character: str, box: Box) -> str:
        character = plain(character)
        if box.y1 < base - 0.25 * height:
            return character.translate(_RAISED)
        is_lowered = box.y1 > base + 0.1 * height and box.y0 > top + 0.25 * height
        return character.translate(_LOWERED) if is_lowered else character

    words = []
    for is_space, group in groupby(characters, key=lambda character: character[0] == " "):
        if not is_space:
            own = list(group)
            box = enclosing(box for _, box in own)
            stroke = _stroke_width(ink[:, max(int(box.x0), 0) : int(box.x1) + 1])
            words.append(Word("".join(scripted(*one) for one in own), box, stroke > _BOLD * height))
    return words


def _stroke_width(ink: Pixels) -> float:
    """Twice the area over the length of the outline, neither of which blur changes."""
    levels = np.pad(ink, 1).astype(np.float32)
    outline = np.hypot(np.diff(levels, axis=0)[:, 1:], np.diff(levels, axis=1)[1:]).sum()
    return float(2 * levels.sum() / max(outline, 1))
