"""What an image's tags say of how to show it: which way up, and the shape of its pixels."""

from typing import Any

from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import IFDRational, TiffImageFile

_TRANSPOSES = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = 5, 6, 7, 8
_NUMBERS = int, float, IFDRational
_NEARLY_SQUARE = 1.05  # such as a fine fax, 204 x 196 dpi: resampling it would only blur it
_MOST_OBLONG = 4  # 600 x 2400 dpi. Beyond it lie tags of which one was never set, such as 300 x 72


def upright(image: Image.Image) -> tuple[Image.Image, float]:
    """The current frame, decoded and turned as EXIF says, and its pixels' width over height."""
    is_turned = isinstance(image, TiffImageFile) and _is_sideways(image)
    image.load()
    exif = _exif(image)
    aspect = _pixel_aspect(*_resolution(image, exif))
    # Not `exif_transpose`, which writes the EXIF block anew, and fails on any odd tag in it.
    if (orientation := exif.get(Tag.Orientation)) in _TRANSPOSES:
        image = image.transpose(_TRANSPOSES[orientation])
    return image, 1 / aspect if is_turned or orientation in _SIDEWAYS else aspect


def _is_sideways(image: TiffImageFile) -> bool:
    """Pillow turns a TIFF as it loads, and drops the tag. After that, only the size tells."""
    stored = image.tag_v2.get(Tag.ImageWidth), image.tag_v2.get(Tag.ImageLength)
    return image.tag_v2.get(Tag.Orientation) in _SIDEWAYS or stored != image.size == stored[::-1]


def _exif(image: Image.Image) -> dict[int, Any]:
    """The tags that matter here. Viewers show a picture whose EXIF is malformed, and so do we."""
    tags: dict[int, Any] = {}
    try:
        exif = image.getexif()
        for tag in (Tag.Orientation, Tag.XResolution, Tag.YResolution):
            tags[tag] = exif.get(tag)
    except Exception:  # noqa: BLE001 - its parser raises anything from SyntaxError to struct.error
        return tags
    return tags


def _resolution(image: Image.Image, exif: dict[int, Any]) -> tuple[Any, Any]:
    """Pixels to a unit of length, across and down. Any unit will do, or none."""
    if isinstance(image, TiffImageFile):  # in Pillow 11, `info` may be an earlier page's
        return image.tag_v2.get(Tag.XResolution), image.tag_v2.get(Tag.YResolution)
    info = image.info
    # A JPEG's "dpi" comes last: if Pillow took it from EXIF, it is XResolution twice.
    for key in ("jfif_density", "aspect", "dpi", "resolution"):
        match info.get(key):
            case (across, down) if across != down or info.get("jfif_unit") or image.format == "PNG":
                return across, down
    return exif.get(Tag.XResolution), exif.get(Tag.YResolution)


def _pixel_aspect(across: Any, down: Any) -> float:
    # Pillow gives a fraction over 0 as NaN, which is not above 0 either.
    if not all(isinstance(each, _NUMBERS) and each > 0 for each in (across, down)):
        return 1.0
    across, down = float(across), float(down)
    is_oblong = _NEARLY_SQUARE < max(across, down) / min(across, down) <= _MOST_OBLONG
    return float(down / across) if is_oblong else 1.0
