"""What the visual input module sees: a fixed convolutional network's features, region by region.

The paper cuts a photograph into a grid. A drawing is nearly all paper, so here the regions are
only those in which the reader's spotter suspects an atom. This needs no Keras.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.reader.crop import Crop, Floats, NothingToRead
from molxlate.reader.detector import peaks
from molxlate.reader.runtime import OnnxNetwork
from molxlate.reader.vocabulary import BOND_LENGTH, STRIDE
from molxlate.studies.batches import LONGEST
from molxlate.translator.orientation import upright

SPOTTER = "spotter.onnx"  # a run keeps its own copy, as its weights suit no other's features
_LIKELY = -1.5  # a logit
_AROUND = np.arange(3)


class Regions(NamedTuple):
    ink: Pixels  # upright
    points: Floats  # (N, 2), in its pixels
    features: NDArray[np.float16]  # (N, C): of the 3 by 3 cells around each point


def regions_of(ink: Pixels, folder: Path) -> Regions:
    """By the spotter in `folder`. Raises `NothingToRead`."""
    crop = Crop.of(*upright(ink))
    heat, offsets, features = _spotter(folder)(crop.scaled[..., None])
    points = peaks(heat[..., 0], offsets, _LIKELY)
    if not 0 < len(points) <= LONGEST:
        raise NothingToRead(f"it must show 1 to {LONGEST} atoms, and seems to show {len(points)}")
    points = points[snake_order(points)]
    columns, rows = (points // STRIDE).astype(int).clip(0, np.array(heat.shape[1::-1]) - 1).T
    padded = np.pad(features, ((1, 1), (1, 1), (0, 0)))
    around = padded[rows[:, None, None] + _AROUND[:, None], columns[:, None, None] + _AROUND]
    return Regions(
        crop.ink, crop.from_scaled(points), around.reshape(len(points), -1).astype(np.float16)
    )


def snake_order(points: Floats) -> NDArray[np.intp]:
    """Down one strip and up the next, so that neighbours in the list are near in the picture."""
    strips = (points[:, 0] // (1.5 * BOND_LENGTH)).astype(int)
    return np.lexsort((np.where(strips % 2, -points[:, 1], points[:, 1]), strips))


@lru_cache(maxsize=2)
def _spotter(folder: Path) -> OnnxNetwork:
    return OnnxNetwork(folder, Path(SPOTTER).stem)
