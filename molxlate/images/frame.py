"""One frame's ink, in the file's own pixels and in the square ones that models need."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from molxlate.images.geometry import rescaled
from molxlate.images.ink import Pixels
from molxlate.images.picture import MAX_PIXELS
from molxlate.result import Reading


@dataclass(frozen=True, eq=False)
class Frame:
    stored: Pixels  # the ink in the file's own pixels, after EXIF rotation
    pixel_aspect: float = 1.0  # a pixel's width over its height

    @cached_property
    def ink(self) -> Pixels:
        """The ink in square pixels. The coarser axis is stretched, so that no detail is lost."""
        if self.pixel_aspect == 1:
            return self.stored
        wider, taller = max(self.pixel_aspect, 1), max(1 / self.pixel_aspect, 1)
        fit = min(1, math.sqrt(MAX_PIXELS / (self.stored.size * wider * taller)))
        return rescaled(self.stored, wider * fit, taller * fit)

    def to_stored(self, reading: Reading) -> Reading:
        """A model's reading of `ink`, with its atoms in the file's own pixels."""
        return _moved(reading, self.ink, self.stored)

    def to_square(self, reading: Reading) -> Reading:
        """The reverse, for drawing a finished reading over `ink`."""
        return _moved(reading, self.stored, self.ink)


def _moved(reading: Reading, source: Pixels, target: Pixels) -> Reading:
    if source.shape == target.shape:
        return reading
    taller, wider = (new / old for new, old in zip(target.shape, source.shape, strict=True))
    atoms = (replace(atom, x=atom.x * wider, y=atom.y * taller) for atom in reading.atoms)
    return replace(reading, atoms=tuple(atoms))
