"""The visual input module's input: a fixed convolutional network's features, region by region.

The paper cuts a photograph into a grid. A drawing is nearly all paper, so here the regions are
only those in which a spotter finds a candidate atom. This needs no Keras.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.reader.crop import Floats, NothingToRead
from molxlate.reader.runtime import OnnxNetwork
from molxlate.studies.batches import LONGEST
from molxlate.translator.orientation import upright
from molxlate.translator.preparation import PREPARATIONS

PREPARATION = PREPARATIONS[1]  # every run's orientation and scale, and a new run's spotter
SPOTTER = "spotter.onnx"  # a run keeps its own copy, as its weights suit no other's features
_LEAST_LOGIT = -1.5
_AROUND = np.arange(3)


class Regions(NamedTuple):
    ink: Pixels  # upright
    points: Floats  # (N, 2), in its pixels
    features: NDArray[np.float16]  # (N, C): of the 3 by 3 cells around each point


def regions_of(ink: Pixels, folder: Path) -> Regions:
    """By the spotter in `folder`. Raises `NothingToRead`."""
    ink, bond_length = upright(ink, PREPARATION)
    image, corner, pixel = PREPARATION.spotter_input(ink, bond_length)
    points, features = PREPARATION.spot(_spotter(folder), image, _LEAST_LOGIT)
    if not 0 < len(points) <= LONGEST:
        raise NothingToRead(f"it must show 1 to {LONGEST} atoms, and seems to show {len(points)}")
    points = points[snake_order(points)]
    cells = (points // PREPARATION.stride).astype(int)
    columns, rows = cells.clip(0, np.array(features.shape[1::-1]) - 1).T
    padded = np.pad(features, ((1, 1), (1, 1), (0, 0)))
    around = padded[rows[:, None, None] + _AROUND[:, None], columns[:, None, None] + _AROUND]
    return Regions(ink, points * pixel + corner, around.reshape(len(points), -1).astype(np.float16))


def snake_order(points: Floats) -> NDArray[np.intp]:
    """Down one strip and up the next, so that neighbours in the list are near in the picture."""
    strips = (points[:, 0] // (1.5 * PREPARATION.bond_length)).astype(int)
    return np.lexsort((np.where(strips % 2, -points[:, 1], points[:, 1]), strips))


@lru_cache(maxsize=2)
def _spotter(folder: Path) -> OnnxNetwork:
    return OnnxNetwork(folder, Path(SPOTTER).stem)
