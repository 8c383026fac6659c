"""One frame's ink, in the file's own pixels and in the square ones that models need."""

import math
from dataclasses import dataclass
from functools import cached_property

from molxlate.images.geometry import rescaled
from molxlate.images.ink import Pixels
from molxlate.images.picture import MAX_PIXELS


@dataclass(frozen=True, eq=False)
class Frame:
    stored: Pixels  # the ink in the file's own pixels, after EXIF rotation
    pixel_aspect: float = 1.0  # a pixel's width over its height
    colours: Pixels | None = None  # what `stored` was made from

    @cached_property
    def ink(self) -> Pixels:
        """The ink in square pixels. The coarser axis is stretched, so that no detail is lost."""
        if self.pixel_aspect == 1:
            return self.stored
        wider, taller = max(self.pixel_aspect, 1), max(1 / self.pixel_aspect, 1)
        fit = min(1, math.sqrt(MAX_PIXELS / (self.stored.size * wider * taller)))
        return rescaled(self.stored, wider * fit, taller * fit)

    @property
    def stretch(self) -> tuple[float, float]:
        """How many times wider and taller `ink` is than the file's picture."""
        return self.ink.shape[1] / self.stored.shape[1], self.ink.shape[0] / self.stored.shape[0]
