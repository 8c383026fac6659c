"""Files, bytes, Pillow images and arrays to ink maps, or to an error that names the cause."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from molxlate.core.errors import ImageError
from molxlate.images.files import check_size, decoding, opened
from molxlate.images.frame import Frame
from molxlate.images.ink import Pixels, to_ink
from molxlate.images.jpeg2000 import deep_colours
from molxlate.images.metadata import upright
from molxlate.images.picture import Picture, Raster


def load_ink(picture: Picture) -> Pixels:
    """The ink map of a picture that has one frame, in square pixels: 0 is paper, 255 full ink."""
    return load_frame(picture).ink


def load_frame(picture: "Picture | Raster") -> Frame:
    """The only frame of a picture."""
    return _frame(_raster(picture))


def each_frame(
    picture: "Picture | Raster", *, several: bool = True
) -> Iterator[Frame | ImageError]:
    """Each frame in turn, or the error in its place, so one spoils no other.

    Without `several`, a file that has more than one frame gives a single error.
    """
    try:
        if not several or isinstance(picture, np.ndarray | Image.Image | Raster):
            yield load_frame(picture)
            return
        with opened(picture) as (image, places):
            for place in places:
                try:
                    _seek(image, place)
                except ImageError as error:
                    if image.format != "TIFF":  # an animation's frames build on one another
                        raise ImageError(f"{error}. No later frame was read") from error
                    yield error
                    continue
                try:
                    yield _frame(_image_raster(image))
                except ImageError as error:
                    yield error
    except ImageError as error:
        yield error


def load_frame_at(image: Image.Image, place: int | ImageError) -> Frame:
    """One frame of a file, from what `opened` gives."""
    _seek(image, place)
    return _frame(_image_raster(image))


def load_frames(picture: Picture) -> Iterator[Pixels | ImageError]:
    """The ink map of each frame, or the error in its place."""
    return (each if isinstance(each, ImageError) else each.ink for each in each_frame(picture))


def snapshot(picture: Picture) -> Raster:
    """A copy of a picture, which its owner may then close or reuse."""
    raster = _raster(picture)
    return replace(raster, pixels=raster.pixels.copy())


def count_frames(picture: Picture) -> int:
    """How many frames a file has, from its headers alone."""
    with opened(picture) as (_, places):
        return len(places)


def _frame(raster: Raster) -> Frame:
    return Frame(to_ink(raster.pixels), raster.pixel_aspect, raster.pixels)


def _raster(picture: "Picture | Raster") -> Raster:
    if isinstance(picture, Raster):
        return picture
    if isinstance(picture, np.ndarray):
        return Raster(_array_pixels(picture))
    if isinstance(picture, Image.Image):
        return _image_raster(picture)
    with opened(picture) as (image, places):
        _seek(image, _only(places))
        return _image_raster(image)


def _only(places: Sequence[int | ImageError]) -> int | ImageError:
    if len(places) > 1 and not isinstance(places[-1], ImageError):
        raise ImageError(
            f"file has {len(places)} frames: read them with `predict`, "
            "or with `read_many(..., every_frame=True)`"
        )
    return places[-1]


def _seek(image: Image.Image, place: int | ImageError) -> None:
    if isinstance(place, ImageError):
        raise place
    with decoding():
        image.seek(place)


def _image_raster(image: Image.Image) -> Raster:
    """Decode the current frame."""
    check_size(*image.size)
    with decoding():
        if (colours := deep_colours(image)) is not None:
            return Raster(colours)
        image, aspect = upright(image)
        if image.mode.startswith(("I", "F")):  # Pillow would clip these to 8 bits, not scale them
            return Raster(_to_bytes(np.asarray(image)), aspect)
        opaque_mode = "L" if image.mode in ("1", "L") else "RGB"
        mode = "RGBA" if image.has_transparency_data else opaque_mode
        return Raster(np.asarray(image if image.mode == mode else image.convert(mode)), aspect)


def _array_pixels(array: NDArray[Any]) -> Pixels:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    is_picture = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not is_picture or array.size == 0 or array.dtype.kind not in "buif":
        raise ImageError(
            "an image array holds numbers, as (height, width) or (height, width, 1 to 4 channels), "
            f"not {array.dtype} as {array.shape}"
        )
    check_size(array.shape[1], array.shape[0])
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
