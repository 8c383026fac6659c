"""Roman numerals, whose Is are counted in the ink: OCR takes (III) for (II), and (I) for (1)."""

import re
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.text.words import Character, enclosing
from molxlate.results.reading import Box

# What OCR makes of a numeral and its brackets, before any suffix such as the "a-1" of "IIa-1".
_LIKE_NUMERAL = re.compile(
    r"(?!\d+(?:\b|[a-h]))([(\[]?[IVXivx1l|!DMO0umn]*[)\]]?)[a-h]?(?:[-.]\w+)*'?[)\]]?[.,:;]?"
)
_BOW, _FLAG = 0.04, 0.07  # how far the ends of a bracket and the flag of a 1 reach, in heights


def with_numeral(word: list[Character], dark: NDArray[np.bool_]) -> list[Character]:
    """The word, spelt anew if its shapes are a Roman numeral's. `dark` is its line."""
    like = _LIKE_NUMERAL.fullmatch("".join(character.text[-1:] for character in word))
    if not like or not like[1]:
        return word
    numeral, suffix = word[: len(like[1])], word[len(like[1]) :]
    left = int(numeral[0].box.x0)
    own = dark[:, left : int(word[-1].box.x1)]
    rows = np.flatnonzero(own.any(axis=1))
    if len(rows) < 10:
        return word
    # Serifs may join the Is, but then they could as well be the sides of an O.
    shapes = _shapes(own[rows[0] : rows[-1] + 1], may_touch=not re.search("[DMO0umn]", like[1]))
    shapes = [shape for shape in shapes if left + shape[2] <= numeral[-1].box.x1 + 1]
    while suffix and shapes and shapes[-1][0] == "?" and suffix[0].text == "-":
        shapes.pop()  # OCR places a hyphen too far to the right
    for end, bracket in (0, "("), (-1, ")"):  # a thin one may be broken, or nearly straight
        if shapes and like[1][end] == bracket and shapes[end][2] - shapes[end][1] < len(rows) / 4:
            shapes[end] = bracket, *shapes[end][1:]
    if re.search("[IVX]", like[1]):  # a stem that might be either is then no 1
        shapes = [(text.replace("1", "I"), start, stop) for text, start, stop in shapes]
    spelt: list[Character] = []
    for text, run in groupby(shapes, key=lambda shape: shape[0]):
        boxes = [Box(left + start, 0, left + stop, len(dark)) for _, start, stop in run]
        if text:
            spelt += [Character(text, box) for box in boxes]
        else:
            spelt += _slanted(numeral, enclosing(boxes), dark)
    text = "".join(character.text for character in spelt)
    is_numeral = re.fullmatch(r"\(?(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})\)?", text)
    return [*spelt, *suffix] if is_numeral else word


def _slanted(read: list[Character], box: Box, dark: NDArray[np.bool_]) -> list[Character]:
    """The Vs and Xs that OCR read in a box. It takes (V) for (M), so a point below is a V too."""
    own = [
        one
        for one in read
        if one.text.upper() in ("V", "X") and box.x0 < sum(one.box[::2]) / 2 < box.x1
    ]
    y, x = np.nonzero(dark[:, int(box.x0) : int(box.x1)])
    is_pointed = np.ptp(x[y >= y.max() - 0.2 * np.ptp(y)]) < 0.5 * np.ptp(x) > 0.25 * np.ptp(y)
    upper = [Character(one.text.upper(), one.box) for one in own]
    return upper or [Character("V" if is_pointed else "?", box)]


def _shapes(dark: NDArray[np.bool_], may_touch: bool) -> list[tuple[str, int, int]]:
    """Each stroke, as "I", "1", a bracket, "" if it slants or else "?", with its columns."""
    height = len(dark)
    band = np.s_[round(0.18 * height) : round(0.62 * height)]  # clear of the serifs
    owners = cv2.connectedComponents(dark.astype(np.uint8))[1]
    edges = np.flatnonzero(np.diff(dark[band].any(axis=0), prepend=0, append=0))
    shapes = []
    for start, stop in edges.reshape(-1, 2).tolist():
        piece = owners == owners[band, start:stop].max()
        y, x = np.nonzero(piece)
        is_stem = (dark[band, start:stop].mean(axis=0) > 0.9).sum() >= 0.5 * (stop - start)
        if np.ptp(y) < 0.6 * height or y.min() > 0.15 * height:  # a comma, or a small i or v
            text = "?"
        elif np.ptp(x) > 0.55 * height or piece[band].any(axis=0).sum() > stop - start:
            text = "I" if is_stem and may_touch and stop - start < 0.3 * height else ""
        else:
            text = _stroke(x / height, y / height)
        shapes.append((text if is_stem or text not in ("I", "1") else "", start, stop))
    return shapes


def _stroke(x: NDArray[np.float64], y: NDArray[np.float64]) -> str:
    """What a narrow piece of ink is, from its points, which are in heights of the word."""
    sixths = np.minimum(6 * (y - y.min()) // np.ptp(y), 5)
    top, waist, bottom = x[sixths < 2], x[sixths == 3], x[sixths == 5]
    bows = x[sixths == 0].mean() - waist.mean(), bottom.mean() - waist.mean()
    if min(bows) > _BOW or max(bows) < -_BOW:
        return "(" if bows[0] > 0 else ")"
    flag = (waist.min() - top.min()) - (top.max() - waist.max())  # a 1 has one, to the left
    has_foot = bottom.min() < waist.min() and bottom.max() > waist.max()
    # A 1 whose flag is faint is still told by its top right.
    lacks_serif = has_foot and top.max() - waist.max() < 0.4 * (bottom.max() - waist.max())
    return "?" if abs(flag) >= _FLAG else "1" if lacks_serif else "I"
