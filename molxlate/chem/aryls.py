"""Substituted phenyls that are written with locants, as in `4-MeOC6H4` or `C6H3-3,5-(CF3)2`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from molxlate.chem.grammar import read_formula
from molxlate.chem.groups import GroupTable, join

_RING = re.compile(r"C6H([1-4])|Ph")
# A digit that follows a letter is a subscript, and a letter that follows a small one is a name's.
_LOCANTS = r"(?<![\w)])[2-8](?:,[2-8])*(?=-)|(?<![a-z])[omp](?=-|[A-Z])"
_SUBSTITUENTS = re.compile(rf"({_LOCANTS})-?(.+?)(?:-(?=[2-8omp][-,])|$)")
_TRAILING_LOCANT = re.compile(r"(.+)-([omp2-4])")  # C6H4Cl-p
_MULTIPLIERS = {2: "di", 3: "tri", 4: "tetra", 5: "penta"}
_LINKS = frozenset("BCNOPS")  # alone, these would be given hydrogens


@lru_cache(maxsize=1024)
def with_aryl(text: str, table: GroupTable) -> GroupTable:
    """The table, and in it the longest part of the text that is a substituted phenyl, if any is."""
    for name, ring, substituents in sorted(_spans(text), key=lambda span: -len(span[0])):
        placed = place_groups(substituents, table, is_before=not name.startswith(ring[0]))
        if max(placed, default=7) <= 6 and (not ring[1] or int(ring[1]) + len(placed) == 5):
            atoms = ("c(*)" if place in placed else "c" for place in range(2, 7))
            groups = [(placed[place], [place]) for place in sorted(placed)]
            if smiles := join([(f"*c1{''.join(atoms)}1", [-1, *sorted(placed)]), *groups]):
                return GroupTable({**table.groups, name: smiles}, table.molecules)
    return table


def _spans(text: str) -> Iterator[tuple[str, re.Match[str], str]]:
    """Each ring with what might be its substituents, which are all before it or all after it."""
    for ring in _RING.finditer(text):
        for locants in re.finditer(_LOCANTS, text[: ring.start()]):
            start = locants.start()
            yield text[start : ring.end()], ring, text[start : ring.start()]
            if start and text[start - 1] == "(":
                yield text[start - 1 : ring.end()], ring, text[start - 1 : ring.start()]
        for end in range(ring.end() + 2, len(text) + 1):
            yield text[ring.start() : end], ring, text[ring.end() : end]


def place_groups(text: str, table: GroupTable, *, is_before: bool) -> dict[int, str]:
    """The group at each position of the ring; empty unless all of the text is understood."""
    text = _unwrapped(text.strip("-"))
    if not re.match(_LOCANTS, text) and (trailing := _TRAILING_LOCANT.fullmatch(text)):
        text = f"{trailing[2]}-{trailing[1]}"
    matches, placed = list(_SUBSTITUENTS.finditer(text)), dict[int, str]()
    if "".join(match[0] for match in matches) != text:
        return {}
    for locants, formula in (match.groups() for match in matches):
        places = set(map(int, locants.translate(str.maketrans("omp", "234")).split(",")))
        if len(places) > 1:
            word, digit = _MULTIPLIERS[len(places)], str(len(places))
            is_worded = formula.startswith(word)
            formula = formula[len(word) :].lstrip("-") if is_worded else formula.removesuffix(digit)
        group = _group(_unwrapped(formula), table, is_before=is_before)
        if not group or places & placed.keys():
            return {}
        placed |= dict.fromkeys(places, group)
    return placed


def _group(formula: str, table: GroupTable, *, is_before: bool) -> str | None:
    """Before the ring, a group may be written either way round: 4-MeOC6H4, or 4-OMeC6H4."""
    if not formula or formula in _LINKS:
        return None
    is_reversed = is_before and not formula.startswith("OCO")  # an acyloxy, on either side
    anchor = len(formula) - 1 if is_reversed else 0
    return read_formula(formula, ((anchor, 1),), table)


def _unwrapped(text: str) -> str:
    return text[1:-1] if text[:1] + text[-1:] == "()" and "(" not in text[1:-1] else text
