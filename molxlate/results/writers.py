"""Rows as CSV, SDF, RDF, JSON Lines and XLSX. Every format keeps the rows that failed.

Workers turn rows into text, which a journal can hold, and the output is made of those pieces.
"""

import csv
import json
import sys
import time
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from io import StringIO
from pathlib import Path
from typing import NamedTuple, TextIO, TypeAlias

from molxlate.core.paths import StrPath
from molxlate.core.streams import printable
from molxlate.io.outputs import whole_file
from molxlate.io.tables import escape_formula
from molxlate.results.rows import Row
from molxlate.results.workbook import whole_workbook

# A file's or a page's rows as text; and how many there are, have failed, have a warning, are
# withheld.
FormattedRows: TypeAlias = tuple[str, int, int, int, int]
Append: TypeAlias = Callable[[str], object]

_EMPTY_MOLFILE = "\n  molxlate\n\n  0  0  0  0  0  0  0  0  0  0999 V2000\nM  END\n"


class OutputFormat(NamedTuple):
    """`write` gives the text of rows. `open` begins a file of some columns, to append it to."""

    write: Callable[[Iterable[Row], TextIO], None]
    open: Callable[[Path, Sequence[str]], AbstractContextManager[Append]]

    def formatted(self, rows: list[Row]) -> FormattedRows:
        self.write(rows, text := StringIO(newline=""))
        failed = sum(bool(row.cells.get("error")) for row in rows)
        warned = sum(bool(row.cells.get("warning") and not row.cells["error"]) for row in rows)
        withheld = sum(row.reading.withheld for row in rows)
        return text.getvalue(), len(rows), failed, warned, withheld


def write_csv(rows: Iterable[Row], file: TextIO, delimiter: str = ",") -> None:
    """Write a line for each row, safe to open in a spreadsheet."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for row in rows:
        writer.writerow(escape_formula(_one_line(value)) for value in row.cells.values())


def write_jsonl(rows: Iterable[Row], file: TextIO) -> None:
    """Write an object a line, with the table's columns and the details."""
    for row in rows:
        print(json.dumps({**row.cells, **row.details}), file=file)


def write_sdf(rows: Iterable[Row], file: TextIO) -> None:
    """Write a record for each row, with no atoms where no molecule was read."""
    for row in rows:
        _title, _, molecule = (row.reading.molfile or _EMPTY_MOLFILE).partition("\n")
        file.write(f"{_sdf_line(row.title)}\n{molecule.rstrip()}\n")
        for name, value in row.cells.items():
            line = _sdf_line(value)
            file.write(f">  <{name}>\n{line}\n\n" if line else f">  <{name}>\n\n")
        file.write("$$$$\n")


def write_rdf(rows: Iterable[Row], file: TextIO) -> None:
    """Write a record for each reaction: its RXN file, and then the cells that are not empty."""
    for row in rows:
        file.write(f"$RFMT\n{row.details['rxnfile']}")
        for name, value in row.cells.items():
            if line := _one_line(value):
                file.write(f"$DTYPE {name}\n$DATUM {line}\n")


def write_illustrated(rows: Iterable[Row], file: TextIO) -> None:
    """Write the lines that `whole_workbook` takes: the crop, the molecule and the cells."""
    for cells, reading, _, _, crop in rows:
        depiction = b""
        if reading.molfile:
            from molxlate.results import display  # RDKit's drawing code is slow to import

            if molecule := display.as_drawn(reading.molfile, reading.atoms, reading.bonds):
                depiction = display.molecule_png(molecule)
        pictures = [b64encode(png).decode() for png in (crop, depiction)]
        print(json.dumps([pictures, list(cells.values())]), file=file)


def _one_line(value: str | float | None) -> str:
    text = "" if value is None else str(value)
    return " ".join(text.splitlines())  # even a file's name may hold a line break


def _sdf_line(value: str | float | None) -> str:
    """A line that cannot pass for the end of a record."""
    line = _one_line(value)
    return f" {line}" if line.startswith("$$$$") else line


@contextmanager
def _text_file(path: Path, columns: Sequence[str], delimiter: str = "") -> Iterator[Append]:
    with whole_file(path) as file:
        if delimiter:
            file.write(delimiter.join(columns) + "\n")
        yield file.write


@contextmanager
def _rdf_file(path: Path, columns: Sequence[str]) -> Iterator[Append]:
    with _text_file(path, columns) as append:
        append(time.strftime("$RDFILE 1\n$DATM    %m/%d/%y %H:%M\n"))
        yield append


@contextmanager
def _standard_output(columns: Sequence[str]) -> Iterator[Append]:
    # The header comes with the first rows, so that a model that fails to load prints nothing.
    header = iter(["\t".join(columns) + "\n"])
    yield lambda text: sys.stdout.write(printable(next(header, "") + text))


# Tabs leave InChIs unquoted and easy to copy.
TSV = OutputFormat(partial(write_csv, delimiter="\t"), partial(_text_file, delimiter="\t"))
XLSX = OutputFormat(write_illustrated, whole_workbook)
_FORMATS = {
    ".csv": OutputFormat(write_csv, partial(_text_file, delimiter=",")),
    ".tsv": TSV,
    ".sdf": OutputFormat(write_sdf, _text_file),
    ".rdf": OutputFormat(write_rdf, _rdf_file),
    ".jsonl": OutputFormat(write_jsonl, _text_file),
    ".xlsx": XLSX,
}


class Output(NamedTuple):
    """A table to write: to a file, or with no path to standard output."""

    path: Path | None
    format: OutputFormat
    columns: Sequence[str]

    def open(self) -> AbstractContextManager[Append]:
        if self.path is None:
            return _standard_output(self.columns)
        return self.format.open(self.path, self.columns)


def output_to(path: StrPath | None, columns: Sequence[str], suffixes: Sequence[str]) -> Output:
    """In the format that the file's extension asks for, which must be among `suffixes`."""
    if path is None:
        if sys.stdout is None:
            raise ValueError(
                "standard output is closed, so the rows cannot be printed: give an output"
            )
        return Output(None, TSV, columns)
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        raise ValueError(f"{path}: the output's name must end in one of {', '.join(suffixes)}")
    return Output(Path(path), _FORMATS[suffix], columns)
