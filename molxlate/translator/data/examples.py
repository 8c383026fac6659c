"""What every source of training data gives."""

from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from molxlate.images.ink import Pixels

Batch: TypeAlias = dict[str, NDArray[Any]]


class PreparedImage(NamedTuple):
    image_id: str
    image: Pixels  # (height, width), as `canvas.prepared` gives it
    inchi: str  # empty for a test image
