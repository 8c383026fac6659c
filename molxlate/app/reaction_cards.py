"""The reactions that `extract` wrote, read back and drawn for the report."""

from base64 import b64encode
from contextlib import suppress
from heapq import nsmallest
from itertools import count
from pathlib import Path
from typing import NamedTuple

from molxlate.app.rows import jsonl_records, number_in
from molxlate.io.tables import line_error, read_records
from molxlate.results.display import reaction_png
from molxlate.results.document import REACTION_COLUMNS

_LONGEST_SMILES = 2_000  # that is drawn


class ReactionCard(NamedTuple):
    confidence: float
    line: int
    cells: dict[str, str]  # by its columns' names, in lower case

    @property
    def png(self) -> str:
        """In base 64. Empty if its SMILES is no reaction."""
        with suppress(ValueError, RuntimeError):
            if len(self.cells["smiles"]) <= _LONGEST_SMILES:
                return b64encode(reaction_png(self.cells["smiles"])).decode()
        return ""


def read_reactions(path: Path, most: int) -> tuple[list[ReactionCard], int]:
    """The least confident, in the file's order; and how many the file has."""
    if (suffix := path.suffix.lower()) not in (".csv", ".tsv", ".jsonl"):
        raise ValueError(f"{path}: a report takes reactions as .csv, .tsv or .jsonl")
    is_table = suffix != ".jsonl"
    records = read_records(path, "reaction", "SMILES") if is_table else jsonl_records(path)
    numbers = count()
    cards = (_card(path, *record) for record, _ in zip(records, numbers, strict=False))
    chosen = nsmallest(max(most, 1), cards)[:most]
    return sorted(chosen, key=lambda card: card.line), next(numbers)


def _card(path: Path, line: int, cells: dict[str, str]) -> ReactionCard:
    try:
        if missing := [name for name in REACTION_COLUMNS if name.lower() not in cells]:
            raise ValueError(f"there is no {missing[0]}; did `extract --reactions` write this?")
        return ReactionCard(number_in(cells, "confidence") or 0, line, cells)
    except ValueError as error:
        raise line_error(path, line, error) from error
