"""Reads back what `predict`, `submit` or `extract` wrote, also after a spreadsheet saved it."""

import json
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain, repeat
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from zipfile import BadZipFile

from molxlate.io.tables import line_error, open_text, read_records
from molxlate.results.reading import WITHHELD, Box

_NUMBER = re.compile(r"[\d.,]+(E[+-]\d+)?")
_BOX_HEADINGS = re.compile(r"\bx0\W+y0\b", re.IGNORECASE)
_SDF_FIELD = re.compile(r"^>.*?<(.+?)>.*\n(.*)", re.MULTILINE)


class Place(NamedTuple):
    """Where in a document a row is from. The row of a file or a page that failed has less."""

    page: int | None
    structure: int | None
    label: str  # the compound's number
    kind: str
    box: Box | None
    template: int | None


class Prediction(NamedTuple):
    """A prediction. Only `image_id` and `inchi` are in every file, and a `place` in `extract`'s."""

    image_id: str
    inchi: str
    smiles: str
    confidence: float | None
    error: str
    warning: str
    path: str
    frame: int
    molfile: str
    place: Place | None = None

    @property
    def withheld(self) -> bool:
        """Whether it holds a guess that was too unsure to be given an InChI."""
        return not self.inchi and self.error.startswith(WITHHELD)


def read_predictions(path: Path) -> Iterator[Prediction]:
    readers = {".sdf": _sdf_records, ".jsonl": jsonl_records, ".xlsx": _xlsx_records}
    for line, fields in readers.get(path.suffix.lower(), _table_records)(path):
        try:
            yield _row(fields)
        except ValueError as error:
            raise line_error(path, line, error) from error


def _row(fields: Mapping[str, str]) -> Prediction:
    place = _place(fields) if {"path", "page", "structure"} <= fields.keys() else None
    if "inchi" not in fields or not (place or "image_id" in fields):
        raise ValueError("there is no image_id or no InChI; did `predict` or `extract` write this?")
    image_id, path = fields.get("image_id", ""), fields.get("path", "")
    if place:  # as the records of an SDF are titled
        names = PureWindowsPath(path).stem, place.page, place.structure
        image_id = "-".join(str(name) for name in names if name)
    elif path and _NUMBER.fullmatch(image_id):  # a spreadsheet drops zeros, or writes 1.23E+11
        stem = PureWindowsPath(path).stem  # which takes either kind of slash
        image_id = stem if _NUMBER.fullmatch(stem.upper().replace("E", "E+")) else image_id
    confidence = number_in(fields, "confidence")
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError(f"the confidence {fields['confidence']} is not between 0 and 1")
    return Prediction(
        image_id,
        fields["inchi"],
        fields.get("smiles", ""),
        confidence,
        fields.get("error", ""),
        fields.get("warning", ""),
        path,
        _ordinal(fields, "page" if place else "frame") or 1,
        fields.get("molfile", ""),
        place,
    )


def _place(fields: Mapping[str, str]) -> Place:
    box, corners = None, [number_in(fields, name) for name in Box._fields]
    if any(corner is not None for corner in corners):
        x0, y0, x1, y1 = (math.nan if corner is None else corner for corner in corners)
        if not (-1 < x0 < x1 < 2 and -1 < y0 < y1 < 2):  # it may reach past the page's edge
            raise ValueError("x0, y0, x1 and y1 are not a box in fractions of the page")
        box = Box(x0, y0, x1, y1)
    page, structure, template = (_ordinal(fields, n) for n in ("page", "structure", "template"))
    return Place(page, structure, fields.get("label", ""), fields.get("kind", ""), box, template)


def _ordinal(fields: Mapping[str, str], name: str) -> int | None:
    if (number := number_in(fields, name)) is None:
        return None
    if not (number >= 1 and number.is_integer()):
        raise ValueError(f"the {name} {fields[name]} is not a whole number from 1")
    return int(number)


def number_in(fields: Mapping[str, str], name: str) -> float | None:
    """Also with a decimal comma, or as a percentage."""
    if not (text := fields.get(name)):
        return None
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text[-1] == "%" else 1)
    except ValueError:
        raise ValueError(f"the {name} {text!r} is not a number") from None


def _table_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with open_text(path) as file:
        has_boxes = _BOX_HEADINGS.search(file.read(4096))
    return read_records(path, "structure" if has_boxes else "image_id", "InChI")


def _xlsx_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The first sheet, under the headings in its first row."""
    from openpyxl import load_workbook

    try:
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            rows = workbook.worksheets[0].values
            names = list(map(str, next(rows, ())))
            for line, cells in enumerate(rows, start=2):
                if any(cells):  # a row may stop at its last cell that is filled
                    yield line, _fields(zip(names, chain(cells, repeat(None)), strict=False))
    except (BadZipFile, KeyError, SyntaxError, zlib.error) as error:
        raise ValueError(f"{path} is not a workbook; is the file cut short?") from error


def jsonl_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    with open_text(path, newline=None) as file:
        for line, text in enumerate(file, start=1):
            try:
                if text.strip():
                    yield line, _fields(json.loads(text).items())
            except (json.JSONDecodeError, AttributeError, RecursionError) as error:
                raise line_error(path, line, "not a JSON object; is the file cut short?") from error


def _sdf_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    record: list[str] = []
    with open_text(path, newline=None) as file:
        for line, text in enumerate(file, start=1):
            if not text.startswith("$$$$"):
                record.append(text)
                continue
            molfile, end, data = "".join(record).partition("\nM  END\n")
            pairs = [(name, value.strip()) for name, value in _SDF_FIELD.findall(data)]
            yield line, _fields([*pairs, ("molfile", molfile + end)])
            record.clear()
    if "".join(record).strip():
        raise ValueError(f"{path} ends within a record; is the file cut short?")


def _fields(pairs: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {
        name.lower(): "" if value is None else str(value)
        for name, value in pairs
        if not isinstance(value, list)  # the candidates, which are slow to make into text
    }
