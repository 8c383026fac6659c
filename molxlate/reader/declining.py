"""When to give no molecule at all: the picture shows none, or more than one."""

from collections.abc import Mapping

import cv2
import numpy as np

from molxlate.chem.mixtures import count_structures
from molxlate.lockstep import pause
from molxlate.reader.look import Guess, Look, Networks
from molxlate.reader.scene import NothingToRead
from molxlate.reader.scrutiny import Scrutiny
from molxlate.reader.voting import HOPELESS
from molxlate.result import DOUBTFUL

# Chance alone finds a few bonds in any picture, so a molecule with fewer than these must be plain.
_FEW_BONDS = 10
_WIDEST_STROKE = 0.14  # bond lengths; the boldest patents have 0.12
_MOST_INK = 0.2  # of a drawing's box; the boldest patents have 0.12


def doubts(
    look: Look, guess: Guess, networks: Networks, groups: Mapping[str, str] | None
) -> list[str]:
    """Warnings about a guess. Raises `NothingToRead` if it is not worth giving at all."""
    pause()
    scrutiny = Scrutiny(look, guess, networks, groups)
    warnings = scrutiny.warnings()
    if _is_imagined(look, guess, scrutiny, warnings):
        raise NothingToRead("no structure could be read with any confidence")
    if (count := count_structures(guess.molecule.smiles)) > 1:
        raise NothingToRead(f"the picture holds {count} separate structures: crop it to one")
    if "." in guess.molecule.smiles and scrutiny.has_an_arrow():
        raise NothingToRead("the picture holds a reaction of separate structures: crop it to one")
    return warnings


def _is_imagined(look: Look, guess: Guess, scrutiny: Scrutiny, warnings: list[str]) -> bool:
    """Whether the molecule was only found in the marks of something else."""
    bonds, chance, stray = len(guess.sketch.bonds), guess.chance, scrutiny.stray_share
    if chance < HOPELESS or (chance < DOUBTFUL and stray > 0.6):
        return True
    if bonds >= _FEW_BONDS:
        return False
    if scrutiny.inked_share > _MOST_INK or _stroke_width(look) > _WIDEST_STROKE:
        return True
    if not bonds:
        return chance < 0.7 or stray > 0.1
    has_only_a_caption = bonds > 1 and chance > 0.95 and not warnings
    least = 0.8 if stray > 0.3 else 0.4 if guess.molecule.inchi else 0.6
    return chance < least or (stray > 0.6 and not has_only_a_caption)


def _stroke_width(look: Look) -> float:
    """The mean, in bond lengths: twice the area of the ink over the length of its outline."""
    inked = (look.scene.ink > 128).view(np.uint8)
    outlines, _ = cv2.findContours(inked, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * cv2.countNonZero(inked) / (1 + sum(map(len, outlines))) / look.evidence.bond_length
