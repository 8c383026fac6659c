"""A learned confidence: two logistic regressions over a reading's features."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from molxlate.io.versions import StoredFormat
from molxlate.reader.features import Features
from molxlate.reader.folder import CONFIDENCE_FILE, SHIPPED
from molxlate.reader.vote import Vote
from molxlate.results.reading import Candidate

FORMAT = StoredFormat("molxlate confidence format", 1)
BIAS = "bias"
_CUT_OFF = 0.45  # just too low for an InChI


@dataclass(frozen=True)
class ConfidenceModel:
    """Each regression is a weight for each feature, by name."""

    structure: Mapping[str, float]  # whether the picture shows a structure at all
    right: Mapping[str, float]  # whether, if it does, the reading is exactly right

    @classmethod
    def load(cls, folder: Path) -> Self:
        """A run that has none of its own takes the shipped one."""
        path = folder / CONFIDENCE_FILE
        with FORMAT.read(path if path.exists() else SHIPPED / CONFIDENCE_FILE) as stored:
            return cls(*({k: float(w) for k, w in dict(stored[n]).items()} for n in _HEADS))

    def save(self, folder: Path) -> None:
        FORMAT.write(folder / CONFIDENCE_FILE, asdict(self))

    def is_structure(self, features: Features) -> float:
        return _probability(self.structure, features)

    def confidence(self, features: Features) -> float:
        confidence = self.is_structure(features) * _probability(self.right, features)
        # A part of a molecule reads as cleanly as a whole one. Only a tight crop excuses a stub.
        is_cut = features.get("warning cut-off") and features.get("one edge touched")
        return min(confidence, _CUT_OFF) if is_cut else confidence


_HEADS = "structure", "right"


def _probability(weights: Mapping[str, float], features: Features) -> float:
    logit = weights[BIAS] + sum(weights.get(name, 0) * value for name, value in features.items())
    return (1 + math.tanh(logit / 2)) / 2


def candidates(votes: Sequence[Vote], chosen: Vote, confidence: float) -> tuple[Candidate, ...]:
    """Runners-up keep their odds against the chosen molecule, as far as there is room."""
    own = chosen[1].probability
    scale = min(confidence / (own or 1), (1 - confidence) / (1 - own or 1e-9))
    return tuple(
        Candidate(
            guess.molecule.inchi,
            guess.molecule.smiles,
            confidence if guess is chosen[1] else guess.probability * scale,
        )
        for _, guess in votes
    )
