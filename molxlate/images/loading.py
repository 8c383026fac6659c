"""Files, bytes, Pillow images and arrays to ink maps, or to an error that names the cause."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from molxlate.images.ink import Pixels, to_ink
from molxlate.images.picture import FORMATS, MAX_PIXELS, ImageError, Picture

_TOO_LARGE = f"image is too large: the limit is {MAX_PIXELS:,} pixels"


def load_ink(picture: Picture) -> Pixels:
    """The ink map of a picture that has one frame: 0 for paper, 255 for full ink."""
    return to_ink(load_pixels(picture))


def load_pixels(picture: Picture) -> Pixels:
    """The grey, RGB or RGBA pixels of a picture that has one frame."""
    if isinstance(picture, np.ndarray):
        return _array_pixels(picture)
    if isinstance(picture, Image.Image):
        return _image_pixels(picture)
    with _open(picture) as image:
        if (frames := _frames_in(image)) > 1:
            raise ImageError(
                f"file has {frames} frames: read them with `predict`, "
                "or with `read_many(..., every_frame=True)`"
            )
        return _image_pixels(image)


def load_frames(picture: Picture, *, several: bool = True) -> Iterator[Pixels | ImageError]:
    """The ink map of each frame in turn, or the error in its place, so one spoils no other.

    Without `several`, a file that has more than one frame gives a single error.
    """
    try:
        if not several or isinstance(picture, np.ndarray | Image.Image):
            yield load_ink(picture)
            return
        with _open(picture) as image:
            for index in range(_frames_in(image)):
                try:
                    with _decoding():
                        image.seek(index)
                    yield to_ink(_image_pixels(image))
                except ImageError as error:
                    yield error
    except ImageError as error:
        yield error


def count_frames(picture: Picture) -> int:
    """How many frames a file has, from its headers alone."""
    with _open(picture) as image:
        return _frames_in(image)


@contextmanager
def _open(picture: Picture) -> Iterator[Image.Image]:
    """Open an image without decoding its pixels."""
    with _open_file(picture) as file:
        with _decoding(), warnings.catch_warnings():
            start = file.read(5)
            if not start:
                raise ImageError("file is empty")
            if start == b"%PDF-":
                raise ImageError("file is a PDF: save the structure as an image first")
            # Pillow warns only far above MAX_PIXELS, where the image is refused anyway.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(file, formats=tuple(FORMATS))
        yield image


def _open_file(picture: Picture) -> IO[bytes]:
    if isinstance(picture, bytes | bytearray | memoryview):
        return BytesIO(picture)
    if not isinstance(picture, str | PathLike):
        kind = type(picture).__name__
        raise TypeError(f"a picture is a path, bytes, a Pillow image or an array, not {kind}")
    try:
        return open(picture, "rb")
    except OSError as error:
        raise ImageError(f"cannot open file: {error.strerror}") from error


@contextmanager
def _decoding() -> Iterator[None]:
    """Turn whatever Pillow raises into an `ImageError`."""
    try:
        yield
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        known = ", ".join(FORMATS)
        raise ImageError(f"not an image ({known}), or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except Exception as error:  # on damaged files, decoders raise anything from OSError to KeyError
        raise ImageError(f"image is truncated or damaged: {error}") from error


def _frames_in(image: Image.Image) -> int:
    if image.format == "MPO":  # a camera's JPEG, whose other frames are previews and depth maps
        return 1
    with _decoding():
        return getattr(image, "n_frames", 1)


def _image_pixels(image: Image.Image) -> Pixels:
    """Decode the current frame, upright, as grey, RGB or RGBA."""
    _check_size(*image.size)
    with _decoding():
        image.load()
        if image.getexif():  # without EXIF, `exif_transpose` would only make a copy
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits, not scale them
            return _to_bytes(np.asarray(image))
        opaque_mode = "L" if image.mode in ("1", "L") else "RGB"
        mode = "RGBA" if image.has_transparency_data else opaque_mode
        return np.asarray(image if image.mode == mode else image.convert(mode))


def _array_pixels(array: NDArray[Any]) -> Pixels:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not is_picture or array.size == 0 or array.dtype.kind not in "buif":
        raise ImageError(
            "an image array holds numbers, as (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.dtype} as {array.shape}"
        )
    _check_size(array.shape[1], array.shape[0])
    if array.shape[2:] == (2,):  # grey and alpha
        array = array[..., [0, 0, 0, 1]]
    return np.ascontiguousarray(_to_bytes(array))


def _to_bytes(array: NDArray[Any]) -> Pixels:
    """Stretch values to 0..255: their type does not say whether white is 1, 255, 4095 or 65535."""
    if array.dtype == np.uint8:
        return array
    if not np.isfinite(array).all():
        raise ImageError("image has values that are not finite")
    values: NDArray[Any] = array.astype(np.float64 if array.itemsize > 4 else np.float32)
    values /= 2  # or the range might overflow
    values -= values.min()
    values /= values.max() or 1
    values *= 255
    return np.asarray(np.rint(values), np.uint8)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{_TOO_LARGE}, and it has {width:,} x {height:,}")
    if width * height == 0:
        raise ImageError("image is empty")
