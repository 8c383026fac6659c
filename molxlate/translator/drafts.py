"""The part of a translator's work that is done in the workers, which import no Keras."""

from collections.abc import Callable
from dataclasses import dataclass

from molxlate.core.errors import ImageError
from molxlate.images.ink import Pixels
from molxlate.results.model import Draft, Model
from molxlate.results.options import Options
from molxlate.results.reading import Kind, Reading
from molxlate.translator.canvas import Size, on_canvas, tidy_drawing
from molxlate.translator.preparation import Preparation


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
