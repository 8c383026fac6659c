"""A spotter and a linker as one step: candidate atoms, and logits for them and their bonds."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.parallel.lockstep import pause
from molxlate.reader.classes import current_logits
from molxlate.reader.crop import Floats, NothingToRead
from molxlate.reader.runtime import OnnxNetwork
from molxlate.reader.vocabulary import STRIDE

MOST_POINTS = 600
FAINTEST_PEAK = -3.0  # a logit, low on purpose: the linker is the better judge of what is an atom


class Detections(NamedTuple):
    points: Floats  # (N, 2), in the image's pixels
    logits: Sequence[NDArray[Any]]  # the linker's, for the current classes. Rows may go beyond N


AtomDetector: TypeAlias = Callable[[Pixels], Detections]


class OnnxDetector:
    def __init__(self, folder: Path) -> None:
        self.networks = OnnxNetwork(folder, "spotter"), OnnxNetwork(folder, "linker")

    def __call__(self, image: Pixels) -> Detections:
        spotter, linker = self.networks
        pause()
        heat, offsets, features = spotter(image[..., None])
        pause()
        points = _peaks(heat[..., 0], offsets)
        if not (count := len(points)):
            raise NothingToRead("no structure found")
        if count > MOST_POINTS:
            raise NothingToRead("too many marks for one structure")
        padded = np.zeros((max(count, linker.manifest.neighbours + 1), 2), np.float32)
        padded[:count] = points
        pause()
        logits = linker(features, padded, np.arange(len(padded)) < count)
        pause()
        return Detections(points, current_logits(logits, linker.manifest))


def _peaks(heat: Floats, offsets: Floats) -> Floats:
    brightest = cv2.dilate(heat, np.ones((3, 3), np.uint8))
    cells = np.flatnonzero((heat == brightest) & (heat > FAINTEST_PEAK))
    rows, columns = cells // heat.shape[1], cells % heat.shape[1]
    points = (np.stack([columns, rows], axis=1) + 0.5) * STRIDE + offsets[rows, columns]
    if not 0 < len(points) <= MOST_POINTS:
        return np.asarray(points)
    # Two cells can tie for one peak, since the heat is rounded to eight bits.
    near = (abs(rows[:, None] - rows) | abs(columns[:, None] - columns)) <= 1
    return np.asarray(points[near.argmax(axis=1) == np.arange(len(points))])
