import re
import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base as Tag

import molxlate
from molxlate.app.pictures import PicturedRow, picture_rows
from molxlate.app.rows import read_predictions
from molxlate.app.uploads import UploadReader
from molxlate.images import loader
from molxlate.images.loader import load_frames, load_ink
from molxlate.plots.readings import plot_reading
from molxlate.reader.folder import SHIPPED
from molxlate.reader.train.finetune.alignments_file import align_pairs, read_alignments
from molxlate.reader.train.finetune.examples import MixedExamples
from molxlate.reader.train.finetune.pairs import LabelledImage
from molxlate.results.display import as_drawn
from molxlate.results.options import DEFAULTS
from pictures import drawing, inchi

SMILES = "Cc1cc(NS(=O)(=O)c2ccc(N)cc2)no1"
FAX = 204, 98


def encode(image, kind, **options):
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def squat():
    """In pixels twice as tall as wide, it is 120 x 80."""
    image = Image.new("L", (120, 40), 255)
    image.paste(0, (10, 10, 70, 12))
    return image


def exif_of(**tags):
    exif = Image.Exif()
    exif.update({Tag[name]: value for name, value in tags.items()})
    return exif


def jfif_without_a_unit():
    return encode(squat(), "JPEG").replace(b"\0\0\1\0\1", b"\0\0\2\0\1", 1)


def png_without_a_unit():
    data, chunk = encode(squat(), "PNG", dpi=FAX), b"pHYs" + struct.pack(">IIB", 2, 1, 0)
    at = data.index(b"pHYs")
    return data[:at] + chunk + zlib.crc32(chunk).to_bytes(4) + data[at + len(chunk) + 4 :]


TAGGED = {
    **{kind: encode(squat(), kind, dpi=(200, 100)) for kind in ("TIFF", "PNG", "JPEG", "BMP")},
    "TIFF in cm": encode(squat(), "TIFF", x_resolution=80, y_resolution=40, resolution_unit=3),
    "TIFF, no unit": encode(squat(), "TIFF", x_resolution=2, y_resolution=1, resolution_unit=1),
    "PNG, no unit": png_without_a_unit(),
    "JPEG, no unit": jfif_without_a_unit(),
    "JPEG's EXIF": encode(squat(), "JPEG", exif=exif_of(XResolution=200, YResolution=100)),
}


@pytest.mark.parametrize("name", TAGGED)
def test_ink_has_square_pixels(name):
    data = TAGGED[name]
    for picture in (data, Image.open(BytesIO(data)), Image.open(BytesIO(data)).convert("RGB")):
        assert load_ink(picture).shape == (80, 120)


def test_wide_pixels_are_stretched_across():
    assert load_ink(encode(squat(), "TIFF", dpi=(100, 200))).shape == (40, 240)


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_resolutions_turn_with_the_picture(kind, orientation):
    data = encode(squat(), kind, dpi=(200, 100), exif=exif_of(Orientation=orientation))
    image = Image.open(BytesIO(data))
    for picture in (data, image, image):  # the second time, it has been decoded already
        assert load_ink(picture).shape == ((120, 80) if orientation > 4 else (80, 120))


def test_each_page_has_its_own_resolution():
    fine = squat()
    fine.encoderinfo = {"dpi": (200, 200)}
    data = encode(squat(), "TIFF", dpi=(200, 100), save_all=True, append_images=[fine])
    with Image.open(BytesIO(data)) as image:
        image.seek(1)
        if image.info["dpi"] != (200, 200):
            pytest.skip("this Pillow gives every page the first one's options")
    assert [ink.shape for ink in load_frames(data)] == [(80, 120), (40, 120)]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("TIFF", {"dpi": (204, 196)}),
        ("TIFF", {"dpi": (300, 72)}),
        ("TIFF", {"dpi": (300, 0)}),
        ("TIFF", {"x_resolution": 2}),
        ("PNG", {"dpi": (0, 0)}),
        ("PNG", {"dpi": (1, 1_000_000)}),
        ("JPEG", {"dpi": (300, 1)}),
        ("JPEG", {"exif": exif_of(XResolution=200)}),
        ("JPEG", {"dpi": (300, 300), "exif": exif_of(XResolution=200, YResolution=100)}),
    ],
)
def test_junk_resolutions_and_nearly_square_pixels_change_nothing(kind, options):
    plain = load_ink(encode(squat(), kind))
    np.testing.assert_array_equal(load_ink(encode(squat(), kind, **options)), plain)


def test_a_resolution_that_divides_by_zero_is_junk():
    data = TAGGED["TIFF"].replace(struct.pack("<II", 100, 1), struct.pack("<II", 100, 0))
    assert load_ink(data).shape == (40, 120)


