"""A page of a PDF, or a picture, as something to render at any scale.

A page is measured as it is shown, from its top left: in points if it is a PDF's, or else in pixels.
"""

import math
from typing import Protocol

import cv2
import numpy as np
import pypdfium2

from molxlate.images.ink import Pixels
from molxlate.results.reading import Box

_DARKEST_TINT = 150  # of 255, in any channel: the detector has learnt paler paper
_PAPER_SAMPLES, _PAPER_WINDOW = 250, 11  # along a page, and across a patch of one colour


class PageSource(Protocol):
    @property
    def size(self) -> tuple[float, float]:
        """The width and the height."""

    @property
    def finest_scale(self) -> float:
        """Rendering at a larger one shows no more."""

    def render(self, scale: float, box: Box | None = None) -> Pixels:
        """A part of the page, or all of it, at `scale` pixels to the unit: grey or RGB."""

    def colours(self, box: Box) -> Pixels:
        """A small part of the page, in RGB."""


def in_fractions(box: Box, page: PageSource) -> Box:
    return Box(*(edge / side for edge, side in zip(box, page.size * 2, strict=True)))


def on_white(pixels: Pixels) -> Pixels:
    """A page with any dark or strongly coloured paper made white, and the ink on that dark."""
    step = max(4, max(pixels.shape) // _PAPER_SAMPLES)
    sample = np.ascontiguousarray(pixels[::step, ::step])
    if (cv2.blur(_is_dark(sample), (_PAPER_WINDOW,) * 2) > 127).mean() < 0.01:
        return pixels  # a logo or a bar is no paper
    paper = np.asarray(cv2.medianBlur(sample, _PAPER_WINDOW), np.uint8)
    paper[_is_dark(paper) == 0] = 255
    spread = cv2.resize(paper, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return ~np.asarray(cv2.absdiff(pixels, spread), np.uint8)


def _is_dark(pixels: Pixels) -> Pixels:
    """255 where any channel is."""
    return ~np.asarray(cv2.inRange(pixels, (_DARKEST_TINT,) * 4, (255,) * 4), np.uint8)


class PdfPage:
    finest_scale = math.inf

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.pdf_page = page
        self.size: tuple[float, float] = page.get_size()

    def render(self, scale: float, box: Box | None = None) -> Pixels:
        width, height = self.size
        crop = (box.x0, height - box.y1, width - box.x1, box.y0) if box else (0, 0, 0, 0)
        bitmap = self.pdf_page.render(scale=scale, crop=crop, rev_byteorder=True)
        return np.asarray(bitmap.to_numpy())

    def colours(self, box: Box) -> Pixels:
        return self.render(4, box)[..., :3]


class PicturePage:
    finest_scale = 1.0

    def __init__(self, ink: Pixels, pixels: Pixels | None = None) -> None:
        self.ink, self._pixels = ink, pixels
        self.size: tuple[float, float] = len(ink[0]), len(ink)

    def render(self, scale: float, box: Box | None = None) -> Pixels:
        x0, y0, x1, y1 = map(round, box or (0, 0, *self.size))
        size = max(1, round((x1 - x0) * scale)), max(1, round((y1 - y0) * scale))
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        return ~np.asarray(cv2.resize(self.ink[y0:y1, x0:x1], size, interpolation=method), np.uint8)

    def colours(self, box: Box) -> Pixels:
        if self._pixels is None or self._pixels.ndim == 2:
            return np.dstack([self.render(1, box)] * 3)
        x0, y0, x1, y1 = map(round, box)
        return self._pixels[y0:y1, x0:x1, :3]
