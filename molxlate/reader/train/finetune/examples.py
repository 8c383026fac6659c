"""Batches of real drawings, and of synthetic ones so that no other style is forgotten."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from random import Random

import numpy as np

from molxlate.core.errors import ImageError
from molxlate.images.geometry import rescaled
from molxlate.images.loader import load_frame
from molxlate.nn.train.feed import Batch
from molxlate.reader.train.examples import Examples, batch_of
from molxlate.reader.train.finetune.alignments_file import Outcome, read_alignments, record_at
from molxlate.synth.drawing import Drawing

_EMPHASIS = 3  # how much more often a corrected pair is shown than one that was right already
_STRETCH = 0.1


def _stretched(drawing: Drawing, rng: Random) -> Drawing:
    """Half stay as they are, since resampling blurs the very texture that is to be learnt."""
    if rng.random() < 0.5:
        return drawing
    aspect = 1 + rng.uniform(-_STRETCH, _STRETCH)
    return drawing.resized(rescaled(drawing.ink, aspect, 1 / aspect))


@dataclass(frozen=True)
class MixedExamples:
    """Calling it gives the batch with that number: `own` aligned drawings, then the synthetic."""

    data: Path
    alignments: Path
    own: int
    synthetic: Examples
    vary: Callable[[Drawing, Random], Drawing] = _stretched
    by_folder: bool = False  # a folder's share grows only as the root of its number of drawings
    held_out: int = 0  # so many of the first records are never shown

    def __call__(self, number: int) -> Batch:
        rng = Random(f"own {self.synthetic.stream.seed} {number}")
        modified, synthetic = self.alignments.stat().st_mtime_ns, self.synthetic(number)
        offsets, totals = _offsets(self.alignments, self.by_folder, self.held_out, modified)
        chosen = rng.choices(offsets, cum_weights=totals, k=self.own)
        drawings = [self.vary(self.drawing(offset), rng) for offset in chosen]
        own = batch_of(drawings, rng, self.synthetic.manifest, self.synthetic.networks)
        return {name: np.concatenate([own[name], synthetic[name]]) for name in own}

    def drawing(self, offset: int) -> Drawing:
        record = record_at(self.alignments, offset)
        path = self.data / record["image"]
        try:
            frame = load_frame(path)
        except ImageError as error:
            raise ValueError(f"{path} was aligned, but can no longer be read: {error}") from error
        # Earlier releases aligned in the file's own pixels, square or not.
        for ink in (np.rot90(each, record["turns"]) for each in (frame.ink, frame.stored)):
            if list(ink.shape) == record["shape"]:
                return Drawing.from_truth(np.ascontiguousarray(ink), record["drawing"])
        raise ValueError(f"{path} has changed since it was aligned: give a new folder")


@lru_cache(maxsize=1)
def _offsets(
    alignments: Path, by_folder: bool, held_out: int, _modified: int
) -> tuple[list[int], list[float]]:
    """Where each drawing's record starts, and the running total of their weights."""
    kept = {
        offset: (record["outcome"], by_folder and record["image"].rpartition("/")[0])
        for offset, record in islice(read_alignments(alignments), held_out, None)
        if "drawing" in record
    }
    sizes = Counter(folder for _, folder in kept.values())
    weights = (
        (_EMPHASIS if outcome is Outcome.CORRECTED else 1) / math.sqrt(sizes[folder])
        for outcome, folder in kept.values()
    )
    return list(kept), list(accumulate(weights))
