"""Tables of `image_id` and `InChI`, as programs write them and as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_ID_AS_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")  # how a spreadsheet saves 123456789012 or 1234e56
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


def read_rows(path: Path) -> Iterator[Row]:
    """The rows of a UTF-8 table whose cells are parted by commas, semicolons or tabs."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(file, path)
    except UnicodeDecodeError as error:
        raise ValueError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from error


def _rows(file: TextIO, path: Path) -> Iterator[Row]:
    header_line, delimiter, names = _find_header(file, path)
    id_column, inchi_column = names.index("image_id"), names.index("inchi")
    width = max(column for column, name in enumerate(names) if name) + 1
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)

    def fault(cause: str) -> ValueError:
        return ValueError(f"{path}, line {header_line + reader.line_num}: {cause}")

    try:
        for cells in reader:
            if any(map(str.strip, cells[width:])):
                raise fault("more cells than the header has; an InChI with commas needs quotes")
            cells += [""] * (width - len(cells))
            image_id, inchi = cells[id_column].strip(), cells[inchi_column].strip()
            if not (image_id or inchi) or inchi.lower() == "inchi":  # empty, or the header again
                continue
            if not image_id:
                raise fault("image_id is empty")
            if _ID_AS_NUMBER.fullmatch(image_id):
                raise fault(
                    f"a spreadsheet made an id into the number {image_id}; keep ids as text"
                )
            yield Row(header_line + reader.line_num, image_id, inchi)
    except csv.Error as error:
        raise fault(f"{error}; is a quote missing, or the file cut short?") from error


def _find_header(file: TextIO, path: Path) -> tuple[int, str, list[str]]:
    """Read up to the header, and give its line, its delimiter and its names in lower case."""
    for number, line in enumerate(islice(file, _TITLE_LINES + 1), start=1):
        for delimiter in ",;\t":
            names = [
                cell.strip().strip('"').strip().lower().replace(" ", "_")
                for cell in line.split(delimiter)
            ]
            if "image_id" in names and "inchi" in names:
                if names.count("image_id") > 1 or names.count("inchi") > 1:
                    raise ValueError(f"{path}, line {number}: image_id or InChI heads two columns")
                return number, delimiter, names
    raise ValueError(f"{path} has no header with the columns image_id and InChI")
