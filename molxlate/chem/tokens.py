"""Cuts a label's text into elements, group names, brackets, charges and bond signs."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from molxlate.chem.elements import ATOMIC_NUMBERS, HYDROGEN_ISOTOPES, is_plausible_mass
from molxlate.chem.groups import GroupTable

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RADICAL_DOTS = "·•"
DIGIT_LOOKALIKES = str.maketrans("lIO", "110")
CHARGE = re.compile(r"([²³⁴⁵⁶]?)(⁺+|⁻+)")
R_GROUP = re.compile(
    rf"([Aa]lkyl|[Aa]ryl|Ar|Het|Hal|Alk|[PL][Gg]|Nu|[AEGJLMQRUVWXYZ])[\d{SUPERSCRIPTS}]*[a-g]?'*"
)
VARIABLE = re.compile(
    rf"{R_GROUP.pattern}"
    rf"|[A-Z][a-z]?[{SUPERSCRIPTS}']+(?![⁺⁻])"  # B¹, Cy'
    r"|(?<=[)\]\d])([k-tx-z][\d']?|-\d+)"  # (CH2)n, (CH2)2-4
    r"|^[nx]|\*\d*"  # xH2O
)

_ELEMENT = re.compile(rf"([{SUPERSCRIPTS}]{{0,3}})([A-Z])([a-z]?)")
_COUNT = re.compile(r"[1-9]\d|[2-9]")
_CHAINS = (
    re.compile(r"(?:n-?|\(n\))?C(?P<carbons>\d\d?)(?P<atom>[HDF])(?P<atoms>\d\d?)(?:-n|\(n\))?"),
    re.compile(r"(?:n-?)?(?P<atom>[HDF])(?P<atoms>\d\d?)C(?P<carbons>\d\d?)"),
)
_BOND_SIGNS = {"-": 1, "=": 2, "≡": 3}
_NEVER_ELEMENTS = frozenset({"Ac", "Ar", "Pr", "Ts"})
# Patents use these as variables far more often than as metals.
_RARELY_ELEMENTS = frozenset({"U", "V", "W", "Y", "Ra", "Rb", "Re", "Rf", "Rg"})
# These stand for thienyl, naphthyl, amyl and the like, or are misread, unless a salt is plain.
SELDOM_METALS = (
    frozenset(
        {"Pm", "Tb", "Tm", "Po", "Fr", "Th", "Pa", "Np", "Pu", "Am", "Cm", "Bk", "Cf", "Es"}
        | {symbol for symbol, number in ATOMIC_NUMBERS.items() if number >= 100}
    )
    - _RARELY_ELEMENTS
)
_AS_IN_A_SALT = re.compile(rf"{CHARGE.pattern}|(?:F|Cl|Br|I|O|\(.+\))[2-6]")  # Tb³⁺, ThCl4
_MOST_SPLITS = 16


class TokenKind(Enum):
    """What a token is, and so what its `value` holds."""

    ELEMENT = auto()  # its symbol
    GROUP = auto()  # its SMILES
    BRACKETS = auto()  # the text between them
    CHARGE = auto()  # nothing; `count` is the charge
    BOND = auto()  # nothing; `count` is the order
    VARIABLE = auto()


@dataclass(frozen=True, slots=True)
class Token:
    """The characters `start` up to `end` of a label, any subscript included."""

    kind: TokenKind
    start: int
    end: int
    value: str = ""
    count: int = 1
    isotope: int = 0


def plain(text: str) -> str:
    """The text with its superscripts brought down to the line."""
    return unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")


@lru_cache(maxsize=4096)
def split(
    text: str, table: GroupTable, *, rare_metals: bool = False, variables: bool = False
) -> list[tuple[Token, ...]]:
    """The ways to cut up a text, fewest tokens first. `SiPr` is Si and Pr, or S and iPr."""
    tails: dict[int, list[tuple[Token, ...]]] = {len(text): [()]}

    def tail(start: int) -> list[tuple[Token, ...]]:
        if start not in tails:
            firsts = _tokens_at(text, start, table, rare_metals, variables)
            ways = [(first, *rest) for first in firsts for rest in tail(first.end)]
            tails[start] = sorted(ways, key=len)[:_MOST_SPLITS]
        return tails[start]

    return tail(0) if text else []


def _tokens_at(
    text: str, start: int, table: GroupTable, rare_metals: bool, variables: bool
) -> Iterator[Token]:
    if text[start] in _BOND_SIGNS:
        yield Token(TokenKind.BOND, start, start + 1, count=_BOND_SIGNS[text[start]])
    if match := CHARGE.match(text, start):
        size = int(plain(match[1]) or len(match[2]))
        yield Token(TokenKind.CHARGE, start, match.end(), count=size if "⁺" in match[2] else -size)
    if variables and (match := VARIABLE.match(text, start)):
        yield Token(TokenKind.VARIABLE, start, match.end())

    countable = [*_groups_at(text, start, table), *_elements_at(text, start, rare_metals)]
    if end := closing_bracket(text, start):
        inside = text[start + 1 : end]
        if split(inside, table, variables=variables):
            countable.append(Token(TokenKind.BRACKETS, start, end + 1, inside))
    for token in countable:
        count = _COUNT.match(text, token.end)
        yield replace(token, end=count.end(), count=int(count[0])) if count else token


def _elements_at(text: str, start: int, rare_metals: bool) -> Iterator[Token]:
    match = _ELEMENT.match(text, start)
    if not match:
        return
    mass = int(plain(match[1]) or 0)
    for symbol in dict.fromkeys((match[2] + match[3], match[2])):
        end = match.start(2) + len(symbol)
        if symbol in _NEVER_ELEMENTS or (symbol in _RARELY_ELEMENTS and not rare_metals):
            continue
        if symbol in SELDOM_METALS and not (
            mass or _AS_IN_A_SALT.match(text, end) or (rare_metals and text == symbol)
        ):
            continue
        if symbol in HYDROGEN_ISOTOPES and not mass:
            yield Token(TokenKind.ELEMENT, start, end, "H", isotope=HYDROGEN_ISOTOPES[symbol])
        elif symbol in ATOMIC_NUMBERS and (not mass or is_plausible_mass(symbol, mass)):
            yield Token(TokenKind.ELEMENT, start, end, symbol, isotope=mass)


def _groups_at(text: str, start: int, table: GroupTable) -> Iterator[Token]:
    for end in range(len(text), start, -1):
        if smiles := table.groups.get(text[start:end]):
            yield Token(TokenKind.GROUP, start, end, smiles)
    for pattern in _CHAINS:
        match = pattern.match(text, start)
        if match and (smiles := _chain(int(match["carbons"]), match["atom"], int(match["atoms"]))):
            yield Token(TokenKind.GROUP, start, match.end(), smiles)


def _chain(carbons: int, atom: str, atoms: int) -> str | None:
    """The straight chain that a formula such as C12H25, C4F9 or C3H6 stands for."""
    if carbons < 2 or atoms - 2 * carbons not in (0, 1):
        return None
    substituent = {"H": "", "D": "([2H])", "F": "(F)"}[atom]
    return "*" + f"C{substituent * 2}" * carbons + (substituent.strip("()") if atoms % 2 else "*")


def closing_bracket(text: str, start: int) -> int | None:
    """Where the bracket that opens at `start` closes, if one does."""
    depth = 0
    for place in range(start, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if depth <= 0:
            return place if place > start else None
    return None
