"""When to give no molecule at all: the picture shows none, or more than one."""

import cv2
import numpy as np

from molxlate.chem.mixtures import count_structures
from molxlate.images.geometry import window
from molxlate.reader.coverage import INKED, Coverage
from molxlate.reader.crop import NothingToRead
from molxlate.results.reading import Kind

_ADVICE = "crop it to one, or read them all with `molxlate extract`"
_UNLIKELY = 0.2  # above this a guess is worth showing, though its confidence withholds the InChI


def reject(coverage: Coverage, is_structure: float) -> None:
    """Raises `NothingToRead` if a guess is not worth giving. `is_structure` is a probability."""
    smiles = coverage.guess.molecule.smiles
    if is_structure < _UNLIKELY:
        raise NothingToRead("no structure could be read with any confidence")
    if coverage.view.options.on_a_page:
        return
    if (count := count_structures(smiles)) > 1:
        error = f"the picture holds {count} separate structures: {_ADVICE}"
        raise NothingToRead(error, Kind.SEVERAL_STRUCTURES)
    if "." in smiles and not coverage.guess.sketch.notes and _has_an_arrow(coverage):
        error = f"the picture holds a reaction of separate structures: {_ADVICE}"
        raise NothingToRead(error, Kind.REACTION)


def _has_an_arrow(coverage: Coverage) -> bool:
    """A level or upright shaft that stands free, with a head that is wider on both sides."""
    crop = coverage.view.crop
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(coverage.inked.view(np.uint8))
    strays = np.bincount(np.asarray(patches, np.int32)[coverage.stray], minlength=len(boxes))
    for left, top, width, height, _ in boxes[strays > 0.7 * boxes[:, 4]].tolist():
        if max(width, height) > max(0.7 * coverage.bond_length, 3 * min(width, height)):
            corner = crop.from_scaled(np.array([left - 1, top - 2]))
            box = np.r_[corner, crop.pixel * (width + 2, height + 4)].astype(int).tolist()
            own = window(crop.ink, *box) > INKED  # the head may be too fine for the working scale
            filled = own.mean(axis=1 if width > height else 0)
            filled = filled[filled > 0]
            if len(filled) > 2 and filled.max() > 0.7 and max(filled[0], filled[-1]) < 0.4:
                return True
    return False
