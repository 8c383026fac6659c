"""Lists of SMILES or InChIs: one a line, or in one column of a table."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from molxlate.io.tables import TITLE_LINES, Header, line_error, possible_headers, split_rows
from molxlate.synth.molecules import UndrawableError, parse

_HEADING = re.compile(
    r"((canonical|isomeric|connectivity|standard|std|cx)[ _-]?)?(smiles|inchi)", re.IGNORECASE
)
_COMMENT = re.compile(r"\s*(#(?![,;\t])|```)")  # "#," heads a column of row numbers
_EMPTY = re.compile(r"[\s,;\"]*$")
# A SMILES holds no comma or semicolon, so either ends it. An InChI holds both.
_FIRST_WORD = re.compile(r"""\s*["']?(InChI=[^\s"']*[^\s"',]|[^\s"',;]*)""")


class Entry(NamedTuple):
    """A molecule as it is written, and its line in the file."""

    line: int
    text: str


def read_molecules(path: Path) -> list[str]:
    return [entry.text for entry in read_entries(path)]


def read_entries(path: Path, column: str | None = None) -> Iterator[Entry]:
    """The entries of a list, which may be gzipped. They are not checked to be molecules."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a file: give a list of SMILES or InChIs")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        # Molecules are ASCII, so it does not matter how the names beside them are encoded.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            entries = _entries(file, path, column)
            if (first := next(entries, None)) is None:
                raise ValueError(f"{path} lists no molecules: give one SMILES or InChI a line")
            yield from chain([first], entries)
    except (gzip.BadGzipFile, EOFError, zlib.error, csv.Error) as error:
        raise ValueError(f"{path} cannot be read: {error}") from error


def _entries(file: Iterable[str], path: Path, column: str | None) -> Iterator[Entry]:
    raw = iter(file)
    head = list(islice(raw, 10 * TITLE_LINES))
    if any("\0" in line for line in head):
        raise ValueError(f"{path} is not UTF-8 text: save it as that")
    if any(line.rstrip().endswith((" V2000", " V3000")) for line in head):
        raise ValueError(f"{path} holds molfiles: give one SMILES or InChI a line")
    header, place = _find_header(head, path, column)
    lines = chain(head, raw)
    if len(header.names) > 1:
        yield from _cells(islice(lines, header.line, None), header, place, path)
        return
    for number, line in _meaningful(lines):
        word = _first_word(line)
        if number > header.line and not _HEADING.fullmatch(word):
            yield Entry(number, word)


def _meaningful(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return (pair for pair in enumerate(lines, start=1) if not _is_passed_over(pair[1]))


def _is_passed_over(line: str) -> bool:
    return bool(_EMPTY.match(line) or _COMMENT.match(line))


def _first_word(line: str) -> str:
    word = _FIRST_WORD.match(line)
    return word[1] if word else ""


def _find_header(head: list[str], path: Path, column: str | None) -> tuple[Header, int]:
    """The line, above the first molecule, that names a column of molecules; and which column."""
    heading = re.compile(re.escape(column), re.IGNORECASE) if column else _HEADING
    for header in possible_headers(_to_first_molecule(head), "\t,;| "):
        found = [name for name in header.names if heading.fullmatch(name)]
        if len(found) > 1:
            raise line_error(
                path,
                header.line,
                f"{' and '.join(found)} could each be the molecules; "
                "keep one column, or name it with synth's --column",
            )
        if found and (header.delimiter != " " or not _is_prose(header.names)):
            return header, header.names.index(found[0])
    if column:
        raise ValueError(f"{path} has no column headed {column}")
    return Header(0, " ", []), 0


def _to_first_molecule(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in _meaningful(lines):
        yield number, line.rstrip()
        with suppress(UndrawableError):
            parse(_first_word(line))
            return


def _is_prose(words: list[str]) -> bool:
    """Whether words parted by spaces are a title, such as "List of SMILES", and not a header."""
    return not {"a", "and", "as", "for", "from", "in", "of", "the"}.isdisjoint(words)


def _cells(lines: Iterator[str], header: Header, column: int, path: Path) -> Iterator[Entry]:
    delimiter = header.delimiter
    for line, cells in split_rows(path, lines, header, "is a quote missing?", _is_passed_over):
        cell = cells[column].strip() if column < len(cells) else ""
        in_place = column == 0 and not (cell.startswith("InChI=") and delimiter in ",;")
        if not in_place and any(map(str.strip, cells[len(header.names) :])):
            cause = f"more cells than the header has; a cell that holds {delimiter!r} needs quotes"
            raise line_error(path, line, cause)
        if cell != header.names[column]:
            yield Entry(line, cell.partition(" ")[0])
