"""What a list or a table says of its compounds, before it is known whose they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from molxlate.chem.definitions import tidied
from molxlate.documents.labels.numbering import compound_number
from molxlate.documents.text.words import Word
from molxlate.results.reading import Box

MOST_COMPOUNDS = 500  # that are made on one page

_LETTERS = re.compile(r"(\d+|[IVX]+)?(?:([a-z])-\1?([a-z])|([a-z](?:, ?[a-z])+))")  # 3a-d, 3a,b
_ON_A_RING = re.compile(r"[2-8omp][-,]")


class Fragment(NamedTuple):
    """A drawn substituent."""

    box: Box
    smiles: str  # with * for each bond
    label: str
    confidence: float


@dataclass(frozen=True)
class Entry:
    """A row of a list or a table. A variable may have several values, as in "X = O, S"."""

    label: str
    values: dict[str, tuple[str, ...]]
    confidence: float = 1  # in each character, as `Line.confidence` is

    def compounds(self, *, is_alone: bool = True) -> list["Entry"]:
        """An entry for each compound. There is none if the page does not pair its lists."""
        lengths = {len(values) for values in self.values.values()} - {1}
        labels = letters_in(self.label)
        if not lengths:
            return [self]
        if lengths != {len(labels)}:
            if self.label and not labels and not (is_alone and self.label == stem(self.label)):
                return list(self._on_one_ring())
            if sum(len(values) > 1 for values in self.values.values()) > 1:
                return []  # "R1 = R2 = H, Me" may be two compounds, or four
            labels = [""] * max(lengths)
        return [
            replace(self, label=label, values={n: v[at:][:1] or v for n, v in self.values.items()})
            for at, label in enumerate(labels)
        ]

    def _on_one_ring(self) -> Iterator["Entry"]:
        """One compound's "R = 2-Cl, 4-F"."""
        listed = [value for values in self.values.values() if len(values) > 1 for value in values]
        if all(map(_ON_A_RING.match, listed)):
            yield replace(self, values={n: (",".join(v),) for n, v in self.values.items()})


class Block(NamedTuple):
    """A list, or a table's columns of variables."""

    box: Box
    entries: list[Entry]
    is_table: bool = False


def is_level(one: Box, other: Box) -> bool:
    """Whether two boxes are in one row."""
    lower = min(one.y1 - one.y0, other.y1 - other.y0)
    return min(one.y1, other.y1) - max(one.y0, other.y0) > 0.4 * lower


def numbers_in(text: str) -> list[str]:
    """The compounds' numbers in what stands before or after a definition. One may be a letter."""
    text = tidied(text).strip(" ,;:.")
    if _LETTERS.fullmatch(text) or re.fullmatch(r"[a-z]", text := text.strip("()")):
        return [text]
    items = [item.strip("()[]. ") for item in re.split(r"[,;:]| and |(?<=\)) | (?=\()", text)]
    numbers = (compound_number([Word(item, Box(0, 0, 0, 0), is_bold=False)]) for item in items)
    return [number.text for number in numbers if number and number.form + number.spelling < 1.5]


def stem(label: str) -> str:
    """What the numbers of a series share: the 3 of 3a, 3ab and 3a-k."""
    found = re.match(r"\(?(\d+|[IVX]+)\)?(?:[a-z]|$)", label)
    return found[1] if found else label


def letters_in(label: str) -> list[str]:
    """3a, 3b and 3c, if the label is 3a-c. Nothing unless it stands for several."""
    if not (found := _LETTERS.fullmatch(label)):
        return []
    number, first, last, listed = found.groups("")
    letters = re.findall("[a-z]", listed) or map(chr, range(ord(first), ord(last) + 1))
    return [number + letter for letter in letters]
