"""Reading one line of print with PaddleOCR's recogniser, which RapidOCR's wheel holds.

It knows Latin, Greek, Chinese and Japanese. It skips Korean, or takes it for Chinese, and still
reads the numbers between.
"""

from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime

from molxlate.images.geometry import rescaled
from molxlate.images.ink import Pixels

_MODEL = "rapidocr/models/PP-OCRv6_rec_small.onnx"
_HEIGHT, _STRIDE = 48, 8  # pixels: of the network's input, and to a step of its output
_MARGIN = 8


class Recognised(NamedTuple):
    text: str
    middles: list[float]  # of each character, in the ink's pixels
    confidence: float  # the mean over the characters


def recognise(ink: Pixels) -> Recognised:
    """Read a line that is cut close."""
    session, alphabet = _recogniser()
    scale = (_HEIGHT - 2 * _MARGIN) / len(ink)
    strip = cv2.copyMakeBorder(rescaled(ink, scale), *[_MARGIN] * 4, cv2.BORDER_CONSTANT)
    pixels = np.tile(1 - strip.astype(np.float32) / 127.5, (1, 3, 1, 1))
    chances = session.run(None, {"x": pixels})[0][0]  # (steps, alphabet)
    best = chances.argmax(axis=1)
    steps = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))  # CTC's decoding
    return Recognised(
        "".join(alphabet[index] for index in best[steps]),
        (((steps + 0.5) * _STRIDE - _MARGIN) / scale).tolist(),
        float(chances[steps, best[steps]].sum() / max(len(steps), 1)),
    )


@cache
def _recogniser() -> tuple[onnxruntime.InferenceSession, list[str]]:
    """RapidOCR itself is not imported: it is slow to start, and would also look for the lines."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # there is a process on every core
    options.enable_mem_pattern = False  # every line has its own length
    path = str(distribution("rapidocr").locate_file(_MODEL))
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return session, ["", *characters, " "]
