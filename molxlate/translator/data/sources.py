"""Where the translator's examples come from: records, or molecules that are drawn on the fly."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from molxlate.core.competition import LABELS
from molxlate.core.paths import StrPath
from molxlate.nn.train.feed import Batch
from molxlate.translator.canvas import Size, checked_size
from molxlate.translator.data.examples import Fold, PreparedImage
from molxlate.translator.data.manifest import MANIFEST
from molxlate.translator.data.records import Records
from molxlate.translator.preparation import LATEST, Preparation, require_same_preparation
from molxlate.translator.tokens import Vocabulary


class Examples(Protocol):
    """Images with their labels, in the splits "train", "validation" and "test"."""

    vocabulary: Vocabulary
    longest: int  # no training or validation label has more tokens

    def identity(self) -> dict[str, Any]:
        """JSON that changes with the contents, and not with their path."""

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        """Unaugmented and in a fixed order. The first `limit` labelled ones are a fair sample."""


class Source(Examples, Protocol):
    """Examples that can be trained on."""

    image_size: Size
    preparation: Preparation
    lengths: Sequence[int]  # lengths[n] training labels have n tokens, END included

    def count(self, split: str) -> int | None:
        """How many examples a split has, or None if it is endless."""

    def held_out_labels(self) -> set[str]:
        """The InChIs of every image that a run on this source may be scored on."""

    def batches(
        self, first_step: int, *, batch_size: int, seed: int, augment: bool
    ) -> Generator[Batch, None, None]:
        """Training batches without end: those of `batches(0)`, from the one of `first_step` on.

        "image" is uint8 (batch, height, width); "tokens" is int32 (batch, longest), END then PAD.
        """


def open_source(
    path: StrPath,
    size: Size | None = None,
    preparation: Preparation | None = None,
    fold: Fold | None = None,
) -> Source:
    """A folder that `preprocess` wrote, or a list of molecules to draw at `size`.

    A run that goes on gives its `preparation`: molecules get it, and records must have it.
    """
    path = Path(path)
    size = None if size is None else checked_size(size)
    if path.is_file() and fold:
        raise ValueError(f"folds need records, and {path} is a list: run `synth` and `preprocess`")
    if path.is_file():
        from molxlate.translator.data.synthetic import Synthetic  # it needs the synth extra

        return Synthetic(path, size, preparation=preparation or LATEST)
    if not path.exists():
        raise ValueError(f"{path} does not exist: give a folder of records or a list of molecules")
    if (path / LABELS).exists() and not (path / MANIFEST).exists():
        raise ValueError(f"{path} holds images: run `molxlate preprocess {path} RECORDS` first")
    records = Records(path, fold)
    require_same_preparation(path, records.preparation, preparation or records.preparation)
    if size not in (None, records.image_size):
        height, width = records.image_size
        raise ValueError(
            f"{path} holds images of {height}x{width}: ask for no other size, "
            "or run `molxlate preprocess` with --size"
        )
    return records
