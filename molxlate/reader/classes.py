"""Between one reader's classes and this release's, which are matched by name."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.vocabulary import CLASSES

ABSENT = -1
# What each of a linker's outputs classifies. The others are its neighbours and the quarter turns.
_LINKER_OUTPUTS = ("symbols", "charges", "hydrogens", "lost_methyls", None, "links", None)
_NEVER = -1e4  # the logit of a class that a reader was not trained on


@cache
def class_indices(manifest: ReaderManifest) -> dict[str, NDArray[np.intp]]:
    """For each output whose classes differ: the reader's index of each current one, or `ABSENT`."""
    return {
        output: np.array([own.index(name) if name in own else ABSENT for name in current])
        for output, current in CLASSES.items()
        if (own := getattr(manifest, output)) != current
    }


def current_logits(
    outputs: Sequence[NDArray[Any]], manifest: ReaderManifest
) -> Sequence[NDArray[Any]]:
    """A linker's outputs, as if it had been trained on the current classes."""
    if not (indices := class_indices(manifest)):
        return outputs
    return [
        select(logits, indices[name], _NEVER) if name in indices else logits
        for name, logits in zip(_LINKER_OUTPUTS, outputs, strict=True)
    ]


def select(array: NDArray[Any], indices: NDArray[np.intp], absent: float) -> NDArray[Any]:
    """`array[..., indices]`, with a value for the classes that are absent."""
    return np.where(indices == ABSENT, absent, array[..., indices]).astype(array.dtype)
