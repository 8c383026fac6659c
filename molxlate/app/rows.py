"""Reads back any file that `predict` or `submit` wrote, also after a spreadsheet saved it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from molxlate.io.tables import line_error, open_text, read_records
from molxlate.results.reading import WITHHELD

_NUMBER = re.compile(r"[\d.,]+(E[+-]\d+)?")
_SDF_FIELD = re.compile(r"^>.*?<(.+?)>.*\n(.*)", re.MULTILINE)


class Prediction(NamedTuple):
    """A prediction. Only `image_id` and `inchi` are in every file."""

    image_id: str
    inchi: str
    smiles: str
    confidence: float | None
    error: str
    warning: str
    path: str
    frame: int
    molfile: str

    @property
    def withheld(self) -> bool:
        """Whether it holds a guess that was too unsure to be given an InChI."""
        return not self.inchi and self.error.startswith(WITHHELD)


def read_predictions(path: Path) -> Iterator[Prediction]:
    reader = {".sdf": _sdf_records, ".jsonl": _jsonl_records}.get(path.suffix.lower())
    for line, fields in reader(path) if reader else read_records(path, "image_id", "InChI"):
        try:
            yield _row(fields)
        except ValueError as error:
            raise line_error(path, line, error) from error


def _row(fields: Mapping[str, str]) -> Prediction:
    if "image_id" not in fields or "inchi" not in fields:
        raise ValueError("there is no image_id or no InChI; is this an output of `predict`?")
    image_id, path = fields["image_id"], fields.get("path", "")
    if path and _NUMBER.fullmatch(image_id):  # a spreadsheet drops zeros, or writes 1.23E+11
        stem = PureWindowsPath(path).stem  # which takes either kind of slash
        image_id = stem if _NUMBER.fullmatch(stem.upper().replace("E", "E+")) else image_id
    confidence, frame = _number(fields, "confidence"), _number(fields, "frame")
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError(f"the confidence {fields['confidence']} is not between 0 and 1")
    if frame is not None and not (frame >= 1 and frame.is_integer()):
        raise ValueError(f"the frame {fields['frame']} is not a whole number from 1")
    return Prediction(
        image_id,
        fields["inchi"],
        fields.get("smiles", ""),
        confidence,
        fields.get("error", ""),
        fields.get("warning", ""),
        path,
        int(frame or 1),
        fields.get("molfile", ""),
    )


def _number(fields: Mapping[str, str], name: str) -> float | None:
    """Also with a decimal comma, or as a percentage."""
    if not (text := fields.get(name)):
        return None
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text[-1] == "%" else 1)
    except ValueError:
        raise ValueError(f"the {name} {text!r} is not a number") from None


def _jsonl_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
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
