"""Batches for the glance: synthetic drawings, and what the full networks make of them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from molxlate.nn.train.feed import Batch
from molxlate.reader import vocabulary as words
from molxlate.reader.cells import Rows, inked_cells
from molxlate.reader.detector import FullDetector, peaks
from molxlate.reader.train.examples import WIDTH, graph_example
from molxlate.synth.stream import DrawingStream
from molxlate.synth.styles import Style, augment

HEADS = ("symbols", "charges", "hydrogens", "lost_methyls", "links", "turns")
CHUNK, _AGAIN = 6, 6  # drawings in a batch, and further copies of some

_MOST_POINTS = 42
_FAINTEST_PEAK = -4.0  # fainter than reading takes up, as the skimmer makes mistakes of its own
_JITTER = 0.2  # pixels, for the same reason
_GAP = 24  # blank pixels above and below a drawing, so that none of its cells neighbours another's
# The rows of each table, padding included: every new shape would be compiled afresh.
_LENGTHS = {"patches": 7200, "corners": 10240, "fine": 10240, "middle": 3440, "coarse": 1280}
_detector_of = cache(FullDetector)  # a worker loads the teacher once


@dataclass(frozen=True)
class TeacherExamples:
    """Calling it gives the batch with that number."""

    stream: DrawingStream
    teacher: Path

    def __call__(self, number: int) -> Batch:
        rng = Random(f"teach {self.stream.seed} {number}")
        chunk = self.stream.chunk(number)
        # Each is augmented afresh. Those whose strokes may vanish have the most to teach.
        again = rng.choices(chunk, [8 if s is Style.COMPETITION else 1 for s, _ in chunk], k=_AGAIN)
        drawings = [augment(drawing, style, rng) for style, drawing in chunk + again]
        manifest = _detector_of(self.teacher).networks[0].manifest
        images = np.stack([graph_example(drawing, rng, manifest)["ink"] for drawing in drawings])
        for image in images:
            if all(len(table) <= _length(name) for name, table in _tables(images)[0].items()):
                break
            image[:] = 0  # to make room
        examples = [self._example(image, rng) for image in images]
        batch = {name: np.stack([example[name] for example in examples]) for name in examples[0]}

        tables, grid = _tables(images)
        for name, table in tables.items():
            batch[name] = np.zeros((_length(name), *table.shape[1:]), table.dtype)
            batch[name][: len(table)] = table
        batch["known"] = np.ones_like(batch["heat"])
        for name in ("known", "heat", "offsets", "features"):  # from images to rows
            maps = batch[name]
            batch[name] = np.zeros((_length("fine"), maps.shape[-1]), np.float32)
            batch[name][grid[grid > 0]] = maps[grid > 0]
        return batch | {"grid": grid}

    def _example(self, image: NDArray[np.uint8], rng: Random) -> Batch:
        """Erases the right of an image that has too many points."""
        spotter, linker = _detector_of(self.teacher).networks
        while True:
            heat, offsets, features = spotter(image[..., None])
            found = peaks(heat[..., 0], offsets, _FAINTEST_PEAK)
            if len(found) <= _MOST_POINTS:
                break
            edge = min(np.sort(found[:, 0])[_MOST_POINTS - 3], image.nonzero()[1].max())
            image[:, max(int(edge), 0) :] = 0
        present = np.arange(_MOST_POINTS) < len(found)
        points = np.random.default_rng(rng.getrandbits(32)).normal(0, _JITTER, (_MOST_POINTS, 2))
        points[present] += found
        *atoms, _, links, turns = linker(features, points, present)
        links = links[:, : linker.manifest.glance_neighbours]  # the nearest come first
        logits = (*atoms, links, turns)
        spotted = {"heat": heat, "offsets": offsets, "features": features}
        placed = {"points": points.astype(np.float32), "present": present.astype(np.float32)}
        return spotted | placed | dict(zip(HEADS, logits, strict=True))


def _tables(images: NDArray[np.uint8]) -> tuple[Batch, Rows]:
    """The cells of all the images, stacked into one, and the grid of each."""
    tall = np.pad(images, ((0, 0), (_GAP, _GAP), (0, 0))).reshape(-1, WIDTH)
    tables, gap = inked_cells(tall)._asdict(), _GAP // words.STRIDE
    return tables, tables.pop("grid").reshape(len(images), -1, WIDTH // words.STRIDE)[:, gap:-gap]


def _length(table: str) -> int:
    return _LENGTHS[table.partition("_")[0]]
