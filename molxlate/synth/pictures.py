"""One listed molecule to a finished picture, its label and its positions."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from molxlate.chem.sketch import Bond, BondKind
from molxlate.images.geometry import window
from molxlate.synth.drawing import Drawing
from molxlate.synth.molecules import UndrawableError, parse, standard_inchi
from molxlate.synth.styles import Style, draw, wear

MIXED = "mixed"
# Fixed for good: a folder's missing pictures are drawn again from its seed.
_MIX = {Style.COMPETITION: 0.33, Style.PEN: 0.55, Style.RDKIT: 0.08, Style.INDIGO: 0.04}
_TRACE = 3  # pixels
_TRIES = 20


def picture(
    text: str, style: str, rng: Random, fonts: Sequence[Path]
) -> tuple[bytes, dict[str, Any]]:
    """A PNG file, black on white, and the truth about it. Raises `UndrawableError`."""
    molecule = parse(text)
    inchi = standard_inchi(molecule)
    if text.startswith("InChI=1S/") and inchi != text:
        raise UndrawableError("RDKit reads this InChI as another molecule; is it cut short?")
    chosen = rng.choices(list(_MIX), list(_MIX.values()))[0] if style == MIXED else Style(style)
    drawing = finished_drawing(molecule, chosen, rng, fonts)
    _, png = cv2.imencode(".png", ~drawing.ink, (cv2.IMWRITE_PNG_COMPRESSION, 6))
    atoms = zip(
        drawing.symbols,
        drawing.points.round(2).tolist(),
        drawing.charges,
        drawing.hydrogens,
        strict=True,
    )
    return png.tobytes(), {
        "InChI": inchi,
        "style": chosen,
        "bond_length": round(drawing.bond_length, 2),
        "atoms": [[symbol, x, y, charge, hydrogens] for symbol, (x, y), charge, hydrogens in atoms],
        "bonds": [[bond.begin, bond.end, bond.kind] for bond in drawing.bonds],
    }


def finished_drawing(
    molecule: Chem.Mol, style: Style, rng: Random, fonts: Sequence[Path] = ()
) -> Drawing:
    """A faithful drawing, worn, with even margins."""
    clean = draw(molecule, style, rng, fonts=fonts)
    if style is not Style.COMPETITION:
        return _legibly_worn(_cut(clean, _ink_box(clean), round(clean.bond_length / 2)), style, rng)
    # The competition's margins are those of the undamaged ink, even where a stroke has vanished.
    clean = _cut(clean, _ink_box(clean), round(1.25 * clean.bond_length))
    worn = _legibly_worn(clean, style, rng)
    scale = worn.bond_length / clean.bond_length
    box = (_ink_box(clean) - clean.points[0]) * scale + worn.points[0]
    return _cut(worn, box.round().astype(int), round(worn.bond_length) + 1)


def _legibly_worn(clean: Drawing, style: Style, rng: Random) -> Drawing:
    """Wear that leaves some of every bond. The competition's may erase a line, but no stereo."""
    needed = [
        bond
        for bond in clean.bonds
        if (style is not Style.COMPETITION or bond.kind in (BondKind.WEDGE, BondKind.HASH))
        and _ink_on(clean, bond) >= _TRACE
    ]
    for _ in range(_TRIES):
        worn = wear(clean, style, rng)
        if all(_ink_on(worn, bond) >= _TRACE for bond in needed):
            return worn
    return clean


def _ink_on(drawing: Drawing, bond: Bond) -> int:
    """The inked pixels around a bond's middle."""
    reach = max(2, round(0.15 * drawing.bond_length))
    x, y = drawing.points[[bond.begin, bond.end]].mean(axis=0).astype(int).tolist()
    around = window(drawing.ink, x - reach, y - reach, 2 * reach + 1, 2 * reach + 1)
    return int(np.count_nonzero(around > 25))


def _ink_box(drawing: Drawing) -> NDArray[np.int_]:
    """[[left, top], [right, bottom]], less the faint fringe of the strokes."""
    left, top, width, height = cv2.boundingRect((drawing.ink > 64).astype(np.uint8))
    return np.array([(left, top), (left + width, top + height)])


def _cut(drawing: Drawing, box: NDArray[np.int_], margin: int) -> Drawing:
    left, top = (box[0] - margin).tolist()
    width, height = (box[1] - box[0] + 2 * margin).tolist()
    return drawing.moved(window(drawing.ink, left, top, width, height), shift=(-left, -top))
