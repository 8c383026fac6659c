"""When the small networks' reading of a drawing can stand, and how far to trust it."""

import re

import numpy as np

from molxlate.chem.sketch import BondKind
from molxlate.reader import voting
from molxlate.reader.look import Guess, Look, Standard

# Strain is mostly hydrogens that disagree with the bonds, which is the sign of a vanished stroke.
STANDARD = Standard(most_doubt=0.5, least_chance=0.9, most_strain=0.25)

_CH_WITH_GEOMETRY = re.compile(r"(?<=[/\\])C(?==)|(?<==)C(?=[/\\])")  # in a SMILES
# A chance, and about how often a plain glance at a real drawing with that chance is right.
_CALIBRATION = np.array([(STANDARD.least_chance, 0.93), (0.993, 0.975), (1, 0.995)])


def is_plain(look: Look) -> bool:
    """Whether a glance is sure, is of a kind that it gets right, and calls for no other look."""
    guess = look.guesses[0]
    return bool(
        guess.molecule.inchi
        and guess.chance > STANDARD.least_chance  # now that its labels are spelt
        and not _depends_on_style(guess)
        and all(framing is look.framing for framing in voting.framings(look.framing, [look]))
    )


def calibrated(chance: float) -> float:
    return float(np.interp(chance, *_CALIBRATION.T))


def _depends_on_style(guess: Guess) -> bool:
    """In the competition's style alone, a CH= has no geometry unless its hydrogen is drawn.

    The small networks often mistake the style.
    """
    atoms, bonds = guess.sketch.atoms, guess.sketch.bonds
    if any(bond.kind is BondKind.CROSSED for bond in bonds):
        return True
    doubled = {end for b in bonds if b.kind is BondKind.DOUBLE for end in (b.begin, b.end)}
    drawn = sum(
        atoms[end].symbol == "H" and other in doubled and atoms[other].symbol == "C"
        for bond in bonds
        for end, other in ((bond.begin, bond.end), (bond.end, bond.begin))
    )
    return len(_CH_WITH_GEOMETRY.findall(guess.molecule.smiles)) > drawn
