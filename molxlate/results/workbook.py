"""An Excel workbook with each crop beside its molecule, written without holding its rows."""

import json
import logging
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from molxlate.io.outputs import whole_binary_file

MOST_ROWS = 1_048_575  # Excel's limit, less the header
MOST_ILLUSTRATED = 10_000  # rows: XlsxWriter and Excel both keep a record of each picture in memory

_PICTURES = "drawing", "molecule"
_CELL = 240, 160  # pixels, for a picture of 460 x 300 at half its size
_WIDTHS = {"path": 24, "InChI": 40, "SMILES": 40, "error": 30, "warning": 30, "InChIKey": 32}
_WIDTHS |= {"formula": 16, "confidence": 13, "structure": 11, "template": 11}  # in characters


@contextmanager
def whole_workbook(path: Path, columns: Sequence[str]) -> Iterator[Callable[[str], None]]:
    """Gives what appends rows: JSON lines of two PNGs in Base64, and the cells."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with whole_binary_file(path) as file, TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = Workbook(file, options)
        yield _Sheet(workbook, columns, Path(scratch)).append
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the system's own, such as a full disk


class _Sheet:
    def __init__(self, workbook: Any, columns: Sequence[str], scratch: Path) -> None:
        self._sheet, self._scratch, self._row = workbook.add_worksheet("structures"), scratch, 0
        self._number = workbook.add_format({"valign": "vcenter", "align": "center"})
        # As text, a label such as 3-7 stays what it is even when its cell is edited.
        self._text = workbook.add_format(
            {"valign": "vcenter", "text_wrap": True, "num_format": "@"}
        )
        names = [*_PICTURES, *columns]
        self._sheet.set_column_pixels(0, len(_PICTURES) - 1, _CELL[0])
        for column, name in enumerate(columns, len(_PICTURES)):
            self._sheet.set_column(column, column, _WIDTHS.get(name, 9))
        self._sheet.write_row(0, 0, names, workbook.add_format({"bold": True}))
        self._sheet.freeze_panes(1, 0)

    def append(self, text: str) -> None:
        for pictures, cells in map(json.loads, text.splitlines()):
            self._row += 1
            if self._row > MOST_ROWS:
                raise ValueError(f"a workbook holds at most {MOST_ROWS:,} rows: write a .csv")
            if self._row == MOST_ILLUSTRATED + 1:
                message = "only the workbook's first %s rows have pictures"
                logging.getLogger(__name__).warning(message, f"{MOST_ILLUSTRATED:,}")
            for column, png in enumerate(pictures):
                if png and self._row <= MOST_ILLUSTRATED:
                    self._insert_picture(column, b64decode(png))
            for column, cell in enumerate(cells, len(pictures)):
                if cell and isinstance(cell, str):  # never by `write`, which makes formulas of some
                    self._sheet.write_string(self._row, column, _inert(cell), self._text)
                elif isinstance(cell, int | float):
                    self._sheet.write_number(self._row, column, cell, self._number)

    def _insert_picture(self, column: int, png: bytes) -> None:
        file = self._scratch / f"{self._row}-{column}.png"
        file.write_bytes(png)
        self._sheet.set_row_pixels(self._row, _CELL[1])
        # Position 1 moves a picture with its row, and hides it with its row.
        place = {"x_scale": 0.5, "y_scale": 0.5, "x_offset": 5, "y_offset": 5, "object_position": 1}
        self._sheet.insert_image(
            self._row, column, file, place | {"description": _PICTURES[column]}
        )


def _inert(text: str) -> str:
    """XlsxWriter takes `<r>...</r>` for its own XML, and a file's name need not be Unicode."""
    text = text.encode(errors="backslashreplace").decode()
    return f"{text} " if text.startswith("<r>") else text
