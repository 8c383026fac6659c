"""Reasons to doubt a reading that the networks' own probabilities do not show."""

import re
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.chem.labels import is_known
from molxlate.chem.sketch import TEXT, BondKind, Sketch
from molxlate.reader.look import Guess, Look
from molxlate.reader.scene import Floats, Scene
from molxlate.reader.vocabulary import BOND_LENGTH

_FEWEST_PIXELS = 22  # of the cut: half a bond, or a letter
_MOST_PATCHES = 6  # that are spelt; a page with more is not one structure and its caption
_STEREO_MARK = re.compile(
    r"(?i)\(?(rac|rel|[+⁺][-⁻]?\)|trans$|cis$)|.*(racem|enantiomer|diastereo|isomer|epimer|mixture)"
)


def doubts(look: Look, guess: Guess, groups: Mapping[str, str] | None) -> list[str]:
    """Warnings about what is on the page and not in the molecule."""
    points = np.array([(atom.x, atom.y) for atom in guess.sketch.atoms])
    found = list(_stray_ink(look, guess.sketch, look.scene.to_cut(points), groups))
    if _is_cut(look.scene, guess.sketch, points, look.evidence.bond_length):
        found.append("the structure may be cut by the edge of the picture")
    if guess.repaired:
        found.append("a drawn bond was dropped or weakened to obey valence")
    return list(dict.fromkeys(found))


def _is_cut(scene: Scene, sketch: Sketch, points: Floats, bond_length: float) -> bool:
    """A tight crop also ends at a methyl, but leaves the methyl's bond whole."""
    if scene.margins.min() > 0.1 * bond_length:
        return False
    at_edge = scene.room(points).min(axis=1) < 0.15 * bond_length
    ends = [end for bond in sketch.bonds for end in (bond.begin, bond.end)]
    return any(
        np.hypot(*(points[end] - points[other])) < 0.8 * bond_length
        for bond in sketch.bonds
        for end, other in ((bond.begin, bond.end), (bond.end, bond.begin))
        if at_edge[end] and sketch.atoms[end].symbol == "C" and ends.count(end) == 1
    )


def _stray_ink(
    look: Look, sketch: Sketch, points: Floats, groups: Mapping[str, str] | None
) -> Iterator[str]:
    """A caption or a compound's number is no cause for doubt. Any other patch of ink is."""
    explained = _explained(look, sketch, points)
    stray = np.asarray((look.scene.cut > 48) & ~explained, np.uint8)
    if np.count_nonzero(stray) < _FEWEST_PIXELS:
        return
    stray &= cv2.boxFilter(stray, -1, (5, 5), normalize=False) > 3  # not specks
    words = cv2.dilate(stray, np.ones((3, 7), np.uint8))
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(words)
    sizes = np.bincount(patches[stray > 0], minlength=1)
    large = np.flatnonzero(sizes >= _FEWEST_PIXELS).tolist()
    if len(large) > _MOST_PATCHES:
        yield "the picture holds much besides the structure"
        return
    for patch in large:
        left, top, width, height, _ = boxes[patch].tolist()
        box = np.s_[top : top + height, left : left + width]
        inked = stray[box].sum(axis=1)
        middle = left + width / 2, top + 0.5 + np.average(np.arange(height), weights=inked)
        text = look.speller.text_at(*look.scene.from_cut(np.array(middle)).tolist())
        if _STEREO_MARK.match(text):
            yield f"the note '{text}' may qualify the stereochemistry that is drawn"
        elif len(text) > 2 and text[0] not in "([" and is_known(text, (), groups):
            yield f"{text} is written beside the structure, and was left out"
        elif not text and explained[box].any() or height > 1.7 * BOND_LENGTH:
            yield "some ink is not explained by the molecule"


def _explained(look: Look, sketch: Sketch, points: Floats) -> NDArray[np.bool_]:
    """The pixels of the cut that the sketch's strokes and labels could have inked."""
    scene, mask = look.scene, np.zeros_like(look.scene.cut)
    unit = float(look.evidence.bond_length / scene.pixel.mean())
    spots = points.round().astype(np.int32)
    for circled, thickness in ((False, 0.6), (True, 1.1)):
        bonds = [bond for bond in sketch.bonds if (bond.kind is BondKind.AROMATIC) == circled]
        strokes = list(spots[[(bond.begin, bond.end) for bond in bonds]]) if bonds else []
        cv2.polylines(mask, strokes, False, 1, max(1, round(thickness * unit)))
    wide, tall = round(0.95 * unit), round(0.75 * unit)  # room for hydrogens and a charge
    for atom, (x, y) in zip(sketch.atoms, spots.tolist(), strict=True):
        left, right = x - wide, x + wide
        if atom.symbol == TEXT and (letters := look.speller.line(atom.x, atom.y)):
            ends = scene.to_cut(np.array([(letters[0].left, 0), (letters[-1].right, 0)]))[:, 0]
            left, right = min(left, int(ends[0]) - 3), max(right, int(ends[1]) + 3)
        mask[max(0, y - tall) : max(0, y + tall), max(0, left) : max(0, right)] = 1
    return mask.view(np.bool_)
