"""Reads the text that gives variables their values, such as `3a: R¹ = R² = H, X = O (85%)`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from molxlate.chem.tokens import SUPERSCRIPTS, plain

NAME = (
    r"(?:(?!Me|Ac)(?:R[lI]|Ar|Het|Hal|[PL]G|Nu|[AEGJLMQRUVWXYZ])\d{0,2}[a-g]?'*"  # an R group
    r"|(?<!\d)[k-qx-z]\d?)"  # a count, and not the letter of 2m
)
NAMES = rf"{NAME}(?: ?(?:[,/]|and) ?{NAME})*"
# Spaces and commas may be lost, so a numbered R opens a definition wherever it stands.
_HEAD = re.compile(
    rf"(?:(?<![A-Za-z])|(?<![A-Z])(?=[RXYZ]|Ar)|(?=R\d))(?:(?:{NAME} ?= ?)+|{NAMES} ?= ?)"
)
_NUMBER = r"[1-9]\d{0,2}(?:[a-z]{1,2}|I)?'?"
_STOP = re.compile(r"(?:[;)\]]|,(?!(?<=\d,)\d[\d,]*-)| or | and )(?:[ ,;]|or |and )*")
_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_COUNT = re.compile(r"[\dlIO]\d?")
# What may follow a value: a compound's number, a yield, a time, a ratio, or a dash for none.
_REMARK = re.compile(
    rf"[(\[]?(?:{_NUMBER}(?:$|[ ,;:)\]]|\.(?!\d))|[<>~≥]? ?[\d.]+ ?(?:[%:°]|[a-zμ]{{1,3}}M?\b)"
    r"|(?i:n\.? ?[dr]\b|trace|quant|yield)|[^ ]+ ?=(?: |[<>]?\d)|[-\u2014]$)"
)
_WORD = re.compile(r"[(\[]|[A-Za-z][a-z]{4,}\b(?<!yl)(?<!oxy)(?<!ester)(?<!o)")
_FOOTNOTE = re.compile(r"[ᵃᵇᶜᵈᵉᶠᵍʰ](?![A-Z])|[*†‡]")
_NOT_PLAIN = re.compile(rf"((?<![A-Za-z)])[{SUPERSCRIPTS}]+(?=[A-Z])|[²³]?[⁺⁻]|″)")  # ¹⁸F, CO2⁻
_SIGNS = str.maketrans({"\u2019": "'", "\u2032": "'", "`": "'", '"': "''", "″": "''"})
_LONGEST = 300  # characters


@dataclass(frozen=True)
class Definition:
    """The values of one compound, or lists of them that the text does not pair."""

    values: dict[str, tuple[str, ...]] = field(default_factory=dict)
    before: str = ""  # what is written before and after them, where a compound's number may be
    after: str = ""


def tidied(text: str) -> str:
    """Without subscripts, footnotes' marks or curly primes. Some PDFs spell = as ¼."""
    parts = _NOT_PLAIN.split(_FOOTNOTE.sub("", text[:_LONGEST]))
    parts[::2] = map(plain, parts[::2])
    return " ".join("".join(parts).translate(_SIGNS).replace("1\u20444", "=").split())


def read_definitions(line: str) -> list[Definition]:
    """A definition for each compound in a line. The next begins where a variable comes again."""
    text = tidied(line)
    heads = list(_HEAD.finditer(text))
    found = [Definition(before=text[: heads[0].start()].strip(" ([")) for _ in heads[:1]]
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), None], strict=False):
        names = names_in(head[0])
        if not found[-1].values.keys().isdisjoint(names):
            after = found[-1].after
            # If the first number came before its values, then so does the next.
            cut = _items(after)[-1][0] if found[0].before else len(after)
            found[-1:] = (
                replace(found[-1], after=after[:cut]),
                Definition(before=after[cut:].strip(" ([")),
            )
        rest = text[head.end() : end]
        pairs = _values(rest, is_count=names[0].islower(), has_yield="%" in text)
        found[-1:] = _with_values(found[-1], names, pairs, is_chain=head[0].count("=") > 1)
    return found


