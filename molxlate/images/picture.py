"""What counts as a picture. Free of NumPy and Pillow, which only workers need to import."""

from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

StrPath: TypeAlias = str | PathLike[str]
Picture: TypeAlias = "StrPath | bytes | Image | NDArray[Any]"

# Pillow's names. The list is closed because some of its other decoders run outside programs.
FORMATS = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "GIF": (".gif",),
    "BMP": (".bmp",),
    "PPM": (".pbm", ".pgm", ".ppm", ".pnm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}

MAX_PIXELS = 40_000_000  # an A4 page at 600 dpi has 35 million


class ImageError(ValueError):
    """A picture cannot be read. The message names the cause."""
