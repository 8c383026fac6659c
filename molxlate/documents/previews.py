"""Small pictures of a page and of its structures, to check the results against."""

from io import BytesIO

from PIL import Image

from molxlate.documents.pages import PageSource
from molxlate.results.display import HEIGHT, WIDTH
from molxlate.results.reading import Box

_PREVIEW_SIDE = 900  # pixels
_MOST_ENLARGED = 4
_MARGIN = 4  # pixels of the crop


def preview_jpeg(page: PageSource) -> bytes:
    pixels = page.render(min(_PREVIEW_SIDE / max(page.size), _MOST_ENLARGED))
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=70)
    return jpeg.getvalue()


def crop_png(page: PageSource, box: Box) -> bytes:
    """A box, in fractions of the page, in the middle of a picture as large as a molecule's."""
    width, height = page.size
    x0, y0, x1, y1 = (a * b for a, b in zip(box, page.size * 2, strict=True))
    scale = min(
        (WIDTH - 2 * _MARGIN) / max(x1 - x0, 1),
        (HEIGHT - 2 * _MARGIN) / max(y1 - y0, 1),
        _MOST_ENLARGED,
    )
    margin = _MARGIN / scale
    padded = Box(
        max(x0 - margin, 0), max(y0 - margin, 0), min(x1 + margin, width), min(y1 + margin, height)
    )
    crop = Image.fromarray(page.render(scale, padded))
    picture = Image.new(crop.mode, (WIDTH, HEIGHT), "white")
    picture.paste(crop, ((WIDTH - crop.width) // 2, (HEIGHT - crop.height) // 2))
    picture.save(png := BytesIO(), "PNG")
    return png.getvalue()