def names_in(text: str) -> list[str]:
    """The variables in `R1, R2 and X`. OCR's Rl is R1."""
    return [re.sub("(?<=R)[lI]", "1", name) for name in re.findall(NAME, text.replace("and", ","))]


def _with_values(
    definition: Definition, names: list[str], pairs: list[tuple[str, str]], *, is_chain: bool
) -> list[Definition]:
    """`pairs` are the values with the remarks on each."""

    def with_more(more: dict[str, tuple[str, ...]], after: str) -> Definition:
        return replace(definition, values=definition.values | more, after=after)

    values = tuple(value for value, _ in pairs)
    if len(names) > 1 and not is_chain:  # R1, R2 = H, Me
        parts = values[0].split("/") if len(values) == 1 else values
        if len(parts) == len(names):
            return [with_more({n: (v,) for n, v in zip(names, parts, strict=True)}, pairs[-1][1])]
    if len(pairs) > 1 and all(remarks for _, remarks in pairs[:-1]):  # R = H (3a), Me (3b)
        return [with_more(dict.fromkeys(names, (value,)), remarks) for value, remarks in pairs]
    return [with_more(dict.fromkeys(names, values), pairs[-1][1])]


def _values(text: str, *, is_count: bool, has_yield: bool) -> list[tuple[str, str]]:
    """Each value in a list, and the remarks that follow it. The first may be empty."""

    def is_value(item: str) -> bool:
        if is_count:  # beside a yield, a number is a compound's
            return not has_yield and bool(_COUNT.fullmatch(item.split(" ")[0]))
        return not (_REMARK.match(item) or item.endswith("("))  # the SCB2 of "H), SCB2 (R = "

    first, *others = _items(text)
    items = [first, *(item for item in others if is_value(item[1]))]
    ends = [*(start for start, _ in items[1:]), len(text)]
    pairs = []
    for (start, item), end in zip(items, ends, strict=True):
        value = item[: _end_of_value(item)]
        remarks = text[start + len(value) : end]
        remarks = "" if _STOP.fullmatch(remarks) else remarks.strip(" ,;")
        pairs.append((value.replace(" ", "").rstrip(".:"), remarks))
    return pairs


def _items(text: str) -> list[tuple[int, str]]:
    """The text between commas, with where it starts. A bracket that it did not open ends one."""
    masked = text
    while _BRACKETS.search(masked):
        masked = _BRACKETS.sub(lambda inside: "_" * len(inside[0]), masked)
    edges = [0, *(edge for stop in _STOP.finditer(masked) for edge in stop.span()), len(text)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, text[start:end]) for start, end in spans if end > start or not start]


def _end_of_value(item: str) -> int:
    """Where a remark or a compound's name begins. Other spaces are the typesetter's, or OCR's."""
    starts = (found.end() for found in re.finditer(r"(?<=\S)(?:: ?| |(?=\())", item))
    ends = (
        at
        for at in starts
        if _REMARK.match(item, at) or (item[at - 1] in " :" and _WORD.match(item, at))
    )
    return next(ends, len(item))


def combined(definitions: Sequence[Definition]) -> list[list[int]]:
    """Which of the definitions in a block of text make up each compound, by their indices.

    One without a compound's number runs on from the last, or holds for all if it has no rival.
    """
    shared = [
        at
        for at, own in enumerate(definitions)
        if not (own.before or own.after)
        and sum(not own.values.keys().isdisjoint(other.values) for other in definitions) == 1
    ]
    groups: list[list[int]] = []
    for at, own in enumerate(definitions):
        if at in shared:
            continue
        taken = (
            {name for other in groups[-1] for name in definitions[other].values} if groups else {}
        )
        if groups and not own.before and not own.values.keys() & taken:
            groups[-1].append(at)
        else:
            groups.append([at])
    return [group + shared for group in groups] or [shared] * bool(shared)


def merged(definitions: Iterable[Definition]) -> Definition:
    parts = list(definitions)
    return Definition(
        {name: values for part in parts for name, values in part.values.items()},
        parts[0].before,
        next((part.after for part in reversed(parts) if part.after), ""),
    )
