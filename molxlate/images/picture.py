"""What counts as a picture. Free of NumPy and Pillow, which only workers need to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from molxlate.core.paths import StrPath

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

Picture: TypeAlias = "StrPath | bytes | Image | NDArray[Any]"

MAX_PIXELS = 40_000_000  # an A4 page at 600 dpi has 35 million
MAX_SIDE = 65_535  # JPEG's own limit. Buffers for rows and margins make a thinner strip cost more
MAX_SVG_BYTES = 20_000_000  # as a tree, it takes some fifty times as much
MAX_TIFF_PAGES = 2_000  # libtiff passes all the pages to decode one, so the time is quadratic


@dataclass(frozen=True, eq=False)
class Raster:
    """A decoded picture: upright grey, RGB or RGBA bytes."""

    pixels: "NDArray[Any]"
    pixel_aspect: float = 1.0  # a pixel's width over its height

    @property
    def nbytes(self) -> int:
        return self.pixels.nbytes
