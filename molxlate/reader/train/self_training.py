"""Self-training: real drawings that a reader has labelled, shown again in worse condition."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.core.errors import ImageError
from molxlate.core.streams import printable
from molxlate.images.geometry import window
from molxlate.images.loader import load_ink
from molxlate.images.search import find_images
from molxlate.parallel.pool import ordered_map
from molxlate.reader.folder import open_reader
from molxlate.reader.inputs import inked_box
from molxlate.reader.train.finetune.alignments_file import FEWEST_ALIGNED, Outcome, align_pairs
from molxlate.reader.train.finetune.pairs import LabelledImage
from molxlate.reader.train.self_labels import label
from molxlate.synth.drawing import Drawing
from molxlate.synth.styles import Style, augment

DRAWINGS = "drawings.jsonl"
_THUMBNAIL = 16, 16
_ALIKE = 0.97  # the cosine between the thumbnails of near-duplicates
_NEIGHBOURS = 500  # earlier pictures that one is compared with: a document's lie side by side
_AS_IT_IS = 0.15  # the share of showings without further damage


@dataclass(frozen=True)
class Pictures:
    """The pictures under some folders, by their paths from the folder that holds them all."""

    root: Path
    names: list[str]

    @classmethod
    def under(cls, folders: Sequence[Path]) -> Self:
        folders = [Path(os.path.abspath(folder)) for folder in folders]
        for folder in folders:
            if not folder.is_dir():
                raise FileNotFoundError(f"{folder} is not a folder of drawings")
        root = Path(os.path.commonpath(folders))
        return cls(root, [Path(file).relative_to(root).as_posix() for file in find_images(folders)])

    def label(self, path: Path, teacher: Path, workers: int | None, *, progress: bool) -> None:
        """Add to `path` the drawings that it lacks, as the reader in `teacher` labels them."""
        open_reader(teacher.absolute())  # a bad one should fail at once
        distinct = [LabelledImage(name, "", (name,)) for name in self._distinct(workers)]
        tally = align_pairs(
            self.root, distinct, path, teacher,
            workers=workers, progress=progress, allow_missing=True, attempt=label,
        )  # fmt: skip
        summary = (
            f"{len(self.names):,} drawings, {len(distinct):,} of them distinct: "
            f"all views agree on {tally.counts[Outcome.RIGHT]:,}, "
            f"and all but one on {tally.counts[Outcome.CORRECTED]:,}"
        )
        print(*(printable(f"skipped {f}") for f in tally.faults), summary, sep="\n", flush=True)
        if tally.aligned < FEWEST_ALIGNED:
            path.unlink()  # so that more drawings, or another teacher, are labelled afresh
            raise ValueError(
                f"only {tally.aligned} of {len(self.names):,} drawings could be labelled, and "
                f"{FEWEST_ALIGNED} are needed: give more, each cropped to one structure"
            )

    def _distinct(self, workers: int | None) -> Iterator[str]:
        recent = deque[NDArray[np.float32]](maxlen=_NEIGHBOURS)
        work = partial(_thumbnail, self.root)
        with closing(ordered_map(work, self.names, chunk_size=64, workers=workers)) as thumbnails:
            for name, thumbnail in zip(self.names, thumbnails, strict=True):
                if not recent or (np.array(recent) @ thumbnail).max() < _ALIKE:
                    recent.append(thumbnail)
                    yield name


def _thumbnail(root: Path, name: str) -> NDArray[np.float32]:
    """A unit vector, or zeros for a file that is blank or unreadable, which labelling reports."""
    try:
        ink = load_ink(root / name)
    except ImageError:
        ink = np.zeros(_THUMBNAIL, np.uint8)
    left, top, width, height = inked_box(ink)
    inked = window(ink, left, top, width or 1, height or 1).astype(np.float32)
    small = cv2.resize(inked, _THUMBNAIL, interpolation=cv2.INTER_AREA).ravel()
    return np.asarray(small / (np.linalg.norm(small) + 1e-6), np.float32)


def damaged(drawing: Drawing, rng: Random) -> Drawing:
    """Harder than the copy that was labelled, or there would be little to learn from it."""
    if rng.random() < _AS_IT_IS:
        return drawing
    if rng.random() < 0.4:  # thicker or thinner strokes, by up to a fortieth of a bond each side
        changed = rng.choice((cv2.dilate, cv2.erode))(drawing.ink, np.ones((3, 3), np.uint8))
        share = rng.uniform(0.3, 1) * min(0.6, drawing.bond_length / 80)
        ink = cv2.addWeighted(drawing.ink, 1 - share, changed, share, 0)
        drawing = drawing.resized(
            np.asarray(cv2.normalize(ink, ink, 255, 0, cv2.NORM_INF), np.uint8)
        )
    return augment(drawing, Style.PEN, rng)
