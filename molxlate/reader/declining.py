"""When to give no molecule at all: the picture shows none, or more than one."""

from collections.abc import Mapping

from molxlate.chem.mixtures import count_structures
from molxlate.reader.look import Guess, Look
from molxlate.reader.scene import NothingToRead
from molxlate.reader.scrutiny import Scrutiny
from molxlate.reader.voting import HOPELESS
from molxlate.result import DOUBTFUL


def doubts(look: Look, guess: Guess, groups: Mapping[str, str] | None) -> list[str]:
    """Warnings about a guess. Raises `NothingToRead` if it is not worth giving at all."""
    scrutiny = Scrutiny(look, guess, groups)
    is_fleck = len(guess.sketch.bonds) < 6 or guess.chance < DOUBTFUL
    if guess.chance < HOPELESS or (is_fleck and scrutiny.stray_share > 0.6):
        raise NothingToRead("no structure could be read with any confidence")
    if (count := count_structures(guess.molecule.smiles)) > 1:
        raise NothingToRead(f"the picture holds {count} separate structures: crop it to one")
    return scrutiny.warnings()
