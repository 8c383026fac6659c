"""From a line's characters and its ink to words, with their weight and their superscripts."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from molxlate.images.ink import Pixels
from molxlate.results.reading import Box

_BOLD = 0.15  # a stroke's width, in heights of a capital
_RAISED = str.maketrans("0123456789abcdefghinopst", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱⁿᵒᵖˢᵗ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212\u00ad", "-"))


class Character(NamedTuple):
    text: str
    box: Box  # in the pixels of its line


class Word(NamedTuple):
    text: str  # with Unicode's superscripts and subscripts, as in R¹ and CF₃
    box: Box
    is_bold: bool


def plain(text: str) -> str:
    """Without superscripts, subscripts, ligatures or wide forms, and with ASCII's hyphen."""
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


def enclosing(boxes: Iterable[Box]) -> Box:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return Box(min(x0), min(y0), max(x1), max(y1))


def split(characters: Sequence[Character]) -> list[list[Character]]:
    """The characters between spaces."""
    runs = groupby(characters, key=lambda character: character.text.isspace())
    return [list(run) for is_space, run in runs if not is_space]


def to_words(spelt: Sequence[Sequence[Character]], ink: Pixels) -> list[Word]:
    top, base = _capitals([character for word in spelt for character in word], len(ink))
    words = []
    for word in spelt:
        box = enclosing(character.box for character in word)
        stroke = _stroke_width(ink[:, max(int(box.x0), 0) : int(box.x1) + 1])
        text = "".join(_scripted(character, top, base) for character in word)
        words.append(Word(text, box, stroke > _BOLD * (base - top)))
    return words


def _capitals(characters: Sequence[Character], height: int) -> tuple[float, float]:
    """The top and the baseline of capitals, digits and tall letters, but not of small ones."""
    tall = [box for text, box in characters if text.isupper() or text.isdigit() or text in "bdhkl"]
    if not tall:
        return 0, height
    usual = np.quantile([box.y1 - box.y0 for box in tall], 0.75, method="higher")
    top, base = np.median([box[1::2] for box in tall if box.y1 - box.y0 >= 0.87 * usual], axis=0)
    return top, base


def _scripted(character: Character, top: float, base: float) -> str:
    text, (_, y0, _, y1) = plain(character.text), character.box
    upper, lower = (np.subtract((y0, y1), top) / max(base - top, 1)).tolist()  # 1 is the baseline
    if upper < 0.15 and 0.3 < lower < 0.78:
        is_letter = text == "'" and lower - upper > 0.52  # OCR's guess at a footnote's small mark
        return "*" if is_letter else text.translate(_RAISED)
    return text.translate(_LOWERED) if upper > 0.22 and lower > 1.08 else text


def _stroke_width(ink: Pixels) -> float:
    """Twice the area over the length of the outline, neither of which blur changes."""
    levels = np.pad(ink, 1).astype(np.float32)
    outline = np.hypot(np.diff(levels, axis=0)[:, 1:], np.diff(levels, axis=1)[1:]).sum()
    return float(2 * levels.sum() / max(outline, 1))
