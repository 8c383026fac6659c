"""Reasons to check a reading that the networks' own probabilities do not show.

To add one, write a test of a `Coverage`, and give it a row in `_CHECKS`.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from molxlate.chem.labels import is_companion, is_known
from molxlate.chem.mixtures import has_neutral_companion
from molxlate.chem.sketch import BondKind
from molxlate.core.errors import CodedWarning
from molxlate.reader.coverage import Coverage
from molxlate.reader.fine_details import mark_on, note_on
from molxlate.reader.labels import LabelReader
from molxlate.reader.vocabulary import TAPERED

_FEWEST_PIXELS = 16  # at the working scale: half a bond, or a letter
_MOST_PATCHES = 6  # that are spelt; a page with more is not one structure and its caption
_PLAIN_ATOM = re.compile(r"[CNOS]?H\d?[CNOS]?|Cl|Br")
_STEREO_NOTE = re.compile(
    r"(?i)\(?(rac|rel\b|trans$|cis$|d,?l\b|(and|or)\d|[+⁺]\W*[+⁺⁻=-]\))"  # ± is spelt +=+
    r"|.*(racem|enant|diast|isomer|epimer|mixture)"
)
_STEREO_GROUP = re.compile(r"(.*[dr]|[8B])[\dl]")  # and1, or1 or &1, as spelt when tiny
_SALT_NOTE = re.compile(r"(?i).*(hydro?[cb]|hydrate|salt\b|sylate)")
_STRAY_INK = CodedWarning("stray-ink", "some ink is not explained by the molecule")


def find_warnings(coverage: Coverage) -> list[CodedWarning]:
    failed = (CodedWarning(code, text) for holds, code, text in _CHECKS if holds(coverage))
    return [*dict.fromkeys(_stray_ink(coverage)), *failed]


def _stray_ink(coverage: Coverage) -> Iterator[CodedWarning]:
    """A caption or a compound's number needs no warning. Any other patch of ink does."""
    if coverage.view.letters.strays:
        yield _STRAY_INK
    if np.count_nonzero(coverage.stray) < _FEWEST_PIXELS:
        return
    stray = coverage.stray.view(np.uint8)
    stray = stray & (cv2.boxFilter(stray, -1, (5, 5), normalize=False) > 3)  # not specks
    if np.count_nonzero(stray) < _FEWEST_PIXELS:
        return
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(stray, np.ones((3, 5))))
    sizes = np.bincount(np.asarray(patches, np.int32)[stray > 0], minlength=1)
    large = np.flatnonzero(sizes >= _FEWEST_PIXELS).tolist()
    if len(large) > _MOST_PATCHES and coverage.stray_share > 0.4:
        yield CodedWarning("stray-ink", "the picture holds much besides the structure")
        return
    for patch in large[: 2 * _MOST_PATCHES]:
        left, top, width, height, _ = boxes[patch].tolist()
        box = np.s_[top : top + height, left : left + width]
        row = top + 0.5 + np.average(np.arange(height), weights=stray[box].sum(axis=1))
        x, y = coverage.view.crop.from_scaled(np.array([left + width / 2, row])).tolist()
        text = coverage.view.labels.text_at(x, y)
        adjoining = bool(coverage.explained[box].any())
        if _STEREO_NOTE.match(text):
            note = text.replace("+=+", "±")
            yield CodedWarning(
                "stereo-note", f"the note '{note}' may qualify the stereochemistry that is drawn"
            )
        elif _is_chemistry(coverage, text, adjoining=adjoining):
            yield CodedWarning(
                "text-left-out", f"{text} is written beside the structure, and was left out"
            )
        elif height > 1.7 * coverage.bond_length or (adjoining and not text):
            yield _STRAY_INK


def _is_chemistry(coverage: Coverage, text: str, *, adjoining: bool) -> bool:
    """An ion or a solvent anywhere, or a group that seems to belong to an atom."""
    if len(text) < 2 or (adjoining and _PLAIN_ATOM.fullmatch(text)):
        return False  # the rest of an atom that is written large
    if _SALT_NOTE.match(text):
        return True
    return is_companion(text, coverage.view.options.groups) or (
        adjoining and text[0].isupper() and is_known(text, [(0, 1)], coverage.view.options.groups)
    )


def _has_a_stereo_group(coverage: Coverage) -> bool:
    view = coverage.view
    for centre in {bond.begin for bond in coverage.bonds if bond.kind in TAPERED}:
        if note := note_on(view.crop, coverage.guess.sketch, centre, view.evidence.bond_length):
            alone = replace(view.crop, ink=note.ink)
            labels = LabelReader(coverage.view.predictors.speller, alone, None, note.height)
            if _STEREO_GROUP.fullmatch(labels.text_at(note.x, note.y)):
                return True
    return False


def _has_a_dot(coverage: Coverage) -> bool:
    crop, length = coverage.view.crop, coverage.view.evidence.bond_length
    return length > 30 and any(  # in a smaller drawing, a dot cannot be told from a speck
        mark_on(crop, atom, length) == "·"
        for atom, own in zip(coverage.atoms, coverage.touching, strict=True)
        if len(own) == 1 and atom.symbol in ("C", "O") and own[0].kind is BondKind.SINGLE
    )


def _is_cut(coverage: Coverage) -> bool:
    """A tight crop touches the edge too, but with a whole bond or a label, never a stub."""
    crop, unit = coverage.view.crop, coverage.bond_length
    if crop.margins.min() > 0.1 * coverage.view.evidence.bond_length:
        return False
    reach = 1.5 * crop.pixel.max()
    rows, columns = np.divmod(np.flatnonzero(coverage.stray), coverage.stray.shape[1])
    loose = np.stack([columns, rows], axis=1) + 0.5
    loose = loose[crop.room(crop.from_scaled(loose)).min(axis=1) < reach]
    gaps = np.linalg.norm(loose[:, None] - coverage.points, axis=2)  # (pixels, atoms)
    stubs = set(gaps.argmin(axis=1)[gaps.min(axis=1) < 0.9 * unit].tolist())

    at_edge = crop.room(crop.from_scaled(coverage.points)).min(axis=1) < 3 * reach
    for end in np.flatnonzero(at_edge).tolist():
        if len(own := coverage.touching[end]) == 1:
            length = math.dist(coverage.points[own[0].begin], coverage.points[own[0].end])
            stubs |= {end} if length < 0.8 * unit else set()
    return any(
        atom.symbol == "C" and not coverage.view.labels.line(atom.x, atom.y)
        for atom in (coverage.atoms[stub] for stub in stubs)
    )


_CHECKS: list[tuple[Callable[[Coverage], bool], str, str]] = [
    (
        _has_a_stereo_group,
        "stereo-group",
        "a mark such as and1, or1 or &1 makes the drawn stereochemistry relative",
    ),
    (_is_cut, "cut-off", "the structure may be cut by the edge of the picture"),
    (_has_a_dot, "radical", "a dot beside an atom may mark a radical, which is not read"),
    (
        lambda coverage: not coverage.bonds,
        "no-bonds",
        "no bond is drawn, so this may be only a word",
    ),
    (
        lambda coverage: has_neutral_companion(coverage.guess.molecule.smiles),
        "mixture",
        "separate structures were taken to be one salt or solvate",
    ),
    (
        lambda coverage: coverage.guess.repaired,
        "valence-repair",
        "something that is drawn was dropped or weakened to obey valence",
    ),
]
