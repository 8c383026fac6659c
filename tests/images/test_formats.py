"""No picture in a folder goes without a row, whatever its name or format."""

import csv
import os
from io import BytesIO
from pathlib import Path

import pytest

import molxlate
from fake_model import alkane, picture, png, save
from molxlate.app.pictures import find_drawings
from molxlate.app.rows import Prediction
from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.images.search import IMAGES, find_images
from molxlate.io.folders import find_files
from molxlate.reader.train.finetune.pairs import sample_pairs


def encode(kind, mode="RGB", **options):
    buffer = BytesIO()
    picture(3).convert(mode).save(buffer, kind, **options)
    return buffer.getvalue()


SVG = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
UNREAD = [
    ("EMF", b"\1\0\0\0" + bytes(36) + b" EMF" + bytes(44)),
    ("WMF", b"\xd7\xcd\xc6\x9a" + bytes(40)),
    ("JPEG XL", b"\0\0\0\x0cJXL \r\n\x87\n"),
    ("icon", encode("ICO")),
    ("XBM", encode("XBM", "1")),
    *((kind, encode(kind)) for kind in ("PDF", "EPS", "PCX", "DIB", "SGI", "DDS")),
    *(("TGA", encode("TGA", mode)) for mode in ("L", "P", "RGB", "RGBA")),
    ("TGA", encode("TGA", rle=True)),
]


@pytest.mark.parametrize(("name", "data"), UNREAD, ids=[name for name, _ in UNREAD])
def test_a_format_that_is_not_read_is_named_from_its_content(name, data, tmp_path):
    files = [tmp_path / "figure", tmp_path / "figure.png"]
    for file in files:
        file.write_bytes(data)
    assert find_images([tmp_path]) == list(map(str, files))
    for each in (data, *files):
        with pytest.raises(ImageError, match=f"file is .*{name}"):
            load_ink(each)


@pytest.mark.parametrize(
    ("suffix", "name"), [(".EMZ", "EMF"), (".tga", "TGA"), (".pdf", "PDF.*molxlate extract")]
)
def test_or_else_from_its_extension(suffix, name, tmp_path):
    (tmp_path / f"figure{suffix}").write_bytes(b"\x1f\x8b\x08 and so on")
    (file,) = find_images([tmp_path])
    with pytest.raises(ImageError, match=f"file is .*{name}"):
        load_ink(file)


@pytest.mark.usefixtures("fake_model")
def test_readable_pictures_are_read_under_any_name(tmp_path):
    kinds = {"a.jpe": "JPEG", "b.apng": "PNG", "c.dat": "PNG", "d.svg": "PNG"}
    kinds |= {f"e{kind}": kind for kind in ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")}
    kinds |= {"f": "JPEG2000", "g": "AVIF"}
    for name, kind in kinds.items():
        (tmp_path / name).write_bytes(encode(kind, quality=100))
    molxlate.predict(tmp_path, tmp_path / "out.csv", workers=1)
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        rows = {Path(row["path"]).name: row["InChI"] for row in csv.DictReader(file)}
    assert rows == dict.fromkeys(kinds, alkane(3))


def test_what_is_passed_over_is_listed(tmp_path):
    others = {
        "bms.csv": b"BMS-986165,InChI=1S/CH4/h1H4\n",
        "empty": b"",
        "film.mp4": b"\0\0\0\x18ftypisom\0\0\0\0isomavc1",
        "notes": b"P1 is the first product\n" + b"#" * 5000,
        "report.html": b"<!DOCTYPE html><html>" + SVG,
        "zeros": bytes(600),
        ".hidden.png": png(1),
    }
    for name, data in {**others, ".DS_Store": b"\0\0\0\1Bud1", "._a.png": b"\0\5\x16\7"}.items():
        (tmp_path / name).write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    save(tmp_path / ".cache" / "b.png", 1)
    image = str(save(tmp_path / "a.png", 1))
    found = find_files([tmp_path], IMAGES)
    assert found.files == [image]
    assert {Path(path).name for path in found.passed_over} == {*others, "pipe", ".cache"}
    named = find_files([tmp_path, tmp_path / "notes", tmp_path], IMAGES)
    assert named.files == [image, str(tmp_path / "notes")]
    assert len(named.passed_over) == len(found.passed_over) - 1


@pytest.fixture
def exports(tmp_path):
    """One drawing in several formats, and one without an extension."""
    for name in ("a.png", "a", "b"):
        save(tmp_path / name, 1)
    (tmp_path / "a.svg").write_bytes(SVG)
    (tmp_path / "a.eps").write_bytes(encode("EPS"))
    return tmp_path


def test_a_label_is_for_the_namesake_that_can_be_read(exports):
    (exports / "labels.csv").write_text(f"image_id,InChI\na,{alkane(1)}\nb,{alkane(1)}\n")
    pairs = {pair.image_id: pair.images for pair in sample_pairs(exports, 9, 0)}
    assert pairs == {"a": ("a.png",), "b": ("b",)}


def test_the_report_shows_the_namesake_that_can_be_read(exports):
    blank = Prediction(*[""] * len(Prediction._fields))
    rows = [blank._replace(image_id="a"), blank._replace(image_id="a", path="old/a.eps")]
    assert find_drawings(rows, exports, exports) == [str(exports / n) for n in ("a.png", "a.eps")]


@pytest.mark.usefixtures("fake_model")
def test_the_summary_counts_what_was_passed_over(tmp_path):
    (tmp_path / "scheme.cdx").write_bytes(b"VjCD0100")
    with pytest.raises(ValueError, match=r"no images found.*Passed over.*: 1$"):
        molxlate.predict(tmp_path)
    save(tmp_path / "a.png", 1)
    for output in (None, tmp_path / "out.csv"):
        summary = molxlate.predict(tmp_path, output, workers=1)
        assert summary.passed_over == 1
        assert str(summary).endswith("Passed over, as hidden or not images: 1")
