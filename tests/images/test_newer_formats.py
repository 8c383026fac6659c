"""HEIC, AVIF and JPEG 2000 behave as the older formats do."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

from molxlate.core.errors import ImageError
from molxlate.images import files
from molxlate.images.loader import load_frames, load_ink
from molxlate.images.search import find_images

INK = np.zeros((32, 64), np.uint8)  # a shape that no turn or flip leaves as it is
INK[4:12, 4:40] = INK[4:28, 4:12] = 255
FILES = Path(__file__).parent / "files"  # the same shape by libheif, as no HEIC encoder is at hand


def encoded(image, kind, **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def deep(pixels):
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000]
    return cv2.imencode(".jp2", pixels.astype(np.uint16) * 257, lossless)[1].tobytes()


PLAIN, CLEAR = Image.fromarray(~INK), Image.fromarray(np.dstack([0 * INK] * 3 + [INK]))
(TURN := Image.Exif())[Tag.Orientation] = 6
PICTURES = {
    "HEIC turned": (FILES / "turned.heic").read_bytes(),
    "HEIC clear": (FILES / "clear.heic").read_bytes(),
    "AVIF turned": encoded(PLAIN.rotate(90, expand=True), "AVIF", exif=TURN),
    "AVIF clear": encoded(CLEAR, "AVIF"),
    "JP2 clear": encoded(CLEAR, "JPEG2000"),
    "JP2 codestream": encoded(PLAIN, "JPEG2000", no_jp2=True),
    "JP2 deep grey": deep(~INK),
    "JP2 deep colour": deep(np.dstack([~INK, ~INK, INK | 255])),
    "JP2 deep clear": deep(np.asarray(CLEAR)),
}


@pytest.mark.parametrize("name", PICTURES)
def test_it_is_found_by_content_and_gives_its_ink(name, tmp_path):
    (tmp_path / "figure").write_bytes(PICTURES[name])
    (file,) = find_images([tmp_path])
    assert np.array_equal(load_ink(file) > 128, INK > 128)


@pytest.mark.parametrize("name", PICTURES)
def test_one_that_is_cut_short_or_too_large_is_refused(name, monkeypatch):
    with pytest.raises(ImageError, match="damaged"):
        load_ink(PICTURES[name][:-20])
    monkeypatch.setattr(files, "MAX_PIXELS", INK.size - 1)
    with pytest.raises(ImageError, match="too large"):
        load_ink(PICTURES[name])


def test_each_frame_of_a_sequence_is_read():
    film = encoded(PLAIN, "AVIF", save_all=True, append_images=[PLAIN.rotate(180)])
    assert np.array_equal(np.array([*load_frames(film)]) > 128, [INK > 0, INK[::-1, ::-1] > 0])


def test_a_png_loads_none_of_their_libraries():
    code = "import sys, molxlate.images.loader as l; l.load_ink(sys.stdin.buffer.read())\n"
    command = [sys.executable, "-c", code + "print(*sys.modules)"]
    loaded = subprocess.check_output(command, input=encoded(PLAIN, "PNG")).decode().split()
    assert {"pi_heif", "resvg_py", "PIL.AvifImagePlugin"}.isdisjoint(loaded)
