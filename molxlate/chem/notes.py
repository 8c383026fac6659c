"""Text beside a structure that changes what it means, such as `rac` or `hydrochloride`."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from molxlate.chem.salt_names import read_salts
from molxlate.chem.tokens import DIGIT_LOOKALIKES, RADICAL_DOTS


class GroupKind(StrEnum):
    """What the drawn configuration of some stereocentres stands for."""

    ABSOLUTE = "abs"
    AND = "and"  # both this one and its mirror image: a racemate
    OR = "or"  # one of the two, and it is not known which


class StereoNote(NamedTuple):
    """The stereo group that a note names."""

    kind: GroupKind
    number: int | None = None  # None if it speaks of the whole structure, as `rac` does


_GROUP_MARK = re.compile(r"\(?(?:(and|AND|&)|[oO0]r) ?([1-9lI][\dlIO]?)\)?")
# Spaces may be lost, so a prefix ends where small letters do: raclopride is no racemate.
_PREFIX = r"(?<![A-Za-z])(?:{})(?:(?![a-z])|(?=cis|trans|endo|exo|syn|anti))"
_RACEMIC = re.compile(
    _PREFIX.format("[Rr]ac|RAC")
    + r"|(?i:racem(?:ic|ate)|(?:and|&|\+)(?:its|the)?enant)"
    + r"|\(±\)|^±(?![\d.])"
    + r"|\([+⁺][/=+⁺⁻-]{1,3}\)|^\+(?:/[⁻-]|=\+)(?![\d.])"  # a speller without ± gives +=+
    + r"|(?<![A-Za-z])\(?(?:d[,/]?[lI]|D[,/]?L)\)?(?:-|$)"
    + r"|\((?:\d+[a-z]?'?)?(?:RS|SR|R/S)[,)]"
)
_RELATIVE = re.compile(
    _PREFIX.format("[Rr]e[lI]|re1|REL")
    + r"|(?i:re[l1I]ative(?:$|\)|stereo|config)|^\(?[o0]r(?:its|the)?enant)"
    + r"|\((?:\d+[a-z]?'?)?[RS]\*[,)]"
)


def is_note(text: str, groups: Mapping[str, str] | None = None) -> bool:
    """Whether text beside a structure, or beside one of its atoms, changes its meaning."""
    return is_radical_dot(text) or bool(read_stereo(text) or read_salts(text, groups))


def is_radical_dot(text: str) -> bool:
    return len(text) == 1 and text in RADICAL_DOTS


def read_stereo(text: str) -> StereoNote | None:
    """What a note says of the drawn stereocentres, if anything."""
    text = "".join(text.split()).replace("\N{MINUS SIGN}", "-")
    if text.strip("().").lower() == "abs":
        return StereoNote(GroupKind.ABSOLUTE, 0)
    if mark := _GROUP_MARK.fullmatch(text):
        number = int(mark[2].translate(DIGIT_LOOKALIKES))
        return StereoNote(GroupKind.AND if mark[1] else GroupKind.OR, number)
    if _RACEMIC.search(text):
        return StereoNote(GroupKind.AND)
    return StereoNote(GroupKind.OR) if _RELATIVE.search(text) else None
