"""Lines, wedges and waves: how the pen draws one bond between two points."""

import cmath
import math
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import BondKind
from molxlate.synth.figure import unit

_SHIFT = 4  # OpenCV takes coordinates in sixteenths of a pixel


def _fixed(points: list[complex]) -> NDArray[np.int32]:
    return np.array([(16 * at.real - 8, 16 * at.imag - 8) for at in points], np.int32)


@dataclass(frozen=True)
class StrokeStyle:
    """One drawing's way of making strokes. Lengths are in pixels."""

    width: int
    spacing: float  # between the lines of a double bond
    inset: float  # how much shorter a double bond's inner line is, at each end
    wedge_width: float
    hash_step: float
    dashes_along: bool  # a dashed line, rather than rungs of even width
    hollow_wedges: bool
    wave_length: float
    rung_width: int = 0  # of a hashed wedge, if not `width`

    @classmethod
    def random(cls, rng: Random, bond_length: float) -> Self:
        width = max(1, round(bond_length * rng.choice((0.01, 0.01, 0.02, 0.03, 0.03, 0.04, 0.055))))
        spacing = max(bond_length * rng.uniform(0.11, 0.24), 1.7 * width + 2)
        return cls(
            width=width,
            spacing=spacing,
            inset=spacing * (rng.uniform(0.4, 1.0) if rng.random() < 0.9 else 0),
            wedge_width=max(bond_length * rng.uniform(0.12, 0.3), 2.5 * width + 3),
            hash_step=max(bond_length * rng.uniform(0.07, 0.19), 1.5 * width + 2),
            dashes_along=rng.random() < 0.4,
            hollow_wedges=rng.random() < 0.08,
            wave_length=max(bond_length * rng.uniform(0.11, 0.42), 3 * width + 3),
        )

    def line(self, ink: NDArray[np.uint8], *points: complex) -> None:
        cv2.polylines(ink, [_fixed(list(points))], False, 255, self.width, cv2.LINE_AA, _SHIFT)

    def wipe(self, ink: NDArray[np.uint8], start: complex, stop: complex) -> None:
        """Clear a band, so that the bond drawn next seems to pass in front."""
        width = round(self.width + 1.3 * self.spacing)
        cv2.polylines(ink, [_fixed([start, stop])], False, 0, width, cv2.LINE_AA, _SHIFT)

    def circle(self, ink: NDArray[np.uint8], centre: complex, radius: float) -> None:
        x, y = _fixed([centre])[0].tolist()
        cv2.circle(ink, (x, y), round(16 * radius), 255, self.width, cv2.LINE_AA, _SHIFT)

    def arrowhead(self, ink: NDArray[np.uint8], tip: complex, step: complex, rng: Random) -> None:
        """Open, or solid with a flat or notched back."""
        barb = cmath.rect(1, rng.uniform(0.22, 0.45))
        left, right = tip - step * barb, tip - step / barb
        if rng.random() < 0.25:
            self.line(ink, left, tip, right)
        else:
            outline = _fixed([left, tip, right, tip - step * rng.uniform(0.7, 0.95)])
            cv2.fillPoly(ink, [outline], 255, cv2.LINE_AA, _SHIFT)

    def wave(self, ink: NDArray[np.uint8], start: complex, stop: complex, flare: float = 0) -> None:
        waves = max(2, round(abs(stop - start) / self.wave_length))
        along = np.linspace(0, 1, 10 * waves + 1)
        swing = np.sin(2 * math.pi * waves * along) * (1 - flare + flare * along)
        across = 0.5j * unit(stop - start) * min(self.wedge_width, 0.8 * self.wave_length)
        self.line(ink, *(start + (stop - start) * along + across * swing).tolist())

    def bond(
        self,
        ink: NDArray[np.uint8],
        kind: BondKind,
        start: complex,
        stop: complex,
        side: int,
        insets: tuple[bool, bool],
    ) -> None:
        """`side` puts a double bond's second line to the right (1), left (-1) or astride (0)."""
        along = unit(stop - start)
        gap, flank = 1j * along * self.spacing, 0.5j * along * self.wedge_width
        match kind:
            case BondKind.DOUBLE if side:
                first, last = (along * self.inset * shortened for shortened in insets)
                self.line(ink, start, stop)
                self.line(ink, start + side * gap + first, stop + side * gap - last)
            case BondKind.DOUBLE | BondKind.CROSSED:
                twist = -1 if kind is BondKind.CROSSED else 1
                for offset in (gap / 2, -gap / 2):
                    self.line(ink, start + offset, stop + twist * offset)
            case BondKind.TRIPLE:
                for offset in (0, gap, -gap):
                    self.line(ink, start + offset, stop + offset)
            case BondKind.WEDGE if self.hollow_wedges:
                self.line(ink, start, stop + flank, stop - flank, start)
            case BondKind.WEDGE | BondKind.BOLD:
                tip = flank * 0.75 if kind is BondKind.BOLD else 0.4j * along * self.width
                base = tip if kind is BondKind.BOLD else flank
                corners = _fixed([start + tip, stop + base, stop - base, start - tip])
                cv2.fillConvexPoly(ink, corners, 255, cv2.LINE_AA, _SHIFT)
            case BondKind.DASHED if self.dashes_along:
                dashes = max(3, round(abs(stop - start) / (1.8 * self.hash_step)))
                step = (stop - start) / (dashes - 0.55)
                for dash in range(dashes):
                    self.line(ink, start + dash * step, start + (dash + 0.45) * step)
            case BondKind.HASH | BondKind.DASHED:
                rungs = max(3, round(abs(stop - start) / self.hash_step))
                thick = replace(self, width=self.rung_width or self.width)
                for rung in range(1, rungs + 1):
                    middle = start + (stop - start) * (rung - 0.3) / rungs
                    half = flank * (rung / rungs if kind is BondKind.HASH else 0.8)
                    thick.line(ink, middle + half, middle - half)
            case BondKind.WAVY:
                self.wave(ink, start, stop, flare=0.6 * self.dashes_along)
            case _:
                self.line(ink, start, stop)
