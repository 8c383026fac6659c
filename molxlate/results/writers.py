"""Readings as CSV, SDF and JSON Lines. Every format keeps the rows that failed."""

import csv
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from io import StringIO
from pathlib import Path
from typing import NamedTuple, TextIO, TypeAlias

from molxlate.io.tables import escape_formula
from molxlate.results.reading import Reading

# One image file's rows as text; and how many there are, have failed, have a warning, are withheld.
FormattedRows: TypeAlias = tuple[str, int, int, int, int]

_EMPTY_MOLFILE = "\n  molxlate\n\n  0  0  0  0  0  0  0  0  0  0999 V2000\nM  END\n"


class OutputFormat(NamedTuple):
    """A file is its header, and then any number of calls of `write`."""

    write: Callable[[Iterable[Reading], TextIO], None]
    header: str = ""

    def rows(self, readings: list[Reading]) -> FormattedRows:
        self.write(readings, text := StringIO(newline=""))
        failed = sum(bool(reading.error) for reading in readings)
        warned = sum(bool(reading.warning and not reading.error) for reading in readings)
        withheld = sum(reading.withheld for reading in readings)
        return text.getvalue(), len(readings), failed, warned, withheld


def write_csv(readings: Iterable[Reading], file: TextIO, delimiter: str = ",") -> None:
    """Write a row for each reading, safe to open in a spreadsheet."""
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for reading in readings:
        writer.writerow(escape_formula(_one_line(value)) for value in _columns(reading).values())


def write_jsonl(readings: Iterable[Reading], file: TextIO) -> None:
    """Write an object a line, with the table's columns, the molfile and the candidates."""
    for reading in readings:
        candidates = [
            {"InChI": inchi, "SMILES": smiles, "confidence": round(confidence, 4)}
            for inchi, smiles, confidence in reading.candidates
        ]
        extras = {"molfile": reading.molfile, "candidates": candidates}
        print(json.dumps(_columns(reading) | extras), file=file)


def write_sdf(readings: Iterable[Reading], file: TextIO) -> None:
    """Write a record for each reading, with no atoms where no molecule was read."""
    for reading in readings:
        _title, _, molecule = (reading.molfile or _EMPTY_MOLFILE).partition("\n")
        file.write(f"{_sdf_line(_decoded(reading.image_id))}\n{molecule.rstrip()}\n")
        for name, value in _columns(reading).items():
            line = _sdf_line(value)
            file.write(f">  <{name}>\n{line}\n\n" if line else f">  <{name}>\n\n")
        file.write("$$$$\n")


def _columns(reading: Reading) -> dict[str, str | float]:
    return {
        "image_id": _decoded(reading.image_id),
        "InChI": reading.inchi,
        "SMILES": reading.smiles,
        "confidence": round(float(reading.confidence), 4),
        "error": reading.error,
        "warning": reading.warning,
        "path": _decoded(reading.path),
        "frame": reading.frame,
    }


def _decoded(name: str) -> str:
    """A file's name is most likely UTF-8, where the locale could make nothing of its bytes."""
    with suppress(UnicodeError):
        return name.encode(errors="surrogateescape").decode()
    return name


def _one_line(value: str | float) -> str:
    return " ".join(str(value).splitlines())  # even a file's name may hold a line break


def _sdf_line(value: str | float) -> str:
    """A line that cannot pass for the end of a record."""
    line = _one_line(value)
    return f" {line}" if line.startswith("$$$$") else line


_NAMES = list(_columns(Reading()))
# Tabs leave InChIs unquoted and easy to copy.
TSV = OutputFormat(partial(write_csv, delimiter="\t"), "\t".join(_NAMES) + "\n")
_FORMATS = {
    ".csv": OutputFormat(write_csv, ",".join(_NAMES) + "\n"),
    ".tsv": TSV,
    ".sdf": OutputFormat(write_sdf),
    ".jsonl": OutputFormat(write_jsonl),
}


def format_of(path: Path) -> OutputFormat:
    """The format that a file's extension asks for."""
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"{path}: the output's name must end in one of {', '.join(_FORMATS)}")
    return _FORMATS[path.suffix.lower()]
