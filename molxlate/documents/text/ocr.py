"""Reading one line of print with PaddleOCR's recogniser, which RapidOCR's wheel holds.

It knows Latin, Greek, Chinese and Japanese. It skips Korean, or takes it for Chinese, and still
reads the numbers between.
"""

from functools import cache
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from molxlate.documents.text.numerals import with_numeral
from molxlate.documents.text.words import Character, enclosing, plain, split
from molxlate.images.geometry import rescaled
from molxlate.images.ink import Pixels
from molxlate.reader.runtime import open_session
from molxlate.results.reading import Box

_MODEL = "rapidocr/models/PP-OCRv6_rec_small.onnx"
_HEIGHT, _STRIDE = 48, 8  # pixels: of the network's input, and to a step of its output
_MARGIN = 10
_DARK = 120


class Recognised(NamedTuple):
    words: list[list[Character]]
    confidence: float  # the mean over the characters


def recognise(ink: Pixels) -> Recognised:
    """Read a line that is cut close."""
    session, alphabet = _recogniser()
    scale = (_HEIGHT - 2 * _MARGIN) / len(ink)
    strip = np.pad(rescaled(ink, scale), _MARGIN)
    pixels = np.tile(1 - strip.astype(np.float32) / 127.5, (1, 3, 1, 1))
    chances = session.run(None, {"x": pixels})[0][0]  # (steps, alphabet)
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))  # CTC's decoding
    texts = [alphabet[index] for index in best[steps]]
    middles = (((steps + 0.5) * _STRIDE - _MARGIN) / scale).clip(0, ink.shape[1] - 1)
    words = _spelt(texts, middles, ink)
    confidence = float(chances[steps, best[steps]].sum() / max(len(steps), 1))
    # Without serifs these are bare bars. They were counted, and a bond's lines would be thinner.
    spelling = " ".join("".join(character.text for character in word) for word in words)
    is_counted = spelling in ("II", "III") and (ink > _DARK).mean() > 0.45
    return Recognised(words, max(confidence, 0.9 * is_counted))


@cache
def _recogniser() -> tuple[onnxruntime.InferenceSession, list[str]]:
    """RapidOCR itself is not imported: it is slow to start, and would also look for the lines."""
    session = open_session(Path(str(distribution("rapidocr").locate_file(_MODEL))))
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return session, ["", *map(plain, characters), " "]


def _spelt(texts: list[str], middles: NDArray[np.float64], ink: Pixels) -> list[list[Character]]:
    """The network says only roughly where characters are, so they part where there is least ink."""
    letters = [index for index, text in enumerate(texts) if text != " "]
    columns, cuts = ink.sum(axis=0) / 255, [0]
    for left, right in pairwise(middles[letters]):
        between = np.arange(int(left), int(right) + 1)
        off_centre = abs(between - (left + right) / 2) / 4
        cuts.append(int(between[np.argmin(columns[between] + off_centre)]))
    spans = dict(zip(letters, pairwise([*cuts, len(columns)]), strict=False))
    characters = []
    for index, text in enumerate(texts):
        start, stop = spans.get(index, (0, 0))
        characters.append(Character(text, Box(start, 0, stop, len(ink))))
    dark = ink > _DARK
    words = [with_numeral(word, dark) for word in split(characters)]
    return [[Character(text, _trimmed(box, dark)) for text, box in word] for word in words]


def _trimmed(box: Box, dark: NDArray[np.bool_]) -> Box:
    """The box of the ink between two columns, without the edges of the letters to each side."""
    start, stop = int(box.x0), int(max(box.x1, box.x0 + 1))
    _, _, stats, _ = cv2.connectedComponentsWithStats(dark[:, start:stop].astype(np.uint8))
    pieces = stats[1:][stats[1:, 4] >= 0.3 * stats[1:, 4].max(initial=0)].tolist()
    boxes = [Box(start + x, y, start + x + width, y + height) for x, y, width, height, _ in pieces]
    return enclosing(boxes or [box])
