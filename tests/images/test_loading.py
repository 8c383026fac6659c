import struct
import zlib
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import ExifTags, Image, ImageDraw, ImageOps

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_frames, load_ink


def drawing():
    """Black on white, and like none of its turns or mirror images."""
    image = Image.new("L", (90, 60), 255)
    ImageDraw.Draw(image).line([(10, 10), (40, 45), (60, 20), (80, 20)], fill=0, width=2)
    return image


GREY = np.asarray(drawing())
INK = 255 - GREY


def encode(image, kind="PNG", **options):
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def pages(*images, kind="TIFF"):
    return encode(images[0], kind, save_all=True, append_images=images[1:])


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        ("TIFF", "1", {"compression": "group4"}),
        ("TIFF", "CMYK", {}),
        ("TIFF", "F", {}),
        ("GIF", "P", {}),
        ("BMP", "RGB", {}),
        ("PPM", "1", {}),
        ("WEBP", "RGB", {"lossless": True}),
    ],
)
def test_lossless_formats_give_the_same_ink(kind, mode, options):
    ink = load_ink(encode(drawing().convert(mode), kind, **options))
    assert ink.dtype == np.uint8
    np.testing.assert_array_equal(ink, INK)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg_gives_the_same_strokes(mode):
    np.testing.assert_array_equal(load_ink(encode(drawing().convert(mode), "JPEG")) > 128, INK > 0)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(("black", "white"), [(0, 65535), (9000, 60000), (300, 4095)])
def test_sixteen_bits_are_scaled_not_clipped(kind, black, white):
    image = Image.fromarray(np.where(INK, black, white).astype(np.uint16))
    np.testing.assert_array_equal(load_ink(encode(image, kind)), INK)


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_transparent_palette_entry_is_paper_even_if_black(kind):
    image = Image.frombytes("P", (90, 60), (INK // 255).tobytes())
    image.putpalette([0, 0, 0, 1, 1, 1])
    np.testing.assert_array_equal(load_ink(encode(image, kind, transparency=0)), INK)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, Image.Transpose.FLIP_LEFT_RIGHT), (6, Image.Transpose.ROTATE_90)],
)
def test_exif_orientation_is_applied_once(kind, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode(drawing().transpose(stored), kind, exif=exif)
    np.testing.assert_array_equal(load_ink(data) > 128, INK > 0)


def test_paths_and_pillow_images(tmp_path):
    path = tmp_path / "café 1.JPG"  # the content decides, not the extension
    path.write_bytes(encode(drawing()))
    for picture in (path, str(path), drawing(), bytearray(path.read_bytes())):
        np.testing.assert_array_equal(load_ink(picture), INK)


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY > 0,
        GREY / 255,
        GREY / 127.5 - 1,
        GREY.astype(np.int64),
        GREY[..., None],
        np.asfortranarray(np.dstack([GREY] * 3)),
        np.dstack([0 * GREY, INK]),
        np.dstack([0 * GREY] * 3 + [INK]) / 255,
    ],
)
def test_arrays(array):
    before = array.copy()
    np.testing.assert_array_equal(load_ink(array), INK)
    np.testing.assert_array_equal(array, before)


def png_claiming(side):
    """A PNG whose header gives a size that its few bytes could never fill."""
    data = encode(drawing())
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (b"", "empty"),
        (b"image_id,InChI\n", "not an image"),
        (b"%PDF-1.7\n", "PDF"),
        (encode(drawing())[:100], "truncated"),
        (encode(drawing(), "JPEG")[:-200], "truncated"),
        *((encode(drawing(), kind)[:-60], "damaged") for kind in ("GIF", "BMP", "TIFF", "WEBP")),
        (encode(Image.new("RGB", (50, 50), "white")), "blank"),
        (png_claiming(7_000), "too large"),
        (png_claiming(10_000), "too large"),
        (png_claiming(100_000), "too large"),
        (pages(drawing(), drawing()), "2 frames"),
        ("no such file.png", "No such file"),
        (np.zeros((3, 50, 50)), "height, width"),
        (np.zeros((0, 5)), "height, width"),
        (np.full((5, 5), np.nan), "not finite"),
        (np.ones((5, 5)), "blank"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(picture, cause):
    with pytest.raises(ImageError, match=cause):
        load_ink(picture)


def test_a_number_is_not_taken_for_a_file_descriptor():
    with pytest.raises(TypeError, match="not int"):
        load_ink(0)


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG"])
def test_a_blank_frame_spoils_no_other(kind):
    blank = Image.new("L", (90, 60), 255)
    first, second, third = load_frames(pages(drawing(), blank, ImageOps.flip(drawing()), kind=kind))
    np.testing.assert_array_equal(first, INK)
    assert "blank" in str(second)
    np.testing.assert_array_equal(third, INK[::-1])


def test_a_cameras_preview_is_not_a_frame():
    photo = pages(drawing(), drawing().resize((30, 20)), kind="MPO")
    assert load_ink(photo).shape == INK.shape


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"]), st.data())
def test_a_damaged_file_gives_ink_or_an_image_error(kind, data):
    content = bytearray(encode(drawing(), kind))
    content[data.draw(st.integers(0, 120))] = data.draw(st.integers(0, 255))
    with suppress(ImageError):
        assert load_ink(bytes(content[: data.draw(st.integers(1, 2 * len(content)))])).max() == 255


COLOURS = st.tuples(*[st.integers(0, 255)] * 3)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.sampled_from(["PNG", "GIF", "BMP", "TIFF", "PPM"]), COLOURS, COLOURS, st.integers(0, 40))
def test_any_two_colours_give_the_same_ink(kind, ink, paper, margin):
    assume(abs(sum(ink) - sum(paper)) > 3 * 24)
    picture = ImageOps.colorize(ImageOps.expand(drawing(), margin, 255), ink, paper)
    np.testing.assert_array_equal(load_ink(encode(picture, kind)), np.pad(INK, margin))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    arrays(
        st.sampled_from([bool, np.uint8, np.uint16, np.int32, np.float32, np.float64]),
        st.tuples(st.integers(1, 30), st.integers(1, 30), st.integers(1, 4)),
    )
)
@pytest.mark.filterwarnings("error")
def test_any_array_gives_ink_of_its_size_or_an_image_error(array):
    with suppress(ImageError):
        ink = load_ink(array)
        assert (ink.shape, ink.dtype) == (array.shape[:2], np.uint8)
