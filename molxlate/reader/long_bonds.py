"""Bonds that pass more atoms than the linker looks at: a thin, straight stroke between two."""

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.reader.crop import Floats

_INKED = 90  # of 255
_ALONG = np.linspace(0.1, 0.9, 41)
_BESIDE = 0.2  # bond lengths from the stroke, where paper is blank and no other atom lies


def long_bonds(
    ink: Pixels, points: Floats, is_open: NDArray[np.bool_], bond_length: float
) -> NDArray[np.intp]:
    """(P, 2): those of the pairs marked in `is_open`, (N, N), that such a stroke joins."""
    places, pairs = points @ (1, 1j), np.argwhere(np.triu(is_open, 1))
    darkest = np.asarray(cv2.dilate(ink, np.ones((2, 2), np.uint8)), np.uint8)

    def inked(along: Floats, across: float = 0.0) -> NDArray[np.bool_]:
        start, stop = places[pairs.T, None]
        step = stop - start
        # A pixel of `darkest` stands for the four around its top left corner.
        at = start + step * along + (0.5 + 0.5j)
        if across:
            at += step * (1j * across * bond_length) / abs(step)
        pixels = np.ravel_multi_index((at.imag.astype(int), at.real.astype(int)), ink.shape, "clip")
        return np.asarray(darkest.take(pixels) > _INKED)

    for along in (_ALONG[20:21], _ALONG[::10], _ALONG):  # most pairs fail at the first
        if not len(pairs := pairs[inked(along).all(axis=1)]):
            return pairs
    pairs = pairs[(inked(_ALONG, _BESIDE) | inked(_ALONG, -_BESIDE)).mean(axis=1) < 0.4]
    start, stop = places[pairs.T, None]
    others = (places - start) / (stop - start)  # (P, N): along the stroke and across it
    is_passed = abs(others.real - 0.5) < 0.45
    is_near = abs(others.imag) * abs(stop - start) < _BESIDE * bond_length
    return np.asarray(pairs[~(is_passed & is_near).any(axis=1)])
