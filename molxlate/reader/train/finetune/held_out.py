"""The first pairs of the sample, which are kept from training to fit the confidence on."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from molxlate.core.errors import ImageError
from molxlate.images.loader import load_ink
from molxlate.parallel.pool import ordered_map
from molxlate.reader.confidence import ConfidenceModel
from molxlate.reader.folder import SHIPPED
from molxlate.reader.train.confidence.fit import Example, Outcome, outcome, refit
from molxlate.reader.train.finetune import alignments_file
from molxlate.reader.train.finetune.pairs import LabelledImage

_SHARE, _MOST = 0.2, 500
_FEWEST_ALIGNED = 50  # below this, every pair is worth more in training
_UNUSABLE = alignments_file.Outcome.UNREADABLE, alignments_file.Outcome.BAD_LABEL


def count_to_hold_out(tally: alignments_file.OutcomeCounts) -> int:
    return min(_MOST, int(_SHARE * tally.counts.total())) if tally.aligned >= _FEWEST_ALIGNED else 0


def refit_confidence(
    run: Path, data: Path, held_out: Sequence[LabelledImage], workers: int | None
) -> str:
    """Give an exported run a confidence of its own, and say how it reads these pairs.

    Those that did not align count too, or the hard drawings would be missing.
    """
    records = alignments_file.read_alignments(run / alignments_file.ALIGNMENTS)
    usable = [
        pair
        for pair, (_, record) in zip(held_out, islice(records, len(held_out)), strict=True)
        if record["outcome"] not in _UNUSABLE
    ]
    found = ordered_map(partial(_outcome, run, data), usable, chunk_size=8, workers=workers)
    outcomes = [each for each in found if each]
    refit(ConfidenceModel.load(SHIPPED), outcomes).save(run)
    right = sum(each.is_right for each in outcomes)
    return f"{right:,} of {len(usable):,} held-out pairs are read right; the confidence is refitted"


def _outcome(reader: Path, data: Path, pair: LabelledImage) -> Outcome | None:
    try:
        return outcome(reader, Example(load_ink(data / pair.images[0]), pair.inchi))
    except (ImageError, IndexError):  # it has gone since it was aligned
        return None
