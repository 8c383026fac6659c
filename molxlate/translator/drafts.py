"""The part of a translator's work that is done in the workers, which import no Keras."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from molxlate.core.errors import ImageError
from molxlate.images.ink import Pixels
from molxlate.results.model import Draft, Model
from molxlate.results.options import Options
from molxlate.results.reading import Kind, Reading
from molxlate.translator.canvas import Size, on_canvas, tidy_drawing
from molxlate.translator.orientation import fitted
from molxlate.translator.preparation import LATEST, Preparation

Chosen = TypeVar("Chosen")


@dataclass(frozen=True)
class Drafter:
    """With a `reader`, only a picture for which it has several candidates is made a draft."""

    sizes: tuple[Size, ...]
    preparation: Preparation
    reader: Callable[[], Model] | None = None

    def read(self, ink: Pixels, options: Options) -> Reading:
        first = self.reader().read(ink, options) if self.reader else Reading()
        if self.reader and (first.error or len(first.candidates) < 2):
            return first
        try:
            drawing = tidy_drawing(ink, self.preparation) if self.sizes else ink
        except ImageError as error:
            return first if self.reader else Reading(kind=Kind.NO_STRUCTURE, error=str(error))
        return Draft(**vars(first), canvases=tuple(on_canvas(drawing, s) for s in self.sizes))


def fitted_to(model: Chosen, sample: Iterable[Path]) -> Chosen:
    """A copy of a translator that turns the sample's set upright as `preprocess` would.

    Any other model is given back, and the sample is not opened.
    """
    own = getattr(model, "preparation", None)
    if not isinstance(own, Preparation):
        return model
    translator: Any = copy(model)
    translator.preparation = fitted(LATEST if LATEST.is_compatible(own) else own, sample)
    return cast("Chosen", translator)
