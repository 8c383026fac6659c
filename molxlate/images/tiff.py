"""Find a TIFF's pages by following its chain of image file directories (IFDs).

Pillow's own count takes quadratic time before 13.1, includes thumbnails, and takes a pointer
that is cut short for the end of the chain.
"""

import os
import struct
from collections.abc import Iterator
from typing import IO

from molxlate.core.errors import ImageError
from molxlate.images.picture import MAX_TIFF_PAGES

_NEW_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_SUBFILE_TYPE, _THUMBNAIL = 255, 2  # the same, before TIFF 5
_INTEGERS = {3: "H", 4: "I"}  # by field type


def tiff_pages(file: IO[bytes]) -> list[int | ImageError]:
    """The place of each page in the chain, and then an error if the chain breaks off."""
    extras: list[bool] = []
    broken: list[ImageError] = []
    try:
        for is_extra in _directories(file):
            extras.append(is_extra)
            if len(extras) > MAX_TIFF_PAGES:
                raise ImageError(f"TIFF has more than {MAX_TIFF_PAGES:,} pages: split it")
    except EOFError:
        broken = [ImageError("image is truncated or damaged: the TIFF's later pages are lost")]
    # Where all are marked as thumbnails, there is nothing better to read.
    pages = [place for place, is_extra in enumerate(extras) if not is_extra] or range(len(extras))
    return [*pages, *broken]


def _directories(file: IO[bytes]) -> Iterator[bool]:
    """Whether each IFD is a thumbnail or a mask. Raises `EOFError` where the chain breaks."""
    size = room = file.seek(0, os.SEEK_END)

    def read(length: int) -> bytes:
        nonlocal room
        room -= length  # IFDs that overlap could make a small file take any time
        if room < 0 or len(data := file.read(length)) < length:
            raise EOFError
        return data

    def number(code: str) -> int:
        return int(struct.unpack(order + code, read(struct.calcsize(order + code)))[0])

    file.seek(0)
    header = read(4)
    order, is_big = "<" if header.startswith(b"II") else ">", b"+" in header
    count, pointer, fields = ("Q", "Q", "HHQ8s") if is_big else ("H", "I", "HHI4s")
    entry = struct.Struct(order + fields)
    file.seek(8 if is_big else 4)
    seen = {0}  # a chain that leads back into itself has ended too
    while (offset := number(pointer)) not in seen:
        seen.add(offset)
        file.seek(min(offset, size))
        tags = {
            tag: struct.unpack_from(order + _INTEGERS[kind], value)[0]
            for tag, kind, _, value in entry.iter_unpack(read(number(count) * entry.size))
            if tag in (_NEW_SUBFILE_TYPE, _SUBFILE_TYPE) and kind in _INTEGERS
        }
        yield (
            bool(tags.get(_NEW_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK)
            or tags.get(_SUBFILE_TYPE) == _THUMBNAIL
        )
