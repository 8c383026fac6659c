"""Readings and pages as the rows of a table, whatever its format."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import zip_longest
from pathlib import PurePath
from types import MappingProxyType
from typing import NamedTuple

from molxlate.results.document import Cells, Page
from molxlate.results.reading import Reading


class Row(NamedTuple):
    """Its cells, and what only some formats have room for."""

    cells: Cells
    reading: Reading = Reading()
    title: str = ""  # of an SDF record
    details: Mapping[str, object] = MappingProxyType({})  # for JSON
    crop: bytes = b""  # for a workbook


def reading_row(reading: Reading) -> Row:
    image_id = _decoded(reading.image_id)
    cells: Cells = {
        "image_id": image_id,
        "InChI": reading.inchi,
        "SMILES": reading.smiles,
        "confidence": round(float(reading.confidence), 4),
        "error": reading.error,
        "warning": reading.warning,
        "path": _decoded(reading.path),
        "frame": reading.frame,
    }
    return Row(cells, reading, image_id, _details(reading))


def structure_rows(page: Page) -> list[Row]:
    """A row for each structure, and then one for the page's own error, if it has one."""
    path, rows = _decoded(page.path), []
    for cells, structure in zip_longest(page.export(), page.structures):
        reading, crop = (structure.reading, structure.crop) if structure else (Reading(), b"")
        names = PurePath(path).stem, page.number, cells["structure"]
        title = "-".join(str(name) for name in names if name)
        details = _details(reading) | {"atoms": _atoms(reading, *page.size)}
        rows.append(Row(cells | {"path": path}, reading, title, details, crop))
    return rows


def reaction_rows(page: Page) -> list[Row]:
    return [
        Row(cells | {"path": _decoded(page.path)}, details={"rxnfile": reaction.rxnfile})
        for cells, reaction in zip(page.export_reactions(), page.reactions, strict=True)
    ]


def _details(reading: Reading) -> dict[str, object]:
    candidates = [
        {"InChI": inchi, "SMILES": smiles, "confidence": round(confidence, 4)}
        for inchi, smiles, confidence in reading.candidates
    ]
    return {"molfile": reading.molfile, "candidates": candidates}


def _atoms(reading: Reading, width: float, height: float) -> list[Cells]:
    """As they are drawn, and like the box in fractions of the page."""
    return [
        {
            "symbol": atom.symbol,
            "text": atom.text,
            "x": round(float(atom.x) / width, 4),
            "y": round(float(atom.y) / height, 4),
        }
        for atom in reading.atoms
    ]


def _decoded(name: str) -> str:
    """A file's name is most likely UTF-8, where the locale could make nothing of its bytes."""
    with suppress(UnicodeError):
        return name.encode(errors="surrogateescape").decode()
    return name


READING_COLUMNS = tuple(reading_row(Reading()).cells)
