"""A hand's strokes and letters: no two alike, and none quite straight."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.synth.drawing import Glyph
from molxlate.synth.lettering import Lettering, PlacedLetter, Shape, printed_shape
from molxlate.synth.strokes import StrokeStyle

_TRACED_HEIGHT = 56  # pixels: a font's capitals, as they are thinned
_ALONG = np.linspace(0, 1, 9)
_RING = [(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)]  # from the top


@dataclass(frozen=True)
class HandStrokeStyle(StrokeStyle):
    """Lines bow, and overshoot or fall short. `shakiness` is about 1 for an ordinary hand."""

    rng: Random = field(default_factory=Random)
    shakiness: float = 1.0

    def line(self, ink: NDArray[np.uint8], *points: complex) -> None:
        if len(points) != 2:
            super().line(ink, *points)
            return
        start, stop = points
        slip, bow, ripple = (self.shakiness * share for share in (0.035, 0.03, 0.01))
        first, last = (complex(self.rng.gauss(0, slip), self.rng.gauss(0, slip / 2)) for _ in "ab")
        across = self.rng.gauss(0, bow) * np.sin(np.pi * _ALONG)
        across += self.rng.gauss(0, ripple) * np.sin(np.pi * _ALONG * self.rng.uniform(2, 4))
        path = (
            start + (stop - start) * (first + (1 + last - first) * _ALONG + 1j * across)
        ).tolist()
        if self.rng.random() < 0.08 * self.shakiness:  # the hook of a pen that lifts late
            path.append(path[-1] + (stop - start) * cmath.rect(0.06, self.rng.uniform(1.5, 4.8)))
        super().line(ink, *path)

    def circle(self, ink: NDArray[np.uint8], centre: complex, radius: float) -> None:
        rng = self.rng
        angles = rng.uniform(0, 6.3) + np.linspace(0, rng.uniform(5.8, 6.9), 30)
        radii = 1 + rng.gauss(0, 0.08) * np.sin(2 * angles) + np.linspace(0, rng.gauss(0, 0.1), 30)
        self.line(ink, *(centre + radius * radii * np.exp(1j * angles)).tolist())


@dataclass(frozen=True)
class Handwriting(Lettering):
    """Each character follows the middle line of its shape in one of `fonts`, bent a little."""

    rng: Random = field(default_factory=Random)
    fonts: Sequence[Path] = ()
    width: float = 2.0  # of a stroke
    slant: float = 0.0
    breadth: float = 1.0
    tilt: float = 0.0  # radians clockwise, of each letter and of a short label's line
    _shapes: dict[tuple[int, str], Shape] = field(default_factory=dict, init=False)

    def shape(self, cap_height: int, character: str) -> Shape:
        if (cap_height, character) not in self._shapes:
            self._shapes[cap_height, character] = self._written(cap_height, character)
        return self._shapes[cap_height, character]

    def write(
        self, ink: NDArray[np.uint8], letters: list[PlacedLetter], at: complex, clearing: int = 0
    ) -> list[Glyph]:
        wander, slope = 0.06 * self.cap_height, self.rng.gauss(self.tilt, 0.06)
        furthest = 4 * wander + min(abs(self.tilt), 0.4) * self.cap_height
        uneven = [
            letter._replace(
                baseline=letter.baseline
                + self.rng.triangular(-2 * wander, 2 * wander)
                + float(np.clip(slope * letter.left, -furthest, furthest))
            )
            for letter in letters
        ]
        return super().write(ink, uneven, at, clearing)

    def _written(self, cap_height: int, character: str) -> Shape:
        rng = self.rng
        font = rng.choice(self.fonts) if rng.random() < 0.5 else self.font
        path, advance = _middle_line(font, character)  # in cap heights, from the baseline
        size = cap_height * rng.uniform(0.85, 1.4 if character.islower() else 1.15)
        if not len(path):
            return Shape(np.zeros((0, 0), np.uint8), 0, 0, advance * size)
        for _ in range(2):
            wave = (path * cmath.rect(rng.uniform(2, 5), rng.uniform(0, 6.3))).real
            path = path + np.sin(wave + rng.uniform(0, 6.3)) * cmath.rect(
                rng.uniform(0.02, 0.07), rng.uniform(0, 6.3)
            )
        lean = (self.slant + rng.gauss(0, 0.08)) * (path.imag + 0.5)
        path = size * (self.breadth * path.real - lean + 1j * path.imag)
        path += (path - path.mean()) * (cmath.rect(1, self.tilt) - 1)

        # Twice as large, and then halved, for smooth edges.
        pad = round(self.width) + 1
        left, top = int(path.real.min()) - pad - 1, int(path.imag.min()) - pad - 1
        columns, rows = (2 * (path.real - left)).astype(int), (2 * (path.imag - top)).astype(int)
        sides = [2 * (int(own.max()) // 2 + pad) for own in (rows, columns)]
        large = np.zeros(sides, np.uint8)
        large[rows, columns] = 255
        tip = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(3, round(2 * self.width)),) * 2)
        mask = cv2.resize(
            cv2.dilate(large, tip), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
        )
        return Shape(np.asarray(mask, np.uint8), left, top, advance * size * self.breadth)


@lru_cache(maxsize=8192)
def _middle_line(font: Path, character: str) -> tuple[NDArray[Any], float]:
    """The points of a character's skeleton, and its advance."""
    shape = printed_shape(font, _TRACED_HEIGHT, character)
    rows, columns = np.nonzero(_thinned(np.pad(shape.mask > 100, 1)))
    path = columns + shape.left + 1j * (rows + shape.top)
    return path / _TRACED_HEIGHT, shape.advance / _TRACED_HEIGHT


def _thinned(inked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Zhang and Suen's thinning. OpenCV has it only in its contrib build."""
    while True:
        before = inked
        for sides in (((0, 2, 4), (2, 4, 6)), ((0, 2, 6), (0, 4, 6))):
            ring = np.stack([np.roll(inked, (-down, -right), (0, 1)) for down, right in _RING])
            count, rises = ring.sum(axis=0), (~ring & np.roll(ring, -1, axis=0)).sum(axis=0)
            is_inner = ring[list(sides[0])].all(axis=0) | ring[list(sides[1])].all(axis=0)
            inked = inked & ~((count >= 2) & (count <= 6) & (rises == 1) & ~is_inner)
        if (inked == before).all():
            return inked
