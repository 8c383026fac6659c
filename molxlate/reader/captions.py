"""The ink that a molecule leaves unexplained, read as text: captions, and marks beside atoms."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from molxlate.chem.notes import is_note
from molxlate.chem.sketch import BondKind, Note
from molxlate.reader.coverage import Coverage
from molxlate.reader.fine_details import mark_on, small_text_on
from molxlate.reader.view import View
from molxlate.reader.vocabulary import TAPERED

_FEWEST_PIXELS = 16  # at the working scale: half a bond, or a letter
_MOST_SPELT = 12
_LINE_HEIGHT, _SHORTEST_WORD = 0.3, 0.5  # bond lengths
_AMOUNT = re.compile(r"^·?(\d*[./]\d+|[½nx])$")
_STEREO_GROUP = re.compile(r"(?:(.*r)|.*d|[&8B])([\dl])")  # or1, and1 or &1, as spelt when tiny


class Patch(NamedTuple):
    """A word, or any other connected piece of stray ink."""

    text: str  # empty if it holds none, or if there are too many patches to spell
    middle: complex  # in bond lengths, like the height
    height: float
    is_adjoining: bool  # it touches the molecule


def stray_patches(coverage: Coverage) -> list[Patch]:
    if coverage.stray_area < _FEWEST_PIXELS:
        return []
    stray = coverage.stray.view(np.uint8)
    stray = stray & (cv2.boxFilter(stray, -1, (5, 5), normalize=False) > 3)  # not specks
    if np.count_nonzero(stray) < _FEWEST_PIXELS:
        return []
    _, owners, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(stray, np.ones((3, 5))))
    sizes = np.bincount(np.asarray(owners, np.int32)[stray > 0], minlength=1)
    patches = list[Patch]()
    for left, top, width, height, _ in boxes[np.flatnonzero(sizes >= _FEWEST_PIXELS)].tolist():
        box, text = np.s_[top : top + height, left : left + width], ""
        if len(patches) < _MOST_SPELT:
            row = top + 0.5 + np.average(np.arange(height), weights=stray[box].sum(axis=1))
            ends = coverage.view.crop.from_scaled(np.array([(left, row), (left + width, row)]))
            (start, y), (stop, _) = ends.tolist()
            text = " ".join(_words(coverage.view, start, stop, y))
        is_adjoining = bool(coverage.explained[box].any())
        middle, unit = complex(left + width / 2, top + height / 2), coverage.bond_length
        patches.append(Patch(text, middle / unit, height / unit, is_adjoining))
    return patches


def _words(view: View, start: float, stop: float, y: float) -> list[str]:
    """The speller stops at a space, so what lies to either side of a word is spelt in turn."""
    middle, shortest = (start + stop) / 2, _SHORTEST_WORD * view.evidence.bond_length
    text, letters = view.labels.text_at(middle, y), view.labels.line(middle, y)
    if not letters:
        return [text] * bool(text)
    before, after = (start, min(letters[0].left, middle)), (max(letters[-1].right, middle), stop)
    left, right = (_words(view, a, b, y) if b - a > shortest else [] for a, b in (before, after))
    return [*left, text, *right]


def find_notes(coverage: Coverage, patches: Sequence[Patch]) -> list[Note]:
    """The text that changes what the drawing means, such as "(±)" or "hydrochloride"."""
    groups, notes = coverage.view.options.groups, list[str]()
    for words in _lines(patches):
        if is_note(line := " ".join(words), groups):
            notes.append(line)
        else:  # a word alone must not lose its amount, as the H2O of "0.3 H2O" would
            pairs = pairwise(["", *words])
            notes += [w for before, w in pairs if is_note(w, groups) and not _AMOUNT.search(before)]
    return [*map(Note, notes), *_stereo_groups(coverage), *_oxygen_radicals(coverage)]


def _lines(patches: Sequence[Patch]) -> Iterator[list[str]]:
    """The words of each line, from left to right. Close ones are spelt together, and come once."""
    rest = sorted((patch for patch in patches if patch.text), key=lambda patch: patch.middle.real)
    while rest:
        line = [patch for patch in rest if abs((patch.middle - rest[0].middle).imag) < _LINE_HEIGHT]
        rest = [patch for patch in rest if patch not in line]
        yield list(dict.fromkeys(word for patch in line for word in patch.text.split()))


def _stereo_groups(coverage: Coverage) -> Iterator[Note]:
    view, sketch = coverage.view, coverage.guess.sketch
    for centre in sorted({bond.begin for bond in coverage.bonds if bond.kind in TAPERED}):
        small = small_text_on(view.crop, sketch, centre, view.evidence.bond_length)
        if small and (group := _STEREO_GROUP.fullmatch(view.labels.spell_apart(small)[0])):
            yield Note(("or" if group[1] else "and") + group[2].replace("l", "1"), centre)


def _oxygen_radicals(coverage: Coverage) -> Iterator[Note]:
    """A dot alone may be a speck, so the O must also lack the H that it would otherwise have."""
    view = coverage.view
    for index, (atom, own) in enumerate(zip(coverage.atoms, coverage.touching, strict=True)):
        if (
            (atom.symbol, atom.charge, [bond.kind for bond in own]) == ("O", 0, [BondKind.SINGLE])
            and mark_on(view.crop, atom, view.evidence.bond_length) == "·"
            and view.labels.text_at(atom.x, atom.y).strip("·.'⁻") == "O"
        ):
            yield Note("·", index)
