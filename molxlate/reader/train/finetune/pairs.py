"""A seeded sample of the labelled images in a folder."""

import hashlib
import heapq
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from molxlate.core import competition
from molxlate.images.search import find_images, most_readable
from molxlate.io.tables import InchiRow, read_rows, unescape_formula

_LABELS = "labels.csv"


class LabelledImage(NamedTuple):
    image_id: str
    inchi: str
    images: tuple[str, ...]  # the files, from the data's folder, that the id may mean


def sample_pairs(data: Path, limit: int, seed: int) -> list[LabelledImage]:
    """At most `limit` pairs, in an order that does not depend on the table's."""
    tables = [data / name for name in (_LABELS, competition.LABELS) if (data / name).is_file()]
    if not tables:
        raise ValueError(
            f"{data} is not a folder that holds {_LABELS} or {competition.LABELS}: "
            "put a table with the columns image_id and InChI beside the images"
        )

    def rank(row: InchiRow) -> bytes:
        return hashlib.sha256(f"{seed} {row.image_id}".encode()).digest()

    rows = heapq.nsmallest(limit, read_rows(tables[0]), key=rank)
    if not rows:
        raise ValueError(f"{tables[0]} has no rows")
    labels = [(unescape_formula(row.image_id), row.inchi) for row in rows]
    # Listing the competition's millions of files would take longer than reading the sample.
    if tables[0].name == competition.LABELS and any(data.glob("train/?/?/?")):
        return [
            LabelledImage(name, inchi, (competition.image_path(Path(), "train", name).as_posix(),))
            for name, inchi in labels
        ]
    images = _images_by_id(data)
    return [
        LabelledImage(name, inchi, tuple(most_readable(images.get(name, ()))))
        for name, inchi in labels
    ]


def _images_by_id(data: Path) -> dict[str, list[str]]:
    """An id is a file's name or its path from `data`, with or without the suffix."""
    images = defaultdict(list)
    for found in find_images([data]):
        path = Path(found).relative_to(data)
        for name in {path.as_posix(), (path.parent / path.stem).as_posix(), path.name, path.stem}:
            images[name].append(path.as_posix())
    return images
