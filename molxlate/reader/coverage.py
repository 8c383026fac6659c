"""Which ink a molecule explains, and which is left over."""

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import TEXT, BondKind
from molxlate.reader.view import Guess, View
from molxlate.results.reading import Box

INKED = 48  # of 255
_FRAME = 6  # pixels: the thickest frame
_AROUND = np.array([(-1, -1), (-1, 0), (0, -1), (0, 0)])  # the pixels that meet at a point
_VALENCES = {"C": 4, "N": 3, "O": 2, "S": 2, "F": 1, "I": 1, "H": 1, "D": 1}


class Coverage:
    """A guess laid over its view. Masks, lengths and points are at the working scale."""

    def __init__(self, view: View, guess: Guess) -> None:
        self.view, self.guess = view, guess
        self.atoms, self.bonds = guess.sketch.atoms, guess.sketch.bonds
        self.touching = guess.sketch.bonds_by_atom()
        self.points = view.crop.to_scaled(np.array([(atom.x, atom.y) for atom in self.atoms]))
        self.bond_length = float(view.evidence.bond_length * 2 / sum(view.crop.pixel.tolist()))
        self.inked = view.crop.scaled > INKED
        self.explained = self._footprint()
        self.stray = self.inked > self.explained
        self._leave_out_frame()
        self.inked_area, self.stray_area = map(np.count_nonzero, (self.inked, self.stray))

    @property
    def stray_share(self) -> float:
        """How much of the ink is no part of the molecule."""
        return float(self.stray_area / (1 + self.inked_area))

    @property
    def inked_share(self) -> float:
        """How much of the drawing's box is ink."""
        return float(self.inked_area / self.inked.size)

    @property
    def box(self) -> Box:
        """Around the molecule's atoms and its ink, in the pixels of the upright picture."""
        crop = self.view.crop
        left, top, width, height = cv2.boundingRect((self.inked & self.explained).view(np.uint8))
        corners = [(left, top), (left + width, top + height)] * bool(width)
        points = crop.from_scaled(np.vstack([self.points, *corners])).clip(0, crop.ink.shape[::-1])
        return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    def is_inked(self, pixels: NDArray[np.integer], steps: NDArray[np.intp]) -> NDArray[np.bool_]:
        """For each of the pixels, (N, 2), whether any of the steps, (S, 2), leads to ink."""
        columns, rows = (pixels[:, None] + steps).T
        places = np.ravel_multi_index((rows, columns), self.inked.shape, "clip")
        return np.asarray(self.inked.take(places).any(axis=0))

    def _footprint(self) -> NDArray[np.bool_]:
        """Where the molecule's strokes and labels could be."""
        crop, unit = self.view.crop, self.bond_length
        mask, spots = np.zeros(crop.scaled.shape, np.uint8), np.rint(self.points).astype(np.int32)
        every = [(bond.begin, bond.end) for bond in self.bonds]
        circled = [(b.begin, b.end) for b in self.bonds if b.kind is BondKind.AROMATIC]
        for strokes, thickness in ((every, 0.55), (circled, 1.1)):
            if strokes:
                cv2.polylines(
                    mask, list(spots[strokes,]), False, 1, max(1, round(thickness * unit))
                )
        # Strokes meet on a bare carbon, where a written C is hollow.
        is_vertex = self.is_inked(spots, _AROUND)
        for atom, (x, y), own, is_bare in zip(
            self.atoms, spots.tolist(), self.touching, is_vertex.tolist(), strict=True
        ):
            if is_bare and atom.symbol == "C" and not atom.charge:
                continue
            valence = sum(bond.kind.order for bond in own)
            has_hydrogens = valence < _VALENCES.get(atom.symbol, 9)  # or has a second letter
            wide, tall = (
                (0.95, 0.75) if has_hydrogens else (0.6, 0.55) if atom.charge else (0.45, 0.4)
            )
            left, right = x - wide * unit, x + wide * unit
            if atom.symbol == TEXT and (letters := self.view.labels.line(atom.x, atom.y)):
                ends = crop.to_scaled(np.array([(letters[0].left, 0), (letters[-1].right, 0)]))
                left, right = min(left, ends[0, 0] - 3), max(right, ends[1, 0] + 3)
            corners = (round(left), round(y - tall * unit)), (round(right), round(y + tall * unit))
            cv2.rectangle(mask, *corners, 1, cv2.FILLED)
        return mask.view(np.bool_)

    def _leave_out_frame(self) -> None:
        """A box around the whole picture is no stray ink."""
        if np.count_nonzero(self.stray) < sum(self.stray.shape):
            return
        left, top, width, height = cv2.boundingRect(self.inked.view(np.uint8))
        stray = self.stray[top : top + height, left : left + width]
        sides = stray[:_FRAME], stray[-_FRAME:], stray.T[:_FRAME], stray.T[-_FRAME:]
        if all(side.any(axis=0).mean() > 0.6 for side in sides):
            for side in sides:
                side[:] = False
            self.inked &= self.stray | self.explained
