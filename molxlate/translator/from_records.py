"""A submission's images from records, where they are already prepared."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from molxlate.core.competition import image_path
from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.results.model import Draft
from molxlate.results.options import COMPETITION
from molxlate.results.reading import Kind, Reading
from molxlate.translator.canvas import prepared
from molxlate.translator.data.records import Records
from molxlate.translator.preparation import require_same_preparation
from molxlate.translator.translator import Translator


def read_prepared(
    data: Path, records: Path, ids: Sequence[str], wanted: Sequence[int], translator: object
) -> Generator[Reading, None, None]:
    """Readings of the `wanted` places in `ids`. What the records lack comes from `data`."""
    source = Records(records)
    if not isinstance(translator, Translator):
        raise ValueError("only a translator reads from records: the reader needs the images")
    require_same_preparation(records, source.preparation, translator.preparation)
    if set(translator.sizes) != {source.image_size}:
        raise ValueError(
            f"{records} holds images of another size than the translator was trained on"
        )

    def drafts() -> Iterator[Reading]:
        examples, places = source.examples("test"), set(wanted)
        example = next(examples, None)  # they are in the sample's order, less those skipped
        for place, image_id in enumerate(ids):
            image, path = None, image_path(data, "test", image_id)
            if example and example.image_id == image_id:
                image, example = example.image, next(examples, None)
            if place not in places:
                continue
            try:
                if image is None:
                    image = prepared(load_ink(path), source.image_size, source.preparation)
                yield Draft(path=str(path), canvases=(image,) * len(translator.sizes))
            except ImageError as error:
                yield Reading(path=str(path), error=str(error), kind=Kind.UNREADABLE)

    yield from translator.finished(drafts(), COMPETITION)
