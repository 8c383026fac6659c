"""Decode a JPEG 2000 that has more than 8 bits a colour, whose white Pillow rounds up to black."""

import cv2
import numpy as np
from PIL import Image

from molxlate.images.ink import Pixels

_CODESTREAM = b"\xffO\xffQ"
_DEPTH = 42  # bytes from there to the first channel's bits, less one


def deep_colours(image: Image.Image) -> Pixels | None:
    """RGB or RGBA bytes, by OpenCV. None for any other image, or one that is already decoded."""
    file = getattr(image, "fp", None)
    if image.format != "JPEG2000" or image.mode not in ("RGB", "RGBA") or file is None:
        return None
    file.seek(0)
    data = file.read()
    if (bits := data[data.index(_CODESTREAM) + _DEPTH] + 1) <= 8:
        return None
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("its colours cannot be decoded")
    order = [2, 1, 0, 3][: pixels.shape[2]]  # OpenCV's is BGRA
    return np.ascontiguousarray(pixels[..., order] >> (bits - 8), np.uint8)
