"""When to give no molecule at all: the picture shows none, or more than one."""

import cv2
import numpy as np

from molxlate.chem.mixtures import count_structures
from molxlate.images.geometry import window
from molxlate.reader.coverage import INKED, Coverage
from molxlate.reader.crop import NothingToRead
from molxlate.reader.view import View
from molxlate.reader.vote import HOPELESS
from molxlate.results.reading import DOUBTFUL, Kind

# Chance alone finds a few bonds in any picture, so a molecule with fewer than these must be plain.
_FEW_BONDS = 10
_WIDEST_STROKE = 0.14  # bond lengths; the boldest patents have 0.12
_MOST_INK = 0.2  # of a drawing's box; the boldest patents have 0.12


def reject(coverage: Coverage, *, has_warnings: bool) -> None:
    """Raises `NothingToRead` if a guess is not worth giving at all."""
    smiles = coverage.guess.molecule.smiles
    if _is_spurious(coverage, has_warnings):
        raise NothingToRead("no structure could be read with any confidence")
    if (count := count_structures(smiles)) > 1:
        error = f"the picture holds {count} separate structures: crop it to one"
        raise NothingToRead(error, Kind.SEVERAL_STRUCTURES)
    if "." in smiles and _has_an_arrow(coverage):
        error = "the picture holds a reaction of separate structures: crop it to one"
        raise NothingToRead(error, Kind.REACTION)


def _is_spurious(coverage: Coverage, has_warnings: bool) -> bool:
    """Whether the molecule was only found in the marks of something else."""
    view, guess = coverage.view, coverage.guess
    bonds, probability, stray = len(guess.sketch.bonds), guess.probability, coverage.stray_share
    if probability < HOPELESS or (probability < DOUBTFUL and stray > 0.6):
        return True
    if bonds >= _FEW_BONDS:
        return False
    if coverage.inked_share > _MOST_INK or _stroke_width(view) > _WIDEST_STROKE:
        return True
    if not bonds:
        return probability < 0.7 or stray > 0.1
    has_only_a_caption = bonds > 1 and probability > 0.95 and not has_warnings
    least = 0.8 if stray > 0.3 else 0.4 if guess.molecule.inchi else 0.6
    return probability < least or (stray > 0.6 and not has_only_a_caption)


def _stroke_width(view: View) -> float:
    """The mean, in bond lengths: twice the area of the ink over the length of its outline."""
    inked = (view.crop.ink > 128).view(np.uint8)
    outlines, _ = cv2.findContours(inked, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * cv2.countNonZero(inked) / (1 + sum(map(len, outlines))) / view.evidence.bond_length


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
