"""What every notebook starts from: its data, its output folder and its time."""

import heapq
import time
from collections.abc import Container
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from molxlate.core import platforms
from molxlate.core.competition import LABELS, image_path
from molxlate.core.paths import StrPath
from molxlate.io.tables import read_rows
from molxlate.notebook.molecules import example_drugs
from molxlate.synth.dataset import synth
from molxlate.translator.data.splits import hash_fraction, is_held_out

# What comes of drawn data is kept apart. A folder's name also tells which molecules were drawn.
_DRAWN = "drawn-example"
EXAMPLE = f"{_DRAWN}-drugs"
LARGE = 10_000  # labelled images, from which a job gets its real defaults

_HOSTED_MINUTES = 480  # Kaggle ends a TPU's run at 540
_LOCAL_MINUTES = 60


class Sample(NamedTuple):
    path: Path
    inchi: str


class Workspace:
    """Finds the competition's data, in `data` or the usual places, or else draws a small set.

    Make it before anything imports Keras, since it chooses the backend. `minutes` start now.
    """

    def __init__(self, data: StrPath | None = None, minutes: float | None = None) -> None:
        self.is_hosted = platforms.host() != "local"
        if minutes is None:
            minutes = _HOSTED_MINUTES if self.is_hosted else _LOCAL_MINUTES
        if not minutes >= 0:
            raise ValueError(f"minutes must be 0 or more, not {minutes}")
        self._deadline = time.monotonic() + 60 * minutes
        platforms.choose_backend()
        found = platforms.find_competition(data)
        if found and not (found / LABELS).is_file():
            raise ValueError(f"{found} has no {LABELS}: unpack the training data there too")
        self.is_example = found is None
        own = EXAMPLE if self.is_example else ""
        self.output = platforms.output_folder() / own
        self.scratch = platforms.scratch_folder() / own
        self.data = found or _drawn(self.scratch)
        self.is_large = any(islice(read_rows(self.data / LABELS), LARGE - 1, LARGE))
        self.validation = 0.01 if self.is_large else 0.125  # the share of images held out

    def __str__(self) -> str:
        if self.is_example:
            return f"The competition's data was not found, so a small set is drawn in {self.data}."
        return f"Using the competition's data in {self.data}."

    @property
    def minutes_left(self) -> float:
        """Never quite zero, so that a job that starts late still saves its first step."""
        return max(1e-9, (self._deadline - time.monotonic()) / 60)

    def earlier(self, marker: str) -> list[Path]:
        """The folders, among outputs for the same kind of data, of files such as "run/log.csv"."""
        depth = len(Path(marker).parts)
        found = platforms.find_input(marker)

        def is_own(output: str) -> bool:
            return output == EXAMPLE if self.is_example else not output.startswith(_DRAWN)

        return list(dict.fromkeys(f.parent for f in found if is_own(f.parents[depth - 1].name)))

    def samples(
        self, count: int, *, held_out: bool = False, but: Container[str] = ()
    ) -> list[Sample]:
        """Up to `count` labelled images, of those to train on or those held out, `but` some ids."""
        rows = (
            row
            for row in read_rows(self.data / LABELS)
            if is_held_out(row.image_id, self.validation) == held_out and row.image_id not in but
        )
        # In the records' order, so these are among the images of records that have a limit.
        first = heapq.nsmallest(count, rows, key=lambda row: hash_fraction(row.image_id, "order"))
        return [Sample(image_path(self.data, "train", row.image_id), row.inchi) for row in first]


def _drawn(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "molecules.smi").write_text("\n".join(example_drugs()), encoding="utf-8")
    return synth(folder / "molecules.smi", folder / "data", test=0.1).data
