"""When the small networks' reading of a drawing can stand."""

import re

import numpy as np

from molxlate.chem.sketch import BondKind
from molxlate.reader import voting
from molxlate.reader.look import Look

MOST_DOUBT = 0.5  # a cost: evidence with more is not worth searching
_LEAST_CHANCE = 0.9
_MOST_STRAIN = 0.25  # hydrogens that disagree with the bonds are the sign of a vanished stroke
# In the competition's style a CH= has no geometry, and the small networks often mistake the style.
_GEOMETRY_AT_CH = re.compile(r"[/\\]C=|=C[/\\]")
# A chance, and about how often a plain glance at a real drawing with that chance is right.
_CALIBRATION = np.array([(_LEAST_CHANCE, 0.93), (0.993, 0.975), (1, 0.995)])


def is_plain(look: Look) -> bool:
    """Whether a glance is sure, is of a kind that it gets right, and calls for no other look."""
    guess = look.guesses[0]
    return bool(
        guess.molecule.inchi
        and guess.chance > _LEAST_CHANCE
        and guess.strain < _MOST_STRAIN
        and not _GEOMETRY_AT_CH.search(guess.molecule.smiles)
        and all(bond.kind is not BondKind.CROSSED for bond in guess.sketch.bonds)
        and all(framing is look.framing for framing in voting.framings(look.framing, [look]))
    )


def calibrated(chance: float) -> float:
    return float(np.interp(chance, *_CALIBRATION.T))
