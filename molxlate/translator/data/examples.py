"""What every source of training data gives."""

from typing import Any, NamedTuple

from molxlate.images.ink import Pixels


class PreparedImage(NamedTuple):
    image_id: str
    image: Pixels  # (height, width), as `canvas.prepared` gives it
    inchi: str  # empty for a test image


class Fold(NamedTuple):
    """Each shard's training images are dealt in turn into `folds`. This is one, or all the rest."""

    folds: int
    number: int
    is_rest: bool = False

    def has(self, place: Any) -> Any:
        """For an image's place in its shard, or an array or tensor of them."""
        return (place % self.folds == self.number) != self.is_rest
