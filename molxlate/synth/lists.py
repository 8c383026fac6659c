"""Lists of SMILES or InChIs: one a line, or in one column of a table."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from molxlate.synth.molecules import UndrawableError, parse

_TITLE_LINES = 20  # the most that may stand above a header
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


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    column: int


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
    head = list(islice(raw, 10 * _TITLE_LINES))
    if any("\0" in line for line in head):
        raise ValueError(f"{path} is not UTF-8 text: save it as that")
    if any(line.rstrip().endswith((" V2000", " V3000")) for line in head):
        raise ValueError(f"{path} holds molfiles: give one SMILES or InChI a line")
    header = _find_header(_meaningful(head), path, column)
    lines = chain(head, raw)
    if header and len(header.names) > 1:
        yield from _cells(islice(lines, header.line, None), header, path)
        return
    for number, line in _meaningful(lines):
        word = _first_word(line)
        if number > (header.line if header else 0) and not _HEADING.fullmatch(word):
            yield Entry(number, word)


def _meaningful(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return (pair for pair in enumerate(lines, start=1) if not _is_passed_over(pair[1]))


def _is_passed_over(line: str) -> bool:
    return bool(_EMPTY.match(line) or _COMMENT.match(line))


def _first_word(line: str) -> str:
    word = _FIRST_WORD.match(line)
    return word[1] if word else ""


def _find_header(
    lines: Iterable[tuple[int, str]], path: Path, column: str | None
) -> _Header | None:
    """The line, above the first molecule, that names a column of molecules."""
    heading = re.compile(re.escape(column), re.IGNORECASE) if column else _HEADING
    for number, line in islice(lines, _TITLE_LINES + 1):
        for delimiter in "\t,;| ":
            names = [name.strip() for name in _split(line.rstrip(), delimiter)]
            if found := [place for place, name in enumerate(names) if heading.fullmatch(name)]:
                if len(found) > 1:
                    raise ValueError(
                        f"{path}, line {number}: {' and '.join(names[i] for i in found)} could "
                        "each be the molecules; keep one column, or name it with synth's --column"
                    )
                if delimiter != " " or not _is_prose(names):
                    return _Header(number, delimiter, names, found[0])
        if _is_molecule(_first_word(line)):
            break
    if column:
        raise ValueError(f"{path} has no column headed {column}")
    return None


def _is_prose(words: list[str]) -> bool:
    """Whether words parted by spaces are a title, such as "List of SMILES", and not a header."""
    return not {"a", "and", "as", "for", "from", "in", "of", "the"}.isdisjoint(words)


def _is_molecule(text: str) -> bool:
    try:
        parse(text)
    except UndrawableError:
        return False
    return True


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _cells(lines: Iterator[str], header: _Header, path: Path) -> Iterator[Entry]:
    delimiter, number = header.delimiter, header.line
    for line in lines:
        number, start = number + 1, number + 1
        if _is_passed_over(line):
            continue
        if delimiter == " ":
            cells = line.split()
        else:  # a quoted cell may run over several lines
            reader = csv.reader(
                chain([line], lines), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                raise ValueError(f"{path}, line {start}: {error}; is a quote missing?") from error
            number += reader.line_num - 1
        cell = cells[header.column].strip() if header.column < len(cells) else ""
        in_place = header.column == 0 and not (cell.startswith("InChI=") and delimiter in ",;")
        if not in_place and any(map(str.strip, cells[len(header.names) :])):
            raise ValueError(
                f"{path}, line {start}: more cells than the header has; "
                f"a cell that holds {delimiter!r} needs quotes"
            )
        if cell != header.names[header.column]:
            yield Entry(start, cell.partition(" ")[0])
