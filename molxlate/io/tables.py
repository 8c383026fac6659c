"""Tables of named columns, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ID_AS_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")  # how a spreadsheet saves 123456789012 or 1234e56
_QUOTED = re.compile(r'"[^"]*"')  # a heading may hold a delimiter
_FENCE = "```"  # around a table that was pasted from a chat or a README
_TITLE_LINES = 20  # the most that may stand above the header


class Row(NamedTuple):
    """One row of a table, with the line on which it ends."""

    line: int
    image_id: str
    inchi: str


def escape_formula(cell: str) -> str:
    """Mark as text a cell that a spreadsheet would otherwise run."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def is_spoilt_id(cell: str) -> bool:
    return bool(_ID_AS_NUMBER.fullmatch(cell))


def read_rows(path: Path) -> Iterator[Row]:
    """The rows of a table of `image_id` and `InChI`."""
    for row in read_table(path, "image_id", "InChI"):
        if "+" in row[1] and is_spoilt_id(row[1]):
            raise ValueError(
                f"{path}, line {row[0]}: a spreadsheet made an id into the number {row[1]}; "
                "keep ids as text"
            )
        yield tuple.__new__(Row, row)  # twice as quick as Row(*row)


def read_groups(path: Path) -> dict[str, str]:
    """A table of abbreviations: `name` and `SMILES`."""
    groups: dict[str, str] = {}
    for line, name, smiles in read_table(path, "name", "SMILES"):
        if groups.setdefault(name, smiles) != smiles:
            raise ValueError(f"{path}, line {line}: {name} is listed twice, with different SMILES")
    return groups


def read_table(path: Path, key: str, value: str, *optional: str) -> Iterator[tuple[Any, ...]]:
    """The line and the named cells of each row of UTF-8 text, parted by commas, semicolons or tabs.

    The cells of an `optional` column that the table lacks are empty.
    """
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(file, path, key, value, optional)
    except UnicodeDecodeError as error:
        raise ValueError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from error


def _rows(
    file: TextIO, path: Path, key: str, value: str, optional: Sequence[str]
) -> Iterator[tuple[Any, ...]]:
    header_line, delimiter, names = find_header(file, path, key, value)
    key_column, value_column = names.index(key), names.index(value)
    if twice := [name for name in optional if names.count(_plain(name)) > 1]:
        raise ValueError(f"{path}, line {header_line}: {twice[0]} heads two columns")
    others = [names.index(name) if name in names else None for name in map(_plain, optional)]
    width = max(column for column, name in enumerate(names) if name) + 1
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)

    def fault(cause: str) -> ValueError:
        return ValueError(f"{path}, line {header_line + reader.line_num}: {cause}")

    heading = value.lower()
    try:
        for cells in reader:
            if len(cells) != width:
                if any(map(str.strip, cells[width:])):
                    raise fault(f"more cells than the header has; {value} with commas needs quotes")
                if cells and cells[0].startswith(_FENCE):
                    continue
                cells += [""] * (width - len(cells))
            first, second = cells[key_column].strip(), cells[value_column].strip()
            is_header = len(second) == len(heading) and second.lower() == heading
            if (is_header and _plain(first) == _plain(key)) or not (first or second):
                continue
            if not first:
                raise fault(f"{key} is empty")
            row = header_line + reader.line_num, first, second
            if others:
                yield *row, *("" if at is None else cells[at].strip() for at in others)
            else:
                yield row
    except csv.Error as error:
        raise fault(f"{error}; is a quote missing, or the file cut short?") from error


def _plain(name: str) -> str:
    """The same for image_id, "Image ID" and ImageId."""
    return re.sub(r'[\s"_\ufeff-]', "", name).lower()


def find_header(file: TextIO, path: Path, key: str, value: str) -> tuple[int, str, list[str]]:
    """Read up to the header, and give its line, its delimiter and its names.

    `key` and `value` are spelt as they are given; other names are in lower case.
    """
    wanted = {_plain(key): key, _plain(value): value}
    for number, line in enumerate(islice(file, _TITLE_LINES + 1), start=1):
        for delimiter in ",;\t":
            cells = _QUOTED.sub(lambda heading: re.sub("[,;\t]", " ", heading[0]), line)
            names = [wanted.get(name, name) for name in map(_plain, cells.split(delimiter))]
            counts = names.count(key), names.count(value)
            if all(counts):
                if max(counts) > 1:
                    raise ValueError(f"{path}, line {number}: {key} or {value} heads two columns")
                return number, delimiter, names
    raise ValueError(f"{path} has no header with the columns {key} and {value}")
