"""From the values that a definition prints to a compound, through words and OCR's mistakes."""

import math
import re
from collections.abc import Mapping
from itertools import islice, product
from typing import NamedTuple

from molxlate.chem.diagram import PLACEHOLDER, InvalidMolecule
from molxlate.chem.labels import expand, is_known
from molxlate.chem.molecule import Molecule
from molxlate.chem.sketch import Sketch
from molxlate.chem.substitution import substitute
from molxlate.chem.tokens import DIGIT_LOOKALIKES

_WORDS = {
    "hydrogen": "H",
    "fluoro": "F",
    "chloro": "Cl",
    "bromo": "Br",
    "iodo": "I",
    "nitro": "NO2",
    "cyano": "CN",
    "amino": "NH2",
    "dimethylamino": "NMe2",
    "hydroxyl": "OH",
    "hydroxy": "OH",
    "methoxy": "OMe",
    "ethoxy": "OEt",
    "phenoxy": "PhO",
    "acetyl": "Ac",
    "acetoxy": "OAc",
    "trifluoromethyl": "CF3",
    "trifluoromethoxy": "OCF3",
    "methyl": "Me",
    "ethyl": "Et",
    "phenyl": "Ph",
    "benzyl": "PhCH2",
}
_WORD = re.compile("|".join(sorted(_WORDS, key=len, reverse=True)), re.IGNORECASE)
_RINGS = {"pyrid": "pyridyl", "thi": "thienyl", "fur": "furyl", "naphth": "naphthyl"}
_STEM = "(?P<stem>(?i:pyrid|thi|fur|naphth))(?:in|ophen|en|an|alen)?"
_RING = re.compile(rf"(?P<before>\d)-{_STEM}yl$"), re.compile(rf"{_STEM}-(?P<before>\d)-yl$")
_LOOKALIKES = {
    r"C(?:lI|Il)|C[I1](?![\dH])|C[I1](?=[23](?!\d|H))": "Cl",
    r"(?<![A-Z\d])0|(?<=[CNSPH])0|(?<=[23])0(?=[A-Z]|$)": "O",
    r"(?:(?<=Bo)|(?<=[OHN]A)|(?<=^A))C$": "c",  # Boc and Ac
    r"(?<=[HFO])([2-4])\1(?!\d)": r"\1",  # a subscript that was read twice
}
_SELDOM_MEANT = re.compile(r"(?:^|-)(?:NO|OCH|COH|1)$")  # NO2, OCH3 or CO2H, less a subscript
_RESTORED, _DOUBTED = 0.7, 0.4  # certainties
_MOST_TRIES = 8


class Compound(NamedTuple):
    molecule: Molecule
    certainty: float  # that the values are spelt as they were meant


def make_compound(
    sketch: Sketch,
    values: Mapping[str, str],
    groups: Mapping[str, str] | None = None,
    *,
    is_recognised: bool = True,
) -> Compound:
    """Raises `InvalidMolecule` unless the values leave nothing open, and nothing to guess.

    `is_recognised` says that they were read from pixels, and so may be misspelt.
    """
    choices = [_spellings(name, value, groups, is_recognised) for name, value in values.items()]
    faults = []
    for choice in islice(product(*choices), _MOST_TRIES):
        spelt = {name: spelling for name, (spelling, _) in zip(values, choice, strict=True)}
        try:
            molecule = substitute(sketch, spelt, groups)
        except InvalidMolecule as fault:
            faults.append(str(fault))
            continue
        guessed = any(warning.code == "added-hydrogen" for warning in molecule.warnings)
        if molecule.inchi and not guessed:
            return Compound(molecule, math.prod(certainty for _, certainty in choice))
        faults.append(molecule.error or "a group lacks a hydrogen")
    raise InvalidMolecule(faults[0])


def _spellings(
    name: str, value: str, groups: Mapping[str, str] | None, is_recognised: bool
) -> list[tuple[str, float]]:
    """What a value may mean, the likeliest first, with the certainty of each."""
    if not value:
        raise InvalidMolecule(f"no value of {name} could be read")
    if name.islower():
        return [(value.translate(DIGIT_LOOKALIKES), 1)]
    if value.isdecimal() and value not in "01":  # which may be O and I
        raise InvalidMolecule(f"{value} is a number, and no group")
    if PLACEHOLDER in value or value in (groups or ()):
        return [(value, 1)]
    for wrong, right in _LOOKALIKES.items() if is_recognised else ():
        value = re.sub(wrong, right, value)
    if not is_known(value, [(0, 1)], groups):
        value = _as_formula(value)
    if not is_recognised:
        return [(value, 1)]
    restored = [(spelling, _RESTORED) for spelling in _with_a_subscript(value, groups)]
    return [(value, _DOUBTED if _SELDOM_MEANT.search(value) else 1), *restored]


def _as_formula(words: str) -> str:
    """`4-chlorophenyl` is `4-ClPh`, and `thiophen-2-yl` is `2-thienyl`."""
    for pattern in _RING:
        if ring := pattern.match(words):
            return f"{ring['before']}-{_RINGS[ring['stem'].lower()]}"
    return _WORD.sub(lambda word: _WORDS[word[0].lower()], words)


def _with_a_subscript(value: str, groups: Mapping[str, str] | None) -> list[str]:
    """The value with a subscript that it has lost, if only one makes a group of it: CF is CF3."""
    if is_known(value, [(0, 1)], groups):
        return []
    places = (found.end() for found in re.finditer(r"(?:[HF]|Me|Et|\))(?![a-z\d])", value))
    spellings = [value[:at] + digit + value[at:] for at in places for digit in "23"]
    found = {
        expansion.smiles: spelling
        for spelling in spellings
        if (expansion := expand(spelling, [(0, 1)], groups)) and not expansion.guessed_hydrogens
    }
    return list(found.values()) if len(found) == 1 else []
