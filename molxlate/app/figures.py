"""The pictures that the report and the app share: a drawing under its marks, and a molecule."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from urllib.parse import quote

import cv2
import numpy as np
from markupsafe import Markup
from PIL import Image
from rdkit import Chem

from molxlate.app.layout import laid_out
from molxlate.app.templates import macro
from molxlate.chem.diagram import typical_bond_length
from molxlate.chem.sketch import Atom
from molxlate.documents.finding.cutouts import Cutout
from molxlate.images.ink import Pixels
from molxlate.results.display import HEIGHT, LONGEST_BOND, WIDTH, as_drawn, molecule_svg
from molxlate.results.reading import Reading

# Below 0.9, about one atom or bond in six is wrong; up to 0.99, one in thirty; above, hardly any.
_DOUBTFUL, _UNSURE = 0.9, 0.99
_LONGEST_SIDE = 800  # pixels
_GREYS = 8  # keep strokes smooth, and take the grain of a scan out of the file
_MOST_NAMED = 4

LEGEND = macro("legend", _DOUBTFUL, _UNSURE)


def drawing_figure(ink: Pixels, reading: Reading) -> Markup:
    """A drawing less its margins, with the reading's atoms and bonds coloured by confidence."""
    left, top, width, height = cv2.boundingRect((ink > 255 // _GREYS).astype(np.uint8))
    bond = typical_bond_length(list(reading.atoms), list(reading.bonds))
    # Like the molecule beside it, it fills the figure unless that makes its bonds too long.
    zoom = min(0.9 * WIDTH / (width or 1), 0.9 * HEIGHT / (height or 1), LONGEST_BOND / bond)
    view = left + (width - WIDTH / zoom) / 2, top + (height - HEIGHT / zoom) / 2
    png = _png(ink[top : top + (height or 1), left : left + (width or 1)])
    least_sure = sorted(
        [(atom.confidence, _name(atom)) for atom in reading.atoms]
        + [(bond.confidence, f"{bond.kind} bond") for bond in reading.bonds]
    )
    named = [
        f"{name} {probability:.2f}"
        for probability, name in least_sure[:_MOST_NAMED]
        if probability < _UNSURE
    ]
    svg = macro(
        "drawing",
        view=(*view, WIDTH / zoom, HEIGHT / zoom),
        png=png,
        place={"x": left, "y": top, "width": width, "height": height},
        reading=reading,
        bond_length=bond,
        level=_level,
        name=_name,
    )
    return macro("figure", svg, "Drawing" + f". Least sure: {', '.join(named)}" * bool(named))


def in_cutout(reading: Reading, cutout: Cutout) -> Reading:
    """From a page's units to the pixels of a part of it."""
    _, (left, top, _, _), scale = cutout
    return reading.mapped(lambda x, y: ((x - left) * scale, (y - top) * scale))


def molecule_figure(molecule: Chem.Mol, caption: str, marked: Sequence[int] = ()) -> Markup:
    # Unlike base64, this form still compresses.
    svg = quote(molecule_svg(molecule, marked), safe=" ,:;/='<>")
    return macro("figure", macro("molecule", svg), caption)


def reading_figure(reading: Reading, caption: str = "") -> Markup:
    if not (molecule := as_drawn(reading.molfile, reading.atoms, reading.bonds)):
        return absent_figure("No molecule", "")
    return molecule_figure(molecule, caption or ("Best guess" if reading.withheld else "Read as"))


def candidate_figures(reading: Reading) -> list[Markup]:
    """Each is laid out like the reading's own molecule."""
    like = as_drawn(reading.molfile, reading.atoms, reading.bonds)
    molecules = (laid_out(candidate.smiles, like) for candidate in reading.candidates)
    return [molecule_figure(each, "") if each else Markup() for each in molecules]


def absent_figure(reason: str, caption: str) -> Markup:
    return macro("figure", macro("absent", reason), caption)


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
