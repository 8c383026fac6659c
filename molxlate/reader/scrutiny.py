"""Reasons to doubt a reading that the networks' own probabilities do not show."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.chem.labels import is_companion, is_known
from molxlate.chem.mixtures import has_neutral_companion
from molxlate.chem.sketch import TEXT, BondKind
from molxlate.images.geometry import window
from molxlate.reader.closeups import mark_on, note_on
from molxlate.reader.look import Guess, Look, Networks
from molxlate.reader.spelling import Speller
from molxlate.reader.vocabulary import TAPERED

_INKED = 48  # of 255
_FEWEST_PIXELS = 16  # of the cut: half a bond, or a letter
_FRAME = 6  # pixels of the cut: the thickest frame
_MOST_PATCHES = 6  # that are spelt; a page with more is not one structure and its caption
_AROUND = np.array([(-1, -1), (-1, 0), (0, -1), (0, 0)])  # the pixels that meet at a point
_VALENCES = {"C": 4, "N": 3, "O": 2, "S": 2, "F": 1, "I": 1, "H": 1, "D": 1}
_PLAIN_ATOM = re.compile(r"[CNOS]?H\d?[CNOS]?|Cl|Br")
_STEREO_NOTE = re.compile(
    r"(?i)\(?(rac|rel\b|trans$|cis$|d,?l\b|(and|or)\d|[+⁺]\W*[+⁺⁻=-]\))"  # ± is spelt +=+
    r"|.*(racem|enant|diast|isomer|epimer|mixture)"
)
_STEREO_GROUP = re.compile(r"(.*[dr]|[8B])[\dl]")  # and1, or1 or &1, as spelt when tiny
_SALT_NOTE = re.compile(r"(?i).*(hydro?[cb]|hydrate|salt\b|sylate)")


class Scrutiny:
    """Compares a guess with the ink. Lengths and points are in the pixels of the scene's cut."""

    def __init__(
        self, look: Look, guess: Guess, networks: Networks, groups: Mapping[str, str] | None
    ) -> None:
        self._look, self._guess, self._networks, self._groups = look, guess, networks, groups
        self._atoms, self._bonds = guess.sketch.atoms, guess.sketch.bonds
        self._touching = guess.sketch.bonds_by_atom()
        self._points = look.scene.to_cut(np.array([(atom.x, atom.y) for atom in self._atoms]))
        self._bond_length = float(look.evidence.bond_length * 2 / sum(look.scene.pixel.tolist()))
        self._inked = look.scene.cut > _INKED
        self._explained = self._coverage()
        self._stray = self._inked > self._explained
        self._leave_out_frame()

    @property
    def stray_share(self) -> float:
        """How much of the ink is no part of the molecule."""
        return float(np.count_nonzero(self._stray) / (1 + np.count_nonzero(self._inked)))

    @property
    def inked_share(self) -> float:
        """How much of the drawing's box is ink."""
        return float(np.count_nonzero(self._inked) / self._inked.size)

    def has_an_arrow(self) -> bool:
        """A level or upright shaft that stands free, with a head that is wider on both sides."""
        scene = self._look.scene
        _, patches, boxes, _ = cv2.connectedComponentsWithStats(self._inked.view(np.uint8))
        strays = np.bincount(np.asarray(patches, np.int32)[self._stray], minlength=len(boxes))
        for left, top, width, height, _ in boxes[strays > 0.7 * boxes[:, 4]].tolist():
            if max(width, height) > max(0.7 * self._bond_length, 3 * min(width, height)):
                corner = scene.from_cut(np.array([left - 1, top - 2]))
                box = np.r_[corner, scene.pixel * (width + 2, height + 4)].astype(int).tolist()
                own = window(scene.ink, *box) > _INKED  # the head may be too fine for the cut
                filled = own.mean(axis=1 if width > height else 0)
                filled = filled[filled > 0]
                if len(filled) > 2 and filled.max() > 0.7 and max(filled[0], filled[-1]) < 0.4:
                    return True
        return False

    def warnings(self) -> list[str]:
        found = list(dict.fromkeys(self._stray_ink()))
        if self._has_a_stereo_group():
            found.append("a mark such as and1, or1 or &1 makes the drawn stereochemistry relative")
        if self._is_cut():
            found.append("the structure may be cut by the edge of the picture")
        if self._has_a_dot():
            found.append("a dot beside an atom may mark a radical, which is not read")
        if not self._bonds:
            found.append("no bond is drawn, so this may be only a word")
        if has_neutral_companion(self._guess.molecule.smiles):
            found.append("separate structures were taken to be one salt or solvate")
        if self._guess.repaired:
            found.append("something that is drawn was dropped or weakened to obey valence")
        return found

    def _coverage(self) -> NDArray[np.bool_]:
        """Where the molecule's strokes and labels could be."""
        scene, unit = self._look.scene, self._bond_length
        mask, spots = np.zeros(scene.cut.shape, np.uint8), np.rint(self._points).astype(np.int32)
        every = [(bond.begin, bond.end) for bond in self._bonds]
        circled = [(b.begin, b.end) for b in self._bonds if b.kind is BondKind.AROMATIC]
        for strokes, thickness in ((every, 0.55), (circled, 1.1)):
            if strokes:
                cv2.polylines(
                    mask, list(spots[strokes,]), False, 1, max(1, round(thickness * unit))
                )
        # Strokes meet on a bare carbon, where a written C is hollow.
        places = (spots[:, None] + _AROUND) @ (1, len(mask[0]))  # (atoms, 4), in the flat cut
        is_vertex = self._inked.ravel()[places % mask.size].any(axis=1)
        for atom, (x, y), own, is_bare in zip(
            self._atoms, spots.tolist(), self._touching, is_vertex.tolist(), strict=True
        ):
            if is_bare and atom.symbol == "C" and not atom.charge:
                continue
            valence = sum(bond.kind.order for bond in own)
            has_hydrogens = valence < _VALENCES.get(atom.symbol, 9)  # or has a second letter
            wide, tall = (
                (0.95, 0.75) if has_hydrogens else (0.6, 0.55) if atom.charge else (0.45, 0.4)
            )
            left, right = x - wide * unit, x + wide * unit
            if atom.symbol == TEXT and (letters := self._look.speller.line(atom.x, atom.y)):
                ends = scene.to_cut(np.array([(letters[0].left, 0), (letters[-1].right, 0)]))
                left, right = min(left, ends[0, 0] - 3), max(right, ends[1, 0] + 3)
            corners = (round(left), round(y - tall * unit)), (round(right), round(y + tall * unit))
            cv2.rectangle(mask, *corners, 1, cv2.FILLED)
        return mask.view(np.bool_)

    def _leave_out_frame(self) -> None:
        """A box around the whole picture is no cause for doubt."""
        if np.count_nonzero(self._stray) < sum(self._stray.shape):
            return
        left, top, width, height = cv2.boundingRect(self._inked.view(np.uint8))
        stray = self._stray[top : top + height, left : left + width]
        sides = stray[:_FRAME], stray[-_FRAME:], stray.T[:_FRAME], stray.T[-_FRAME:]
        if all(side.any(axis=0).mean() > 0.6 for side in sides):
            for side in sides:
                side[:] = False
            self._inked &= self._stray | self._explained

    def _has_a_stereo_group(self) -> bool:
        look = self._look
        for centre in {bond.begin for bond in self._bonds if bond.kind in TAPERED}:
            if note := note_on(look.scene, self._guess.sketch, centre, look.evidence.bond_length):
                alone = replace(look.scene, ink=note.ink)
                speller = Speller(self._networks.speller, alone, None, note.height)
                if _STEREO_GROUP.fullmatch(speller.text_at(note.x, note.y)):
                    return True
        return False

    def _stray_ink(self) -> Iterator[str]:
        """A caption or a compound's number is no cause for doubt. Any other patch of ink is."""
        if self._look.letters.strays:
            yield "some ink is not explained by the molecule"
        if np.count_nonzero(self._stray) < _FEWEST_PIXELS:
            return
        stray = self._stray.view(np.uint8)
        stray = stray & (cv2.boxFilter(stray, -1, (5, 5), normalize=False) > 3)  # not specks
        if np.count_nonzero(stray) < _FEWEST_PIXELS:
            return
        _, patches, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(stray, np.ones((3, 5))))
        sizes = np.bincount(np.asarray(patches, np.int32)[stray > 0], minlength=1)
        large = np.flatnonzero(sizes >= _FEWEST_PIXELS).tolist()
        if len(large) > _MOST_PATCHES and self.stray_share > 0.4:
            yield "the picture holds much besides the structure"
            return
        for patch in large[: 2 * _MOST_PATCHES]:
            left, top, width, height, _ = boxes[patch].tolist()
            box = np.s_[top : top + height, left : left + width]
            row = top + 0.5 + np.average(np.arange(height), weights=stray[box].sum(axis=1))
            x, y = self._look.scene.from_cut(np.array([left + width / 2, row])).tolist()
            text = self._look.speller.text_at(x, y)
            adjoining = bool(self._explained[box].any())
            if _STEREO_NOTE.match(text):
                note = text.replace("+=+", "±")
                yield f"the note '{note}' may qualify the stereochemistry that is drawn"
            elif self._is_chemistry(text, adjoining=adjoining):
                yield f"{text} is written beside the structure, and was left out"
            elif height > 1.7 * self._bond_length or (adjoining and not text):
                yield "some ink is not explained by the molecule"

    def _is_chemistry(self, text: str, *, adjoining: bool) -> bool:
        """An ion or a solvent anywhere, or a group that seems to belong to an atom."""
        if len(text) < 2 or (adjoining and _PLAIN_ATOM.fullmatch(text)):
            return False  # the rest of an atom that is written large
        if _SALT_NOTE.match(text):
            return True
        return is_companion(text, self._groups) or (
            adjoining and text[0].isupper() and is_known(text, [(0, 1)], self._groups)
        )

    def _has_a_dot(self) -> bool:
        scene, length = self._look.scene, self._look.evidence.bond_length
        return length > 30 and any(  # in a smaller drawing, a dot cannot be told from a speck
            mark_on(scene, atom, length) == "·"
            for atom, own in zip(self._atoms, self._touching, strict=True)
            if len(own) == 1 and atom.symbol in ("C", "O") and own[0].kind is BondKind.SINGLE
        )

    def _is_cut(self) -> bool:
        """A tight crop touches the edge too, but with a whole bond or a label, never a stub."""
        scene, unit = self._look.scene, self._bond_length
        if scene.margins.min() > 0.1 * self._look.evidence.bond_length:
            return False
        reach = 1.5 * scene.pixel.max()
        rows, columns = np.divmod(np.flatnonzero(self._stray), self._stray.shape[1])
        loose = np.stack([columns, rows], axis=1) + 0.5
        loose = loose[scene.room(scene.from_cut(loose)).min(axis=1) < reach]
        gaps = np.linalg.norm(loose[:, None] - self._points, axis=2)  # (pixels, atoms)
        stubs = set(gaps.argmin(axis=1)[gaps.min(axis=1) < 0.9 * unit].tolist())

        at_edge = scene.room(scene.from_cut(self._points)).min(axis=1) < 3 * reach
        for end in np.flatnonzero(at_edge).tolist():
            if len(own := self._touching[end]) == 1:
                length = math.dist(self._points[own[0].begin], self._points[own[0].end])
                stubs |= {end} if length < 0.8 * unit else set()
        return any(
            atom.symbol == "C" and not self._look.speller.line(atom.x, atom.y)
            for atom in (self._atoms[stub] for stub in stubs)
        )
