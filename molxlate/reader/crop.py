"""An upright drawing, and the crop of it that the spotter takes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from molxlate.images.geometry import window
from molxlate.reader.inputs import at_working_scale, inked_box
from molxlate.reader.vocabulary import ALIGNMENT, BOND_LENGTH
from molxlate.results.reading import Kind

Floats = NDArray[np.floating[Any]]

MOST_PIXELS = 2000 * 2000  # at the working scale: about 80 bonds each way
_MARGIN = 8


class NothingToRead(ValueError):  # noqa: N818
    """The picture does not hold one structure of a size that can be read."""

    def __init__(self, message: str, kind: Kind = Kind.NO_STRUCTURE) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True)
class Crop:
    """Lengths and points are in the pixels of `ink`, unless they are said to be scaled."""

    ink: NDArray[np.uint8]
    bond_length: float
    scaled: NDArray[np.uint8]  # the inked part, at the working scale
    corner: Floats  # (2,): of `scaled`
    pixel: Floats  # (2,): the size of one of its pixels
    margins: Floats  # (4,): blank paper to the right of, below, to the left of and above the ink

    @classmethod
    def of(
        cls, ink: NDArray[np.uint8], bond_length: float, working_length: int = BOND_LENGTH
    ) -> Self:
        """`working_length` is the bond length in the manifest of the reader that it is for."""
        if ink.size * (working_length / bond_length) ** 2 > 16 * MOST_PIXELS:
            raise NothingToRead("the marks are too small, in so large a picture, to be a structure")
        scaled = at_working_scale(ink, bond_length, working_length)
        left, top, width, height = inked_box(scaled)
        if width * height > MOST_PIXELS:
            raise NothingToRead("the ink spreads too far to be one structure")
        pixel = np.divide(ink.shape, scaled.shape)[::-1]
        beyond = np.subtract(scaled.shape[::-1], (left + width, top + height))
        margins = np.concatenate([beyond * pixel, pixel * (left, top)])
        wide, tall = _aligned(width), _aligned(height)
        left, top = left - (wide - width) // 2, top - (tall - height) // 2
        scaled = window(scaled, left, top, wide, tall)
        return cls(ink, bond_length, scaled, pixel * (left, top), pixel, margins)

    def from_scaled(self, points: Floats) -> Floats:
        return points * self.pixel + self.corner

    def to_scaled(self, points: Floats) -> Floats:
        return (points - self.corner) / self.pixel

    def room(self, points: Floats) -> Floats:
        """(N, 4): the distance from each point to each edge, in the order of `margins`."""
        return np.concatenate([self.ink.shape[::-1] - points, points], axis=1)


def _aligned(side: int) -> int:
    return -(-(side + 2 * _MARGIN) // ALIGNMENT) * ALIGNMENT
