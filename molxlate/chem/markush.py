"""Keeps the definite atoms of a label that holds R groups: `CO2R` is `C(=O)O*`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from molxlate.chem.diagram import PLACEHOLDER, Diagram
from molxlate.chem.formula import TooHardError
from molxlate.chem.grammar import Attachments, read_formula
from molxlate.chem.groups import GroupTable, group_table
from molxlate.chem.labels import Expansion, is_variable
from molxlate.chem.sketch import Atom
from molxlate.chem.tokens import R_GROUP, TokenKind, split

# A group's `*` are its bonds, so a metal that no one draws stands in for each variable, with the
# variable's number as its mass.
_STAND_IN = "Lr"
_COUNTED = re.compile(r"(\D+)[2-4]")
_ANY_VALENCE = re.compile("Sn|Pb|Al")  # valence cannot tell that SnR3 has three R


def expand_markush(
    text: str, attachments: Sequence[tuple[int, int]], groups: Mapping[str, str] | None = None
) -> Expansion | None:
    """None unless the label is a formula in which each variable has one bond."""
    if not attachments or R_GROUP.fullmatch(text) or not is_variable(text):
        return None
    bonds = tuple((min(max(anchor, 0), len(text) - 1), order) for anchor, order in attachments)
    return _expand(text, bonds, group_table(groups))


def name_variables(diagram: Diagram, first: int, variables: Sequence[str]) -> None:
    """Makes placeholders of the stand-ins among the diagram's atoms from `first` on."""
    for index in range(first, len(diagram.atoms)) if variables else ():
        if (atom := diagram.atoms[index]).symbol == _STAND_IN and index in diagram.isotopes:
            name = variables[diagram.isotopes.pop(index) - 1]
            diagram.atoms[index] = Atom(PLACEHOLDER, atom.x, atom.y, text=name)
            diagram.errors.append(f"the label {name} is a variable")


@lru_cache(maxsize=1024)
def _expand(text: str, attachments: Attachments, table: GroupTable) -> Expansion | None:
    names = tuple(dict.fromkeys(variables_in(text, table)))
    if not names or not all(map(R_GROUP.fullmatch, names)):
        return None
    choices = [names]
    if len(names) == 1 and (counted := _COUNTED.fullmatch(names[0])):  # NR2 may be N(R)2
        choices.insert(0 if _ANY_VALENCE.search(text) else 1, (counted[1],))
    for variables in choices:
        stand_ins = {name: f"*[{mass}{_STAND_IN}]" for mass, name in enumerate(variables, 1)}
        wider = GroupTable({**table.groups, **stand_ins}, table.molecules)
        with suppress(TooHardError):
            if (smiles := read_formula(text, attachments, wider)) and _STAND_IN in smiles:
                return Expansion(smiles, variables=variables)
    return None


def variables_in(text: str, table: GroupTable) -> Iterator[str]:
    """Of the reading with fewest: the Me of NMeR could be a variable too."""
    splits = split(text, table, variables=True)
    fewest = min(splits, key=lambda way: sum(t.kind is TokenKind.VARIABLE for t in way), default=())
    for token in fewest:
        if token.kind is TokenKind.VARIABLE:
            yield text[token.start : token.end]
        elif token.kind is TokenKind.BRACKETS:
            yield from variables_in(token.value, table)
