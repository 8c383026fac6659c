"""Batches of real drawings, and of synthetic ones so that no other style is forgotten."""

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
from molxlate.reader.train.examples import IGNORED, Examples, batch_of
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
    is_self_labelled: bool = False  # with no InChI to check the reading against
    held_out: int = 0  # so many of the first records are never shown

    def __call__(self, number: int) -> Batch:
        rng = Random(f"own {self.synthetic.stream.seed} {number}")
        modified, synthetic = self.alignments.stat().st_mtime_ns, self.synthetic(number)
        offsets, totals = _offsets(self.alignments, self.is_self_labelled, self.held_out, modified)
        chosen = rng.choices(offsets, cum_weights=totals, k=self.own)
        drawings = [self.vary(self.drawing(offset), rng) for offset in chosen]
        own = batch_of(drawings, rng, self.synthetic.manifest, self.synthetic.networks)
        if self.is_self_labelled and "atoms" in own:
            own["atoms"][..., 1:3] = IGNORED  # charges and hydrogens: all views miss a faint minus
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
    alignments: Path, is_self_labelled: bool, held_out: int, _modified: int
) -> tuple[list[int], list[float]]:
    """Where each drawing's record starts, and the running total of their weights.

    Without labels, a folder's share grows only as the root of its number of drawings.
    """
    kept = {
        offset: (record["outcome"], record["image"].rpartition("/")[0])
        for offset, record in islice(read_alignments(alignments), held_out, None)
        if "drawing" in record
    }
    sizes = Counter(folder for _, folder in kept.values())
    weights = (
        sizes[folder] ** -0.5 if is_self_labelled else _EMPHASIS ** (outcome is Outcome.CORRECTED)
        for outcome, folder in kept.values()
    )
    return list(kept), list(accumulate(weights))
