"""Expands the text of a label, such as `CO2Et` or `·2HCl`, into the atoms that it stands for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from rdkit import Chem

from molxlate.chem.aryls import with_aryl
from molxlate.chem.elements import NONMETALS
from molxlate.chem.formula import TooHardError
from molxlate.chem.grammar import Attachments, read_formula
from molxlate.chem.groups import GroupTable, group_table, ports
from molxlate.chem.tokens import CHARGE, RADICAL_DOTS, closing_bracket, split

_LOOKALIKES = {"l": "lI1", "I": "Il1", "1": "1lI", "O": "O0", "0": "0O"}
_VARIABLE_INDEX = re.compile(r"(?:[AEGJLMQRUVWXYZ]|Ar)\d+")  # A1 is not aluminium
_MULTIPLE = re.compile(r"([2-9]|1\d)?(?![\d-])(.+)")
_LOCANT = re.compile(r"(?:^|-)([omp234])(?:-|$)|\(([omp234])\)|(?<=\()([omp234])-")
_COMPANION = re.compile(r"[⁺⁻]$|^·.*[A-Z]|HC[lI]|HBr|H2O|TFA")  # even in an unknown amount
_COMPOUND_NUMBER = re.compile(r"[A-Z]-?\d+[a-z]?|[(\[].*|[Il1V]+[a-z]?")
_LONGEST_LABEL = 64
_MOST_SPELLINGS = 24


@dataclass(frozen=True, slots=True)
class Expansion:
    """What a label stands for."""

    smiles: str  # `[1*]` is the far end of the first attachment, `[2*]` of the second, and so on
    guessed_hydrogens: bool = False
    variables: tuple[str, ...] = ()  # the names of its R groups, if it is part of a Markush drawing


def expand(
    text: str, attachments: Sequence[tuple[int, int]], groups: Mapping[str, str] | None = None
) -> Expansion | None:
    """Reads a label; None if it is a variable, is unknown, or cannot have these bonds.

    `attachments` holds, for each bond, the character that it points at and its order. Bonds that
    point at the same character are listed from left to right. `groups` adds names to the built-in
    ones, as SMILES with `*` for each bond.
    """
    table = group_table(groups)
    for guess_hydrogens in (False, True) if "N" in text else (False,):
        if smiles := _expand(text, _within(text, attachments), table, guess_hydrogens):
            return Expansion(smiles, guess_hydrogens)
    return None


def is_known(
    text: str, attachments: Sequence[tuple[int, int]], groups: Mapping[str, str] | None = None
) -> bool:
    """Whether a label is a definite, valid group with these bonds, with nothing left to guess."""
    return bool(_expand(text, _within(text, attachments), group_table(groups), False))


def is_companion(text: str, groups: Mapping[str, str] | None = None) -> bool:
    """Whether text beside a structure is an ion, acid or solvent, and not a caption such as S5."""
    if _COMPANION.search(text):
        return True
    return not _COMPOUND_NUMBER.fullmatch(text) and expand(text, (), groups) is not None


@lru_cache(maxsize=4096)
def is_variable(text: str) -> bool:
    """Whether a label is or holds a placeholder, as `R¹`, `Ar`, `CO2R` and `(CH2)n` do."""
    table = group_table()
    if len(text) > _LONGEST_LABEL or text in table.molecules:
        return False
    if "·" in text:
        return any(map(is_variable, text.split("·")))
    spellings, table = list(_spellings(_with_locant(text))), with_aryl(text, table)
    rare_metals = bool(CHARGE.search(text)) and not re.fullmatch(r"[A-Z][⁺⁻]", text)
    if any(split(spelling, table, rare_metals=rare_metals) for spelling in spellings):
        return False
    return any(split(spelling, table, variables=True) for spelling in spellings)


def _within(text: str, attachments: Sequence[tuple[int, int]]) -> Attachments:
    return tuple((min(max(anchor, 0), len(text) - 1), order) for anchor, order in attachments)


@lru_cache(maxsize=16384)
def _expand(
    text: str, attachments: Attachments, table: GroupTable, guess_hydrogens: bool
) -> str | None:
    is_number = text.strip("()[]").isdigit() and not attachments  # a compound's, not iodine
    if len(text) > _LONGEST_LABEL or is_number:
        return None
    with suppress(TooHardError):
        for spelling in _spellings(text):
            if smiles := _read_mixture(spelling, attachments, table, guess_hydrogens):
                return smiles
    return None


def _spellings(text: str) -> Iterator[str]:
    """The text, then what it might have been in a font where l, I and 1, or O and 0, look alike."""
    fixed = {place for match in _VARIABLE_INDEX.finditer(text) for place in range(*match.span())}
    choices = [
        character if place in fixed else _LOOKALIKES.get(character, character)
        for place, character in enumerate(text)
    ]
    for place, character in enumerate(text):
        after_digit = text[place - 1 : place] in tuple("123456789lI")
        if character == "O" and not after_digit:
            choices[place] = "O"  # a zero only ever ends a count
    if text.endswith("-"):
        choices[-1] = "-⁻"
    spellings = map("".join, islice(product(*choices), 40 * _MOST_SPELLINGS))
    yield from sorted(spellings, key=lambda way: sum(map(str.__ne__, way, text)))[:_MOST_SPELLINGS]


def _read_mixture(
    text: str, attachments: Attachments, table: GroupTable, guess_hydrogens: bool
) -> str | None:
    """Reads `NH2·2HCl`: one formula takes the bonds, and the others stand free."""
    if attachments and len(text.strip(RADICAL_DOTS)) == len(text) - 1:
        return None if guess_hydrogens else _read_radical(text, attachments, table)
    formulas = text.split("·")
    if not attachments:
        free = [_read_free(formula, table) for formula in text.removeprefix("·").split("·")]
        return ".".join(filter(None, free)) if all(free) else None
    start = 0
    for index, formula in enumerate(formulas):
        shifted = tuple((anchor - start, order) for anchor, order in attachments)
        found = [_read_bonded(formula, shifted, table, guess_hydrogens)]
        found += [_read_free(other, table) for other in formulas[:index] + formulas[index + 1 :]]
        if all(found):
            return ".".join(filter(None, found))
        start += len(formula) + 1
    return None


def _read_radical(text: str, attachments: Attachments, table: GroupTable) -> str | None:
    """Reads `CH2·` as if the dot were one more bond, and then takes that bond away."""
    formula, shift = text.strip(RADICAL_DOTS), int(text[0] in RADICAL_DOTS)
    bonds = [(anchor - shift, order) for anchor, order in attachments]
    bonds.append((0 if shift else len(formula), 1))
    if not (smiles := read_formula(formula, _within(formula, bonds), table)):
        return None
    group = Chem.RWMol(Chem.MolFromSmiles(smiles))
    (host,) = (dot := ports(group)[-1]).GetNeighbors()
    if host.GetSymbol() not in NONMETALS:
        return None
    host.SetNumExplicitHs(host.GetTotalNumHs())
    host.SetNoImplicit(True)
    group.RemoveAtom(dot.GetIdx())
    Chem.SanitizeMol(group)
    return str(Chem.MolToSmiles(group))


def _read_free(text: str, table: GroupTable) -> str | None:
    match = _MULTIPLE.fullmatch(text)
    copies, formula = (int(match[1] or 1), match[2]) if match else (1, text)
    smiles = _read(formula, (), table)
    return ".".join([smiles] * copies) if smiles else None


def _read_bonded(
    text: str, attachments: Attachments, table: GroupTable, guess_hydrogens: bool
) -> str | None:
    # Only this spelling is an isocyanide: CN with a bond at N is far more often a loose nitrile.
    if text == "NC" and attachments == ((0, 1),):
        return "[1*][N+]#[C-]"
    return _read(text, attachments, table, guess_hydrogens)


def _read(
    text: str, attachments: Attachments, table: GroupTable, guess_hydrogens: bool = False
) -> str | None:
    text = _unwrapped(text)
    wider = with_aryl(text, table)
    aryl = wider is not table and read_formula(text, attachments, wider, guess_hydrogens)
    return aryl or read_formula(_with_locant(text), attachments, table, guess_hydrogens)


def _unwrapped(text: str) -> str:
    """`[BF4]⁻` without its brackets."""
    end = closing_bracket(text, 0)
    if end and CHARGE.fullmatch(text, end + 1):
        return text[1:end] + text[end + 1 :]
    return text


def _with_locant(text: str) -> str:
    """Moves the locant of a ring within a chain, as in `OC6H4O-p`, to the ring: `Op-C6H4O`."""
    match = _LOCANT.search(text) if text.count("C6H4") == 1 else None
    if not match:
        return text
    locant = next(filter(None, match.groups())).translate(str.maketrans("234", "omp"))
    return (text[: match.start()] + text[match.end() :]).replace("C6H4", f"{locant}-C6H4")
