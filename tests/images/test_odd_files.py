"""Files that are cut short, costly for their size, or hold more than their picture."""

import struct
import zlib
from io import BytesIO

import numpy as np
import PIL
import pytest
from PIL import Image

from molxlate.core.errors import ImageError
from molxlate.images.loader import count_frames, load_frames, load_ink

PAGE, THUMBNAIL, MASK = {254: 2}, {254: 1}, {254: 4, 262: 4, 258: 1}
OLD_PILLOW = pytest.mark.xfail(
    int(PIL.__version__.split(".")[0]) < 13, reason="Image.open may fail on it", strict=False
)


def stroke(width=40):
    image = Image.new("L", (width, 20), 255)
    image.paste(0, (2, 4, 8, 6))
    return image


def encode(image, kind, **options):
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def tiff(*pages, order="<", big=False):
    """A page is a width and more tags. Its pixels come first, and its pointer to the next last."""
    count, pointer = ("Q", "Q") if big else ("H", "I")
    data = b"II" if order == "<" else b"MM"
    data = bytearray(data + struct.pack(order + "HHH", 43, 8, 0)[: 6 * big])
    data += b"" if big else struct.pack(order + "H", 42)
    for width, more in pages:
        start, pixels = len(data) + struct.calcsize(pointer), stroke(width).tobytes()
        data += struct.pack(order + pointer, start + len(pixels)) + pixels
        tags = {256: width, 257: 20, 258: 8, 262: 1, 273: start, 279: len(pixels)} | more
        data += struct.pack(order + count, len(tags))
        for tag, value in sorted(tags.items()):
            data += struct.pack(order + ("HHQI4x" if big else "HHII"), tag, 4, 1, value)
    return bytes(data + struct.pack(order + pointer, 0))


def widths(data):
    return [each if isinstance(each, ImageError) else each.shape[1] for each in load_frames(data)]


@pytest.mark.parametrize("layout", [{}, {"order": ">"}, {"big": True}])
@pytest.mark.parametrize("extra", [THUMBNAIL, {254: 3}, {255: 2}, MASK])
def test_a_thumbnail_or_a_mask_is_not_a_page(extra, layout):
    single = tiff((40, PAGE), (10, extra), **layout)
    assert count_frames(single) == 1
    np.testing.assert_array_equal(load_ink(single), load_ink(stroke()))
    assert widths(tiff((40, PAGE), (10, extra), (50, {}), (12, extra), **layout)) == [40, 50]


def test_a_thumbnail_may_come_first_or_alone():
    assert load_ink(tiff((10, THUMBNAIL), (40, {}))).shape == (20, 40)
    assert load_ink(tiff((10, THUMBNAIL))).shape == (20, 10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("big", [False, True])
def test_a_tiff_that_is_cut_anywhere_keeps_its_whole_pages_and_reports_the_rest(big):
    pages = (10, {}), (12, {}), (14, {})
    data = tiff(*pages, big=big)
    ends = [len(tiff(*pages[:count], big=big)) for count in (1, 2, 3)]
    for length in range(ends[0] - 12, len(data)):
        *read, last = widths(data[:length])
        assert "damaged" in str(last)
        assert read == [10, 12, 14][: len(read)]
        assert len(read) >= sum(end <= length for end in ends)
        with pytest.raises(ImageError, match="damaged"):
            load_ink(data[:length])


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_that_is_cut_anywhere_loses_no_frame_without_an_error(kind):
    others = [stroke().rotate(180), stroke().rotate(10, fillcolor=255)]
    data = encode(stroke(), kind, save_all=True, append_images=others, loop=0)
    assert widths(data) == widths(data + bytes(8)) == [40] * 3
    for length in range(len(data)):
        read = widths(data[:length])
        assert read == [40] * 3 or isinstance(read[-1], ImageError)


def test_a_chain_of_pages_that_leads_back_into_itself_ends():
    data = tiff((10, {}), (12, {}))
    assert widths(data[:-4] + data[4:8]) == [10, 12]


def test_a_tiff_with_too_many_pages_is_refused_before_any_is_decoded():
    assert count_frames(tiff(*[(10, {})] * 2_000)) == 2_000
    data = tiff(*[(10, {})] * 2_001)
    (error,) = load_frames(data)
    assert "more than 2,000 pages" in str(error)
    with pytest.raises(ImageError, match="more than 2,000 pages"):
        count_frames(data)


def with_chunk(png, kind, start):
    """A PNG in which one chunk begins with other bytes."""
    at = png.index(kind)
    end = at + 4 + int.from_bytes(png[at - 4 : at])
    chunk = kind + start + png[at + 4 + len(start) : end]
    return png[:at] + chunk + zlib.crc32(chunk).to_bytes(4) + png[end + 4 :]


def test_frames_that_an_animation_only_claims_to_have_get_one_error():
    data = encode(stroke(), "PNG", save_all=True, append_images=[stroke().rotate(180)])
    *read, last = widths(with_chunk(data, b"acTL", (10_000).to_bytes(4)))
    assert read == [40, 40]
    assert "No later frame" in str(last)


@pytest.mark.parametrize("size", [(40_000_000, 1), (1, 40_000_000), (65_536, 20)])
def test_a_long_strip_is_refused_from_its_header(size):
    data = with_chunk(encode(stroke(), "PNG"), b"IHDR", struct.pack(">II", *size))
    with pytest.raises(ImageError, match="65,535 pixels a side"):
        load_ink(data)


def test_a_long_strip_is_refused_in_memory_too():
    for picture in (stroke(65_536), np.asarray(stroke(65_536))):
        with pytest.raises(ImageError, match="65,535 pixels a side"):
            load_ink(picture)
    assert load_ink(stroke(65_535)).shape == (20, 65_535)


def exif_block(*entries):
    fields = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + fields + bytes(4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("options", [{}, {"dpi": (300, 300)}], ids=["", "dpi"])
@pytest.mark.parametrize(
    "exif",
    [
        b"Exif\0\0garbage!",
        b"Exif\0\0II*\0",
        b"Exif\0\0II*\0\xff\xff\xff\x7f",
        exif_block((274, 3, 1, b"\1"))[:-9],
        exif_block((274, 2, 3, b"up")),
        exif_block((274, 3, 1, b"\x63")),
        exif_block((282, 2, 3, b"72"), (283, 2, 3, b"36"), (296, 3, 1, b"\2")),
        pytest.param(exif_block((282, 7, 1, b"H"), (296, 3, 1, b"\2")), marks=OLD_PILLOW),
    ],
    ids=range(8),
)
def test_a_malformed_exif_block_is_ignored(kind, options, exif):
    plain = load_ink(encode(stroke(), kind))
    np.testing.assert_array_equal(load_ink(encode(stroke(), kind, exif=exif, **options)), plain)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_an_odd_tag_does_not_spoil_the_orientation_beside_it(kind):
    exif = exif_block((274, 3, 1, b"\6"), (282, 2, 3, b"72"), (34665, 4, 1, b"\xff\xff"))
    assert load_ink(encode(stroke(), kind, exif=exif)).shape == (40, 20)


def test_a_tiff_whose_exif_pointer_leads_nowhere_is_read():
    assert load_ink(tiff((40, {34665: 999_999}))).shape == (20, 40)
