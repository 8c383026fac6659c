"""What every source of training data gives."""

from typing import NamedTuple

from molxlate.images.ink import Pixels


class PreparedImage(NamedTuple):
    image_id: str
    image: Pixels  # (height, width), as `canvas.prepared` gives it
    inchi: str  # empty for a test image
