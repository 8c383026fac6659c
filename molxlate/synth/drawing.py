"""A drawing to learn from: its ink, and the truth about every mark on it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from molxlate.chem.sketch import Bond, BondKind


@dataclass(frozen=True, slots=True)
class Glyph:
    """One written character: the columns that it spans and the middle of its line of text."""

    character: str
    left: float
    right: float
    middle: float


@dataclass(frozen=True, slots=True)
class Drawing:
    """Positions are in pixels, measured from the top left corner of the first pixel."""

    ink: NDArray[np.uint8]  # (height, width), 0 for paper
    bond_length: float
    points: NDArray[np.float64]  # (atoms, 2): x and y
    symbols: list[str]
    charges: list[int]
    hydrogens: list[int]
    bonds: list[Bond]
    glyphs: list[Glyph] = field(default_factory=list)  # empty where they are not known

    def truth(self) -> dict[str, Any]:
        """All but the ink, in the types that JSON has."""
        fields = asdict(self) | {"points": self.points.tolist()}
        del fields["ink"]
        return fields

    @classmethod
    def from_truth(cls, ink: NDArray[np.uint8], truth: Mapping[str, Any]) -> Self:
        restored = {
            "points": np.array(truth["points"]),
            "bonds": [Bond(**bond | {"kind": BondKind(bond["kind"])}) for bond in truth["bonds"]],
            "glyphs": [Glyph(**glyph) for glyph in truth["glyphs"]],
        }
        return cls(ink, **{**truth, **restored})

    def moved(
        self,
        ink: NDArray[np.uint8],
        scale: tuple[float, float] = (1.0, 1.0),
        shift: tuple[float, float] = (0.0, 0.0),
    ) -> Self:
        """The same truth over `ink`, which is this ink scaled and then shifted."""
        (wider, taller), (right, down) = scale, shift
        return replace(
            self,
            ink=ink,
            bond_length=self.bond_length * (wider * taller) ** 0.5,
            points=self.points * scale + shift,
            glyphs=[
                Glyph(
                    glyph.character,
                    glyph.left * wider + right,
                    glyph.right * wider + right,
                    glyph.middle * taller + down,
                )
                for glyph in self.glyphs
            ],
        )

    def warped(self, matrix: NDArray[np.float64]) -> Self:
        """The drawing under a homography, (3, 3), on paper that just holds it."""

        def mapped(points: ArrayLike) -> NDArray[np.float64]:
            rows = np.asarray(points, np.float64).reshape(-1, 2) @ matrix[:, :2].T + matrix[:, 2]
            return rows[:, :2] / rows[:, 2:]

        height, width = self.ink.shape
        corners = mapped([(0, 0), (width, 0), (0, height), (width, height)])
        matrix = _shift(*-corners.min(axis=0)) @ matrix
        size = np.ptp(corners, axis=0).astype(int).tolist()
        # OpenCV measures from the middle of the first pixel.
        ink = cv2.warpPerspective(self.ink, _shift(-0.5, -0.5) @ matrix @ _shift(0.5, 0.5), size)
        x, y = self.points.mean(axis=0)
        origin, *ends = mapped([(x, y), (x + 1, y), (x, y + 1)])
        glyphs = []
        for glyph in self.glyphs:
            left, right = mapped([(glyph.left, glyph.middle), (glyph.right, glyph.middle)])
            glyphs.append(Glyph(glyph.character, left[0], right[0], (left[1] + right[1]) / 2))
        return replace(
            self,
            ink=np.asarray(ink, np.uint8),
            bond_length=self.bond_length * abs(float(np.linalg.det(ends - origin))) ** 0.5,
            points=mapped(self.points),
            glyphs=glyphs,
        )

    def resized(self, ink: NDArray[np.uint8]) -> Self:
        """The same truth over `ink`, which is this ink at another size."""
        return self.moved(ink, (ink.shape[1] / self.ink.shape[1], ink.shape[0] / self.ink.shape[0]))


def _shift(right: float, down: float) -> NDArray[np.float64]:
    return np.array([(1, 0, right), (0, 1, down), (0, 0, 1)], np.float64)
