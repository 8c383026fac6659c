"""Reads one condensed formula, exactly as it is spelt, as a group."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, groupby, islice, product

from molxlate.chem.elements import NONMETALS
from molxlate.chem.formula import Formula, Tree
from molxlate.chem.groups import GroupTable, join, port_orders, repeat
from molxlate.chem.parts import Mark, Part
from molxlate.chem.tokens import CHARGE, SELDOM_METALS, Token, TokenKind, split

Attachments = tuple[tuple[int, int], ...]  # for each bond: the character it points at, its order

_MONOVALENT = frozenset({"H", "F", "Cl", "Br", "I", "Li", "Na", "K"})
_MIRRORED = re.compile(r"\(?[HDF]\dC")

# No real label comes near these, and they keep a misread one from taking seconds.
_MOST_COPIES = 8
_MOST_PARTS = 28
_MOST_MARKS = 5
_MOST_METALS = 2
_MOST_ROWS = 16


@lru_cache(maxsize=4096)
def read_formula(
    text: str, attachments: Attachments, table: GroupTable, guess_hydrogens: bool = False
) -> str | None:
    """The group whose port `[k*]` is the k-th attachment, or None if the text cannot be one."""
    if not attachments and text in table.molecules:
        return table.molecules[text]
    is_complex = len(attachments) >= (3 if text in SELDOM_METALS else 4) and text != "Y"
    rare_metals = is_complex or bool(CHARGE.search(text))
    # A name wins over the elements that spell it: BOC is not boron, oxygen and carbon.
    for _, splits in groupby(split(text, table, rare_metals=rare_metals), key=len):
        readings = [
            (tree, formula)
            for tokens in splits
            for formula in _formulas(text, tokens, attachments, table, guess_hydrogens)
            if (tree := formula.best_tree()) is not None
        ]
        for tree, formula in sorted(readings, key=lambda reading: reading[0].cost):
            if smiles := _assemble(formula, tree):
                return smiles
    return None


def _formulas(
    text: str,
    tokens: Sequence[Token],
    attachments: Attachments,
    table: GroupTable,
    guess_hydrogens: bool,
) -> Iterator[Formula]:
    """The rows of parts that the tokens can be: several, as brackets have several meanings."""
    marks = [Mark(place, order=order) for place, order in attachments]
    marks += [
        Mark(each.start, charge=each.count) for each in tokens if each.kind is TokenKind.CHARGE
    ]
    sign_before = {token.end: token.count for token in tokens if token.kind is TokenKind.BOND}
    meanings = [
        list(_meanings(token, table))
        for token in tokens
        if token.kind not in (TokenKind.CHARGE, TokenKind.BOND)
    ]
    for choice in islice(product(*meanings), _MOST_ROWS):
        parts = [part for meaning in choice for part in meaning]
        if _is_too_hard(parts, marks):
            continue
        if len(parts) == 1 and not sign_before and parts[0].element in NONMETALS - {"H"}:
            parts = [replace(parts[0], spare=4)]  # a lone symbol implies its hydrogens
        elif guess_hydrogens:
            parts = [replace(part, spare=int(part.element == "N")) for part in parts]
        firsts = {part.start: index for index, part in reversed(list(enumerate(parts)))}
        signs = {firsts[start]: order for start, order in sign_before.items() if start in firsts}
        yield Formula(parts, marks, signs, mirrored=bool(_MIRRORED.match(text)))


def _is_too_hard(parts: Sequence[Part], marks: Sequence[Mark]) -> bool:
    metals = sum(bool(part.element) and part.element not in NONMETALS for part in parts)
    most_marks = _MOST_MARKS if len(parts) > 1 else 2 * _MOST_MARKS
    return not 0 < len(parts) <= _MOST_PARTS or len(marks) > most_marks or metals > _MOST_METALS


def _meanings(token: Token, table: GroupTable) -> Iterator[list[Part]]:
    """The parts that a token can stand for."""
    blank = Part(token.start, token.end)
    if token.kind is TokenKind.ELEMENT:
        atom = replace(blank, element=token.value, isotope=token.isotope)
        if token.count > _MOST_COPIES:
            return
        if atom.element in _MONOVALENT:
            yield [replace(atom, copies=token.count)]
        elif atom.element != "C" or token.count == 1:  # C7H7 does not say which isomer it is
            yield [atom] * token.count
        return
    for group in [token.value] if token.kind is TokenKind.GROUP else _bracketed(token, table):
        orders = port_orders(group)
        if len(orders) == 1 and token.count <= _MOST_COPIES:
            yield [replace(blank, group=group, copies=token.count)]
        elif token.count == 1:
            yield [replace(blank, group=group)]
        elif orders == (1, 1) and (chain := repeat(group, token.count)):
            yield [replace(blank, group=chain)]


def _bracketed(token: Token, table: GroupTable) -> Iterator[str]:
    """What brackets can hold: a link in the chain, as (CH2) is, or a branch, as (OEt) is."""
    text, last = token.value, len(token.value) - 1
    is_symbol = text in NONMETALS  # (O) is an oxo group, never an ether or a hydroxyl
    if is_symbol or text.strip("=") in ("O", "S"):
        text = text.strip("=") + "-"
    elif "=" not in (text[0], text[-1]) and (
        link := read_formula(text, ((0, 1), (last, 1)), table)
    ):
        yield link
    anchor = last if token.start == 0 else 0
    branches = (read_formula(text, ((anchor, order),), table) for order in (1, 2, 3))
    yield from islice(filter(None, branches), 1)


def _assemble(formula: Formula, tree: Tree) -> str | None:
    """Joins the parts as the tree says."""
    parts, numbers = formula.parts, count(1)
    ends: list[list[tuple[float, int, int]]] = [[] for _ in parts]  # place, number, order
    charges = [0] * len(parts)
    for head, child, order in tree.bonds:
        if order > 1 and parts[head].element == parts[child].element == "P":
            return None  # P3 is a protecting group
        nitrogen, oxygen = sorted((head, child), key=lambda at: parts[at].element)
        if order == 2 and not charges[nitrogen] and _is_nitro(formula, tree, nitrogen, oxygen):
            order, charges[nitrogen], charges[oxygen] = 1, 1, -1  # the form that RDKit accepts
        for number in islice(numbers, parts[child].copies):
            ends[head].append((parts[child].start, number, order))
            ends[child].append((parts[head].start, number, order))
    for index, target in sorted(tree.places):
        mark, part = formula.marks[index], parts[target]
        charges[target] += mark.charge
        if mark.order:
            ends[target].append((part.start + index / 100, -(index + 1), mark.order))

    pieces = []
    for part, own, charge in zip(parts, ends, charges, strict=True):
        for share in [[end] for end in own] if part.copies > 1 else [sorted(own)]:
            smiles = part.smiles(tuple(order for _, _, order in share), charge)
            pieces.append((smiles, [number for _, number, _ in share]))
    return join(pieces)


def _is_nitro(formula: Formula, tree: Tree, nitrogen: int, oxygen: int) -> bool:
    doubles = sum(order == 2 and nitrogen in ends for *ends, order in tree.bonds)
    elements = formula.parts[nitrogen].element, formula.parts[oxygen].element
    return doubles == 2 and elements == ("N", "O")
