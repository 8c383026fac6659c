"""Pages of words and rings, placed in points from the top left."""

from contextlib import contextmanager

from molxlate.documents.files import open_document
from molxlate.documents.pages import PicturePage
from molxlate.images.ink import to_ink
from molxlate.results.reading import Box
from pdfs import Sheet, pdf, stream

WIDTH, HEIGHT = 400, 500
FONTS = {"sans": "Helvetica", "bold": "Helvetica-Bold", "serif": "Times-Roman"}
PROSE = "The mixture was stirred overnight, and was then poured onto ice and dried."


def words(text, x, y, font="sans", size=10):
    """`y` is the baseline."""
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {HEIGHT - y} Td ({escaped}) Tj ET "


def paragraph(x, y, lines=4):
    return "".join(words(PROSE, x, y + 11 * line, "serif", 9) for line in range(lines))


def ring(box):
    x0, y0, x1, y1 = box
    across, down = (x0, (x0 + x1) / 2, x1), [HEIGHT - y0 - (y1 - y0) * at / 4 for at in range(5)]
    corners = (1, 0), (2, 1), (2, 3), (1, 4), (0, 3), (0, 1)
    path = " ".join(f"{across[x]} {down[y]} {'l' if y else 'm'}" for x, y in corners)
    return f"0.6 w {path} s "


def at(x, y):
    """The box of a ring."""
    return Box(x, y, x + 44, y + 50)


@contextmanager
def printed(*contents, entries="", scanned=False, to_unicode=""):
    mapping = "/ToUnicode 3 0 R" if to_unicode else ""
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{base}{mapping}>>"
        for name, base in FONTS.items()
    )
    sheet = Sheet(
        WIDTH, HEIGHT, "".join(contents).encode(), f"/Resources<</Font<<{fonts}>>>>{entries}"
    )
    with (
        open_document(pdf(sheet, objects=[stream(to_unicode.encode())])) as document,
        document.page(1) as page,
    ):
        yield PicturePage(to_ink(page.render(3))) if scanned else page
