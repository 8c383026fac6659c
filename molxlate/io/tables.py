"""Tables of named columns, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ID_AS_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")  # how a spreadsheet saves 123456789012 or 1234e56
_FENCE = "```"  # around a table that was pasted from a chat or a README
TITLE_LINES = 20  # the most that may stand above the header
_CUT_SHORT = "is a quote missing, or the file cut short?"


class InchiRow(NamedTuple):
    """One row of a table, with the line on which it ends."""

    line: int
    image_id: str
    inchi: str


class Header(NamedTuple):
    line: int  # 0 for a table that has none
    delimiter: str
    names: list[str]


def escape_formula(cell: str) -> str:
    """Mark as text a cell that a spreadsheet would otherwise run."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def fault_in_id(cell: str) -> str:
    """Empty, unless a spreadsheet has spoilt it."""
    is_spoilt = bool(_ID_AS_NUMBER.fullmatch(cell))
    return f"a spreadsheet made an id into the number {cell}; keep ids as text" * is_spoilt


def read_rows(path: Path) -> Iterator[InchiRow]:
    """The rows of a table of `image_id` and `InChI`."""
    for row in read_table(path, "image_id", "InChI"):
        if "+" in row[1] and (cause := fault_in_id(row[1])):
            raise line_error(path, row[0], cause)
        yield tuple.__new__(InchiRow, row)  # twice as quick as InchiRow(*row)


def read_groups(path: Path) -> dict[str, str]:
    """A table of abbreviations: `name` and `SMILES`."""
    groups: dict[str, str] = {}
    for line, name, smiles in read_table(path, "name", "SMILES"):
        if groups.setdefault(name, smiles) != smiles:
            raise line_error(path, line, f"{name} is listed twice, with different SMILES")
    return groups


def read_table(path: Path, key: str, value: str, *optional: str) -> Iterator[tuple[Any, ...]]:
    """The line and the named cells of each row of UTF-8 text, parted by commas, semicolons or tabs.

    The cells of an `optional` column that the table lacks are empty.
    """
    with open_text(path) as file:
        header = _find_header(file, path, key, value)
        names = header.names
        key_column, value_column = names.index(_plain(key)), names.index(_plain(value))
        if twice := [name for name in optional if names.count(_plain(name)) > 1]:
            raise line_error(path, header.line, f"{twice[0]} heads two columns")
        others = [names.index(name) if name in names else None for name in map(_plain, optional)]
        width = max(column for column, name in enumerate(names) if name) + 1
        heading = value.lower()
        for line, cells in split_rows(path, file, header):
            if len(cells) != width:
                if any(map(str.strip, cells[width:])):
                    cause = f"more cells than the header has; {value} with commas needs quotes"
                    raise line_error(path, line, cause)
                if cells and cells[0].startswith(_FENCE):
                    continue
                cells += [""] * (width - len(cells))
            first, second = cells[key_column].strip(), cells[value_column].strip()
            is_header = len(second) == len(heading) and second.lower() == heading
            if (is_header and _plain(first) == _plain(key)) or not (first or second):
                continue
            if not first:
                raise line_error(path, line, f"{key} is empty")
            if others:
                yield line, first, second, *("" if i is None else cells[i].strip() for i in others)
            else:
                yield line, first, second


def read_records(path: Path, key: str, value: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Like `read_table`, but with every column by its name in lower case, and any may be empty."""
    with open_text(path) as file:
        header = _find_header(file, path, key, value)
        spelling = {_plain(name): name.lower() for name in (key, value)}
        names = [spelling.get(name, name) for name in header.names]
        for line, cells in split_rows(path, file, header):
            if any(cells[len(names) :]):
                raise line_error(path, line, f"more cells than the header has; {_CUT_SHORT}")
            texts = (unescape_formula(cell.strip()) for cell in cells)
            fields = dict.fromkeys(names, "") | dict(zip(names, texts, strict=False))
            if any(fields.values()) and fields[value.lower()].lower() != value.lower():
                yield line, fields


@contextmanager
def open_text(path: Path, newline: str | None = "") -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        raise ValueError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from error


def possible_headers(lines: Iterable[tuple[int, str]], delimiters: str) -> Iterator[Header]:
    """Each of the first numbered lines, split by each delimiter in turn."""
    for number, line in islice(lines, TITLE_LINES + 1):
        for delimiter in delimiters:
            if delimiter == " ":
                names = line.split()
            else:
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            yield Header(number, delimiter, [name.strip() for name in names])


def split_rows(
    path: Path,
    lines: Iterable[str],
    header: Header,
    advice: str = _CUT_SHORT,
    skip: Callable[[str], object] | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row in the `lines` that follow a header.

    A quoted cell may run over several lines, and its row has the number of the last. With `skip`,
    which picks out comments between the rows, it has the number of the first.
    """
    if header.delimiter == " ":  # any run of blanks, and nothing is quoted
        numbered = enumerate(lines, start=header.line + 1)
        yield from ((at, line.split()) for at, line in numbered if not (skip and skip(line)))
        return
    start = header.line

    def uncommented(is_comment: Callable[[str], object]) -> Iterator[str]:
        for line in lines:
            between_rows = start == header.line + reader.line_num
            yield "" if between_rows and is_comment(line) else line

    source = uncommented(skip) if skip else lines
    reader = csv.reader(source, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if not skip:
                yield start + reader.line_num, cells
                continue
            if cells:
                yield start + 1, cells
            start = header.line + reader.line_num
    except csv.Error as error:
        raise line_error(
            path, start + (1 if skip else reader.line_num), f"{error}; {advice}"
        ) from error


def line_error(path: Path, line: int, cause: object) -> ValueError:
    return ValueError(f"{path}, line {line}: {cause}")


def _find_header(file: TextIO, path: Path, key: str, value: str) -> Header:
    """Read up to the line that names both columns. Its names are given `_plain`."""
    with suppress(csv.Error):  # a line too long to be a table's
        for line, delimiter, cells in possible_headers(enumerate(file, start=1), ",;\t"):
            names = list(map(_plain, cells))
            counts = names.count(_plain(key)), names.count(_plain(value))
            if all(counts):
                if max(counts) > 1:
                    raise line_error(path, line, f"{key} or {value} heads two columns")
                return Header(line, delimiter, names)
    raise ValueError(f"{path} has no header with the columns {key} and {value}")


def _plain(name: str) -> str:
    """The same for image_id, "Image ID" and ImageId."""
    return re.sub(r'[\s"_\ufeff-]', "", name).lower()
