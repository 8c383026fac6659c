"""A model's answers on labelled images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import Levenshtein
import numpy as np
from numpy.typing import NDArray

from molxlate.api.models import ModelChoice
from molxlate.api.read import read_many
from molxlate.results.reading import Reading


@dataclass(frozen=True)
class Trial:
    """A model's readings of some images, beside their labels. As in `submit`, none is withheld."""

    readings: Sequence[Reading]
    labels: Sequence[str]

    @classmethod
    def of(cls, model: ModelChoice, samples: Sequence[tuple[Path, str]]) -> "Trial":
        if not samples:
            raise ValueError("there are no labelled images to try a model on: give more data")
        paths, labels = zip(*samples, strict=True)
        return cls(list(read_many(paths, model=model, competition=True)), labels)

    @property
    def distances(self) -> NDArray[np.int_]:
        answers = (reading.inchi for reading in self.readings)
        return np.array(list(map(Levenshtein.distance, answers, self.labels)))

    @property
    def exact(self) -> float:
        return float(np.mean(self.distances == 0))

    def __str__(self) -> str:
        return (
            f"{np.sum(self.distances == 0):,} of {len(self.labels):,} exact ({self.exact:.0%}), "
            f"mean distance {self.distances.mean():.2f}"
        )
