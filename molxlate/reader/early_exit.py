"""When the small networks' reading of a drawing can stand, and how far to trust it."""

import re

from molxlate.chem.sketch import BondKind
from molxlate.reader.view import Guess, Thresholds, View
from molxlate.reader.vote import poses_to_try

# The penalty is mostly for hydrogens that disagree with the bonds: the sign of a vanished stroke.
THRESHOLDS = Thresholds(max_cost=0.5, min_probability=0.9, max_penalty=0.25)
MIN_CONFIDENCE = 0.9

_CH_WITH_GEOMETRY = re.compile(r"(?<=[/\\])C(?==)|(?<==)C(?=[/\\])")  # in a SMILES


def is_clear(view: View) -> bool:
    """Whether a glance is sure, is of a kind that it gets right, and calls for no other view."""
    guess = view.guesses[0]
    return bool(
        guess.molecule.inchi
        and guess.probability > THRESHOLDS.min_probability  # now that its labels are spelt
        and not _depends_on_style(guess)
        and all(pose is view.pose for pose in poses_to_try(view.pose, [view]))
    )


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