def test_stretching_keeps_within_the_limit_on_pixels(monkeypatch):
    monkeypatch.setattr("molxlate.images.frame.MAX_PIXELS", 60 * 90)
    assert load_ink(TAGGED["TIFF"]).shape == (60, 90)


@pytest.fixture(scope="module")
def fax(tmp_path_factory):
    """The file, and the drawing that was sent."""
    sent = drawing(SMILES, scale=24).convert("L")
    coarse = sent.resize((sent.width, round(sent.height * FAX[1] / FAX[0])), Image.Resampling.BOX)
    path = tmp_path_factory.mktemp("fax") / "fax.tif"
    coarse.point(lambda level: 255 * (level > 160), "1").save(path, dpi=FAX, compression="group3")
    return path, sent


def test_a_fax_is_read_with_positions_in_its_own_pixels(fax):
    path, sent = fax
    plain, reading = molxlate.read_many([sent, path], workers=1)
    assert reading.inchi == inchi(SMILES)
    found = np.array([(atom.x, atom.y) for atom in reading.atoms])
    for atom in plain.atoms:
        assert np.hypot(*(found - (atom.x, atom.y * FAX[1] / FAX[0])).T).min() < 6


def test_a_snapshot_keeps_the_shape_of_its_pixels():
    with Image.open(BytesIO(TAGGED["TIFF"])) as image:
        kept = loader.snapshot(image)
    assert loader.load_frame(kept).ink.shape == (80, 120)
    assert kept.nbytes == 120 * 40


def test_a_plot_marks_the_atoms_where_they_are_drawn(fax):
    path, sent = fax
    (reading,) = molxlate.read_many([path], workers=1)
    marked = plot_reading(path, reading).axes[1]
    assert marked.images[0].get_array().shape == pytest.approx(sent.size[::-1], abs=2)
    wanted = [atom.y * FAX[0] / FAX[1] for atom in reading.atoms]
    assert [text.get_position()[1] for text in marked.texts] == pytest.approx(wanted, abs=1)


def test_the_report_marks_the_atoms_where_they_are_drawn(fax, tmp_path):
    path, sent = fax
    molxlate.predict(path, tmp_path / "rows.csv", workers=1)
    (row,) = read_predictions(tmp_path / "rows.csv")
    (html,) = picture_rows([PicturedRow(row, str(path), "")], None, DEFAULTS, workers=1)
    heights = sorted(map(float, re.findall(r'<circle class="\w+" cx="[\d.]+" cy="([\d.]+)"', html)))
    assert heights == pytest.approx(sorted(atom.y for atom in molxlate.read(sent).atoms), abs=6)


def test_every_way_of_reading_gives_the_same_positions(fax):
    path, _ = fax
    with Image.open(path) as image:
        readings = [*molxlate.read_many([path, image], workers=1), molxlate.read(image)]
    wanted = np.array([(atom.x, atom.y) for atom in molxlate.read(path).atoms])
    for reading in readings:
        np.testing.assert_allclose([(atom.x, atom.y) for atom in reading.atoms], wanted, atol=0.1)


def test_the_app_marks_the_atoms_where_they_are_drawn(fax):
    path, sent = fax
    html = UploadReader().cards(path.read_bytes(), "fax.tif")
    heights = sorted(map(float, re.findall(r'<circle class="\w+" cx="[\d.]+" cy="([\d.]+)"', html)))
    assert heights == pytest.approx(sorted(atom.y for atom in molxlate.read(sent).atoms), abs=6)


def test_a_notebook_shows_the_molecule_as_it_was_sent(fax):
    path, sent = fax
    reading = molxlate.read(path)
    shown = as_drawn(reading.molfile, reading.atoms, reading.bonds).GetConformer().GetPositions()
    reading = molxlate.read(sent)
    plain = as_drawn(reading.molfile, reading.atoms, reading.bonds).GetConformer().GetPositions()
    np.testing.assert_allclose(np.ptp(shown, axis=0), np.ptp(plain, axis=0), atol=0.3)


def test_an_alignment_made_in_the_files_own_pixels_still_works(tmp_path):
    picture, alignments = drawing(SMILES), tmp_path / "alignments.jsonl"
    picture.save(tmp_path / "a.png")
    align_pairs(
        tmp_path, [LabelledImage("a", inchi(SMILES), ("a.png",))], alignments, SHIPPED, workers=1
    )
    picture.save(tmp_path / "a.png", dpi=(200, 180))
    ((offset, record),) = read_alignments(alignments)
    aligned = MixedExamples(tmp_path, alignments, 1, None).drawing(offset)
    assert list(aligned.ink.shape) == record["shape"]
