"""Render an SVG with resvg, at the size that its drawing needs and from its own bytes alone."""

import gzip
import re
from base64 import b64decode
from importlib.resources import files
from io import BytesIO
from typing import IO, Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import resvg_py
from PIL import Image

from molxlate.core.errors import ImageError
from molxlate.images.formats import GZIP
from molxlate.images.picture import MAX_PIXELS, MAX_SVG_BYTES

_SHORTEST_SIDE, _LONGEST_SIDE = 800, 3500  # pixels. The longest is an A4 page's at 300 dpi
_STROKE_SPACING = 16  # pixels between close strokes, such as a double bond's
_DEEPEST = 100  # elements within elements. A few hundred overflow resvg's stack
_EMBEDDED = re.compile(r"\s*data:image/(?:png|jpe?g|gif|webp);base64,")
_TOO_LARGE = f"SVG is too large: the limit is {MAX_SVG_BYTES:,} bytes, once it is unpacked"
# All text is set in the font that comes with RDKit, so every machine gives the same pixels.
# It has the widths of Arial and Helvetica, which most drawings ask for.
_FAMILIES = "font", "serif", "sans_serif", "cursive", "fantasy", "monospace"
_FONTS: dict[str, Any] = {f"{family}_family": "FreeSans" for family in _FAMILIES} | {
    "font_files": [str(files("rdkit") / "Chem" / "Draw" / "FreeSans.ttf")],
    "skip_system_fonts": True,
}


class SvgImage(Image.Image):
    """Like Pillow's own files, it does no work until it is loaded. Only then has it a true size."""

    format = "SVG"

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file: IO[bytes] | None = file
        self._mode, self._size = "RGBA", (_SHORTEST_SIDE, _SHORTEST_SIDE)

    def load(self) -> Any:
        if self._file:
            image = _rendered(_self_contained(_parsed(_unpacked(self._file))))
            self.im, self._size, self._file = image.im, image.size, None
        return super().load()


def _unpacked(file: IO[bytes]) -> bytes:
    file.seek(0)
    is_packed = file.read(len(GZIP)) == GZIP
    file.seek(0)
    data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_SVG_BYTES + 1)
    if len(data) > MAX_SVG_BYTES:
        raise ImageError(_TOO_LARGE)
    return data


def _parsed(data: bytes) -> ElementTree.Element:
    """The tree, with names as they are written, and without the DTD."""
    parser, builder, references = expat.ParserCreate(), ElementTree.TreeBuilder(), data.count(b"&")

    def check_entity(_name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        # Illustrator names its namespaces and styles by entities, so plain ones must pass.
        if text and ("&" in text or len(text) * references > MAX_SVG_BYTES):
            raise ImageError("SVG has entities that are nested or too long: save it as a plain SVG")

    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, check_entity
    parser.specified_attributes = True  # a DTD's defaults would be copied to every element
    parser.Parse(data, True)
    return builder.close()


def _self_contained(root: ElementTree.Element) -> str:
    """The SVG less its links, for resvg would open the files that they name."""
    level = [root]
    for _ in range(_DEEPEST):
        for element in level:
            element.attrib = {k: v for k, v in element.items() if not _is_link(element.tag, k, v)}
        level = [child for element in level for child in element]
    if level:
        raise ImageError(f"SVG is nested more than {_DEEPEST} deep")
    # resvg rounds the size to whole units, which would cut the edge off a view box of 7.4 by 4.4.
    if (view := root.get("viewBox")) and root.get("width", "%").endswith("%"):
        width, height = (f"{100 * float(side)}" for side in view.replace(",", " ").split()[2:])
        root.attrib |= {"width": width, "height": height}
    return ElementTree.tostring(root, encoding="unicode")


def _is_link(tag: str, attribute: str, value: str) -> bool:
    """Only a picture's link is ever followed out of the file, even if it begins with #."""
    if not (attribute.endswith("href") and tag.lower().endswith("image")):
        return False
    if not (embedded := _EMBEDDED.match(value)):
        return True
    picture = BytesIO(b64decode(value[embedded.end() :] + "=="))
    width, height = Image.open(picture, formats=("PNG", "JPEG", "GIF", "WEBP")).size
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return False


def _rendered(svg: str) -> Image.Image:
    """An SVG's own size says little: a bond may be 4 of its units, or 400."""
    preview = _fitted(svg, _SHORTEST_SIDE)
    side = min(_LONGEST_SIDE, round(_SHORTEST_SIDE * _STROKE_SPACING / _stroke_spacing(preview)))
    return preview if side <= _SHORTEST_SIDE else _fitted(svg, side)


def _stroke_spacing(image: Image.Image) -> float:
    """The lower quartile of the distances from one stroke to the next along a row, or else 1."""
    on_grey = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image).convert("L")
    rising = np.diff(np.asarray(on_grey, np.int16)) > 16  # at one side of any stroke, dark or light
    rows, columns = np.nonzero(rising[:, 1:] > rising[:, :-1])
    spacings = np.diff(columns)[np.diff(rows) == 0]
    return float(np.percentile(spacings, 25)) if spacings.size else 1


def _fitted(svg: str, side: int) -> Image.Image:
    png = resvg_py.svg_to_bytes(svg, width=side, height=side, dpi=96, **_FONTS)
    return Image.open(BytesIO(png), formats=("PNG",)).convert("RGBA")
