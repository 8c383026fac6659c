"""The pictures that the report and the app share: a drawing under its marks, and a molecule."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from io import BytesIO
from urllib.parse import quote

import cv2
import numpy as np
from PIL import Image
from rdkit import Chem

from molxlate.chem.diagram import typical_bond_length
from molxlate.chem.sketch import Atom
from molxlate.images.ink import Pixels
from molxlate.results.display import HEIGHT, LONGEST_BOND, WIDTH, molecule_svg
from molxlate.results.reading import Reading

# Below 0.9, about one atom or bond in six is wrong; up to 0.99, one in thirty; above, hardly any.
_DOUBTFUL, _UNSURE = 0.9, 0.99
_LONGEST_SIDE = 800  # pixels
_GREYS = 8  # keep strokes smooth, and take the grain of a scan out of the file
_MOST_NAMED = 4

LEGEND = (
    '<p class="legend">Confidence of an atom or bond: '
    f'<span class="doubtful">below {_DOUBTFUL}</span> <span class="unsure">below {_UNSURE}</span> '
    f'<span class="sure">{_UNSURE} or more</span></p>'
)


def page_file(name: str) -> str:
    """A style sheet, script or template."""
    return (files("molxlate.app") / "pages" / name).read_text(encoding="utf-8")


def drawing_figure(ink: Pixels, reading: Reading) -> str:
    """A drawing less its margins, with the reading's atoms and bonds coloured by confidence."""
    left, top, width, height = cv2.boundingRect((ink > 255 // _GREYS).astype(np.uint8))
    bond = typical_bond_length(list(reading.atoms), list(reading.bonds))
    # Like the molecule beside it, it fills the figure unless that makes its bonds too long.
    zoom = min(0.9 * WIDTH / (width or 1), 0.9 * HEIGHT / (height or 1), LONGEST_BOND / bond)
    view = left + (width - WIDTH / zoom) / 2, top + (height - HEIGHT / zoom) / 2
    png = _png(ink[top : top + (height or 1), left : left + (width or 1)])
    svg = (
        f'<svg class="overlay" role="img" aria-label="the drawing" viewBox="{view[0]:.1f} '
        f'{view[1]:.1f} {WIDTH / zoom:.1f} {HEIGHT / zoom:.1f}"><image x="{left}" y="{top}" '
        f'width="{width}" height="{height}" href="data:image/png;base64,{png}"/>'
        f"{_overlay(reading, bond)}</svg>"
    )
    least_sure = sorted(
        [(atom.confidence, _name(atom)) for atom in reading.atoms]
        + [(bond.confidence, f"{bond.kind} bond") for bond in reading.bonds]
    )
    named = [
        f"{name} {probability:.2f}"
        for probability, name in least_sure[:_MOST_NAMED]
        if probability < _UNSURE
    ]
    return _figure(svg, "Drawing" + (f". Least sure: {', '.join(named)}" if named else ""))


def molecule_figure(molecule: Chem.Mol, caption: str) -> str:
    # Inside an <img>, no label can act as markup. Unlike base64, this form still compresses.
    svg = quote(molecule_svg(molecule), safe=" ,:;/='<>")
    return _figure(f'<img alt="a molecule" src="data:image/svg+xml,{svg}">', caption)


def absent_figure(reason: str, caption: str) -> str:
    return _figure(f'<div class="absent">{escape(reason)}</div>', caption)


def _figure(content: str, caption: str) -> str:
    return f"<figure>{content}<figcaption>{escape(caption)}</figcaption></figure>"


def _overlay(reading: Reading, length: float) -> str:
    marks = []
    for bond in reading.bonds:
        begin, end = reading.atoms[bond.begin], reading.atoms[bond.end]
        marks.append(
            f'<path class="{_level(bond.confidence)}" d="M{begin.x:.1f} {begin.y:.1f}L{end.x:.1f} '
            f'{end.y:.1f}"><title>{bond.kind} bond {bond.confidence:.3f}</title></path>'
        )
    marks += [
        f'<circle class="{_level(atom.confidence)}" cx="{atom.x:.1f}" cy="{atom.y:.1f}" '
        f'r="{length * (0.42 if atom.confidence < _UNSURE else 0.2):.1f}">'
        f"<title>{escape(_name(atom))} {atom.confidence:.3f}</title></circle>"
        for atom in reading.atoms
    ]
    return f'<g stroke-width="{0.3 * length:.1f}">{"".join(marks)}</g>'


def _level(confidence: float) -> str:
    return "doubtful" if confidence < _DOUBTFUL else "unsure" if confidence < _UNSURE else "sure"


def _name(atom: Atom) -> str:
    return atom.text or atom.symbol + (f"{atom.charge:+}" if atom.charge else "")


def _png(ink: Pixels) -> str:
    """Dark on white, in base64."""
    image = Image.fromarray(ink)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BOX)
    darkest = int(np.asarray(image).max()) or 1  # shrinking makes thin strokes pale
    image = image.point([min(round(level * (_GREYS - 1) / darkest), 255) for level in range(256)])
    image.putpalette(np.linspace(255, 0, _GREYS).astype(np.uint8).repeat(3).tobytes())
    file = BytesIO()
    image.save(file, "PNG")
    return b64encode(file.getvalue()).decode()
