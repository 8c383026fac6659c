"""The versions of image preparation, each with its own scale and its own frozen networks.

Records and runs hold or expect these exact pixels, so a version never changes. Its networks were
copied from a reader, and it takes neither weights nor constants from the reader that ships now.
"""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.reader.crop import Floats, NothingToRead
from molxlate.reader.inputs import inked_box, shrunk
from molxlate.reader.runtime import OnnxNetwork

MOST_POINTS = 600
_MOST_PIXELS = 2000 * 2000  # once scaled: about 80 bonds each way
_MARGIN, _ALIGNMENT = 8, 16  # the least paper around the spotter's input, and its sides' multiple


class SpotterOutput(NamedTuple):
    points: Floats  # (N, 2): candidate atoms, in the input's pixels
    features: Floats  # (H / stride, W / stride, C)


@dataclass(frozen=True)
class Preparation:
    version: int
    folder: Path  # of its gauge, spotter and linker
    bond_length: int  # in pixels, on the canvas and for those networks
    stride: int = 4  # pixels to a cell of the spotter's output
    refines: int | None = None  # an earlier version, from which only sideways drawings differ
    # The log odds that a sideways drawing was turned clockwise. They belong to a set of images, and
    # not to the version: `orientation.fitted` estimates them, for a version that `refines`.
    clockwise: float = field(default=0.0, compare=False)

    @property
    def base_version(self) -> int:
        """The first version that gave upright drawings the same canvases."""
        return self.refines or self.version

    def is_compatible(self, other: "Preparation") -> bool:
        """Whether a model that was trained on either can read the other's canvases."""
        return self.base_version == other.base_version

    def network(self, name: str) -> OnnxNetwork:
        return _network(self.folder, name)

    def scaled(self, ink: Pixels, bond_length: float) -> Pixels:
        """A drawing that is nearly the right size is left sharp."""
        scale = self.bond_length / bond_length
        return ink if 0.9 < scale < 1.12 else shrunk(ink, scale)

    def spotter_input(self, ink: Pixels, bond_length: float) -> tuple[Pixels, Floats, Floats]:
        """The inked part, scaled; and its corner and the size of its pixels, both (2,) in `ink`."""
        if ink.size * (self.bond_length / bond_length) ** 2 > 16 * _MOST_PIXELS:
            raise NothingToRead("the marks are too small, in so large a picture, to be a structure")
        scaled = self.scaled(ink, bond_length)
        left, top, width, height = inked_box(scaled)
        if width * height > _MOST_PIXELS:
            raise NothingToRead("the ink spreads too far to be one structure")
        wide, tall = (-(-(n + 2 * _MARGIN) // _ALIGNMENT) * _ALIGNMENT for n in (width, height))
        left, top = left - (wide - width) // 2, top - (tall - height) // 2
        pixel = np.divide(ink.shape, scaled.shape)[::-1]
        return window(scaled, left, top, wide, tall), pixel * (left, top), pixel

    def spot(self, spotter: OnnxNetwork, image: Pixels, least_logit: float) -> SpotterOutput:
        """The local maxima of the spotter's heat map."""
        heat, offsets, features = spotter(image[..., None])
        heat = heat[..., 0]
        is_peak = (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))) & (heat > least_logit)
        rows, columns = np.nonzero(is_peak)
        points = (np.stack([columns, rows], axis=1) + 0.5) * self.stride + offsets[rows, columns]
        if 0 < len(points) <= MOST_POINTS:  # the heat has eight bits, so neighbours can tie
            near = (abs(rows[:, None] - rows) | abs(columns[:, None] - columns)) <= 1
            points = points[near.argmax(axis=1) == np.arange(len(points))]
        return SpotterOutput(points, features)


_FIRST_NETWORKS = Path(__file__).parent / "weights/preparation-1"
PREPARATIONS = {
    1: Preparation(1, _FIRST_NETWORKS, bond_length=24),
    2: Preparation(2, _FIRST_NETWORKS, bond_length=24, refines=1),
}
LATEST = PREPARATIONS[max(PREPARATIONS)]  # for new records, and new runs on a list of molecules


def stored_preparation(version: object) -> Preparation:
    """The one that a file states. Files from before there were versions state none, and mean 1."""
    version = 1 if version is None else version
    if not isinstance(version, int) or version not in PREPARATIONS:
        raise ValueError(f"image preparation {version} is unknown to this molxlate: upgrade it")
    return PREPARATIONS[version]


def require_same_preparation(records: Path, held: Preparation, trained: Preparation) -> None:
    if not held.is_compatible(trained):
        raise ValueError(
            f"{records} holds images of preparation {held.version}, but the translator was "
            f"trained on preparation {trained.version}: give records like those it was trained on"
        )


@cache
def _network(folder: Path, name: str) -> OnnxNetwork:
    return OnnxNetwork(folder, name)
