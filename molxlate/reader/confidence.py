"""From the networks' probability for a molecule to about how often it is right."""

from collections.abc import Sequence

import numpy as np

from molxlate.reader.vote import Vote
from molxlate.results.reading import Candidate

_WARNING_FACTOR = 0.8  # the share of its confidence that a reading keeps, for each warning
# Probabilities, and the accuracy at each on real drawings. The networks are overconfident there,
# as they have seen only synthetic ones.
_FULL = (0, 0.4, 0.6, 0.8, 0.97, 0.993, 0.998, 1), (0, 0.3, 0.6, 0.78, 0.86, 0.9, 0.98, 0.995)
_GLANCE = (0.9, 0.993, 1), (0.93, 0.975, 0.995)


def calibrated(probability: float, warnings: int, *, is_glance: bool) -> float:
    accuracy = np.interp(probability, *(_GLANCE if is_glance else _FULL))
    return float(accuracy) * _WARNING_FACTOR**warnings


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
