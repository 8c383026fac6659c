"""Open a picture's file and list its frames, or raise an error that names the cause."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import IO, cast

from PIL import Image, UnidentifiedImageError

from molxlate.core.errors import ImageError
from molxlate.images import formats
from molxlate.images.formats import HEAD, format_by_content, format_by_name
from molxlate.images.picture import MAX_PIXELS, MAX_SIDE
from molxlate.images.tiff import tiff_pages

_TOO_LARGE = f"image is too large: the limit is {MAX_PIXELS:,} pixels"


@contextmanager
def opened(picture: object) -> Iterator[tuple[Image.Image, Sequence[int | ImageError]]]:
    """An image, not yet decoded, and for each frame what to `seek`, or why it is lost."""
    with open_file(picture) as file:
        with decoding():
            if not (head := file.read(HEAD)):
                raise ImageError("file is empty")
            found = format_by_content(head) or format_by_name(getattr(file, "name", ""))
            image = _open_image(file, found)
            places = _places(image, file)
        yield image, places


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever Pillow raises into an `ImageError`."""
    try:
        with warnings.catch_warnings():
            # Pillow warns only far above MAX_PIXELS, where the image is refused anyway.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            # Of odd tags, which either do no harm or lead to an error that names the file.
            warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
            yield
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        known = ", ".join(each.name for each in formats.READ)
        raise ImageError(f"not an image ({known}), or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except Exception as error:  # on damaged files, decoders raise anything from OSError to KeyError
        raise ImageError(f"image is truncated or damaged: {error}".strip()) from error


def check_size(width: int, height: int) -> None:
    size = f"and it has {width:,} x {height:,}"
    if width * height > MAX_PIXELS:
        raise ImageError(f"{_TOO_LARGE}, {size}")
    if max(width, height) > MAX_SIDE:
        raise ImageError(f"image is too large: the limit is {MAX_SIDE:,} pixels a side, {size}")
    if width * height == 0:
        raise ImageError("image is empty")


def open_file(picture: object) -> IO[bytes]:
    if isinstance(picture, bytes | bytearray | memoryview):
        return BytesIO(picture)
    if not isinstance(picture, str | os.PathLike):
        kind = type(picture).__name__
        raise TypeError(f"a picture is a path, bytes, a Pillow image or an array, not {kind}")
    try:
        return open(os.fsdecode(picture), "rb")
    except OSError as error:
        raise ImageError(f"cannot open file: {error.strerror}") from error


def _open_image(file: IO[bytes], found: formats.Format | None) -> Image.Image:
    """The libraries beyond Pillow are imported only for the files that need them."""
    if found is formats.SVG:
        from molxlate.images.svg import SvgImage

        return SvgImage(file)
    if found is formats.HEIC:
        from pi_heif import HeifImageFile

        file.seek(0)
        # It is not registered, which would change the caller's own Pillow.
        return cast(Image.Image, HeifImageFile(file))
    if found is formats.PDF:
        raise ImageError("file is a PDF: find its structures with `molxlate extract`")
    if found and found in formats.UNREAD:
        raise ImageError(f"file is {found.name}: save the structure as a PNG first")
    return Image.open(file, formats=[each.name for each in formats.PILLOW])


def _places(image: Image.Image, file: IO[bytes]) -> Sequence[int | ImageError]:
    if image.format == "TIFF":
        return tiff_pages(file)
    if image.format == "MPO":  # a camera's JPEG, whose other frames are previews and depth maps
        return [0]
    places = range(getattr(image, "n_frames", 1))
    # Pillow takes the end of the file for a GIF's trailer. A still one has no frames to lose.
    if image.format == "GIF" and (len(places) > 1 or "loop" in image.info):
        file.seek(max(0, file.seek(0, os.SEEK_END) - 64))  # some writers pad it
        if b"\0;" not in file.read():
            return [*places, ImageError("image is truncated: the GIF's later frames are lost")]
    return places
