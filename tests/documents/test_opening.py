from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from fake_model import picture, png
from molxlate.core.errors import ImageError
from molxlate.documents.files import open_document
from molxlate.results.reading import Box
from pdfs import SQUARE, Sheet, pdf, stream

WHOLE = pdf(Sheet(), Sheet())


def shown(source, number=1):
    """A page's size, and the box of its ink in the same units."""
    with open_document(source) as document, document.page(number) as page:
        pixels = np.atleast_3d(page.render(1))[..., 0]
        rows, columns = np.nonzero(pixels < 128)
        box = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert page.render(2, Box(*box)).max() < 128  # a part is cut from the same place
        return page.size, box


@pytest.mark.parametrize(
    ("entries", "size", "box"),
    [
        ("", (200, 100), (0, 0, 20, 20)),
        ("/Rotate 90", (100, 200), (80, 0, 100, 20)),
        ("/Rotate -180", (200, 100), (180, 80, 200, 100)),
        ("/CropBox[10 50 110 95]", (100, 45), (0, 0, 10, 15)),
        ("/CropBox[10 50 110 95]/Rotate 270", (45, 100), (0, 90, 15, 100)),
        ("/UserUnit 10", (200, 100), (0, 0, 20, 20)),  # fractions of the page stay the same
    ],
)
def test_a_page_is_as_it_is_shown(entries, size, box):
    assert shown(pdf(Sheet(entries=entries))) == (size, box)


@pytest.mark.parametrize(
    ("annotation", "catalog"),
    [
        ("/Subtype/Stamp", ""),
        ("/Subtype/Widget/FT/Btn/Ff 65536/T(a)", "/AcroForm<</Fields[4 0 R]>>"),
    ],
)
def test_annotations_and_forms_show(annotation, catalog):
    look = stream(SQUARE, "/Type/XObject/Subtype/Form/BBox[0 80 20 100]")
    mark = f"<</Type/Annot{annotation}/F 4/Rect[30 40 50 60]/AP<</N 3 0 R>>>>".encode()
    sheet = Sheet(contents=b"", entries="/Annots[4 0 R]")
    assert shown(pdf(sheet, objects=[look, mark], catalog=catalog))[1] == (30, 40, 50, 60)


@pytest.mark.parametrize(
    "contents",
    [pdf(Sheet(), password=b""), b"Content-Type: pdf\n\n" + WHOLE, WHOLE + b"<html>" * 5000],
    ids=["an owner's password", "something before it", "something after it"],
)
def test_a_pdf_that_viewers_open_is_read_whatever_its_name(tmp_path, contents):
    (path := tmp_path / "döwnload.png").write_bytes(contents)
    assert shown(str(path))[1] == (0, 0, 20, 20)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (pdf(Sheet(), password=b"secret"), "PDF is encrypted"),
        (pdf(), "it has no pages"),  # just after the last, whose error PDFium still holds
        (b"", "file is empty"),
        (WHOLE[: len(WHOLE) // 2], "PDF is cut off"),
        (WHOLE + b"9 0 obj\n<</Length 99>>stream\n0 0", "PDF is cut off"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "PDF is damaged"),
        (b"<html>Please log in", "not a PDF"),
        (b"PK\x03\x04 slides", "save it as a PDF"),
        (pdf(Sheet(200_000, 100)), "too large.*200,000 x 100"),
        (pdf(Sheet(14_000, 14_000)), "too large"),
        (pdf(Sheet(200, 0.01)), "too small"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(tmp_path, contents, cause):
    (path := tmp_path / "paper.pdf").write_bytes(contents)
    with pytest.raises(ImageError, match=cause):
        shown(str(path))


def test_a_missing_page_costs_no_other():
    with open_document(pdf(Sheet(), count=2)) as document:
        with pytest.raises(ImageError, match="page is missing"), document.page(2):
            pass
        with document.page(1) as page:
            assert page.size == (200, 100)


def test_a_picture_is_one_page_whatever_its_name(tmp_path):
    (path := tmp_path / "scan.pdf").write_bytes(png(1))
    with open_document(str(path)) as document, document.page(1) as page:
        assert (document.page_count, page.size) == (1, (21, 20))


def test_a_faxs_pages_come_in_any_order_in_square_pixels_and_a_blank_one_is_no_error():
    pages = [Image.new("L", (30, 20), 255), picture(3)]
    picture(1).save(fax := BytesIO(), "TIFF", save_all=True, append_images=pages, dpi=(200, 100))
    with open_document(fax.getvalue()) as document:
        assert document.page_count == 3
        for number, size in ((3, (23, 40)), (1, (21, 40))):
            with document.page(number) as page:
                assert page.size == size
        with document.page(2) as page:
            assert page.render(1).min() == 255
