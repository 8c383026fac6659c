"""Reasons to check a reading that the networks' own probabilities do not show.

To add one, write a test of a `Coverage`, and give it a row in `_CHECKS`.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from molxlate.chem.labels import is_companion, is_known
from molxlate.chem.mixtures import has_neutral_companion
from molxlate.chem.notes import is_note
from molxlate.chem.sketch import BondKind
from molxlate.core.errors import CodedWarning
from molxlate.reader.captions import Patch
from molxlate.reader.coverage import Coverage
from molxlate.reader.fine_details import mark_on

_MOST_PATCHES = 6  # a page with more is not one structure and its caption
_PLAIN_ATOM = re.compile(r"[CNOS]?H\d?[CNOS]?|Cl|Br")
_STEREO_NOTE = re.compile(r"(?i)(trans|cis)$|.*(enant|diast|isomer|epimer|mixture)")
_SALT_NOTE = re.compile(r"(?i).*(hydro?[cb]|hydrate|salt\b|sylate)")
_STRAY_INK = CodedWarning("stray-ink", "some ink is not explained by the molecule")


def find_warnings(coverage: Coverage, patches: Sequence[Patch]) -> list[CodedWarning]:
    failed = (CodedWarning(code, text) for holds, code, text in _CHECKS if holds(coverage))
    return [*dict.fromkeys(_stray_ink(coverage, patches)), *failed]


def _stray_ink(coverage: Coverage, patches: Sequence[Patch]) -> Iterator[CodedWarning]:
    """A caption or a compound's number needs no warning. Any other patch of ink does."""
    if coverage.view.letters.strays:
        yield _STRAY_INK
    if len(patches) > _MOST_PATCHES and coverage.stray_share > 0.4:
        yield CodedWarning("stray-ink", "the picture holds much besides the structure")
        return
    for text, _, height, is_adjoining in patches:
        if is_note(text, coverage.view.options.groups):
            continue
        if _STEREO_NOTE.match(text):
            yield CodedWarning(
                "stereo-note", f"the note '{text}' may qualify the stereochemistry that is drawn"
            )
        elif _is_chemistry(coverage, text, adjoining=is_adjoining):
            yield CodedWarning(
                "text-left-out", f"{text} is written beside the structure, and was left out"
            )
        elif height > 1.7 or (is_adjoining and not text):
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
