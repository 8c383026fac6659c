"""A translator's run. Importing this loads no network."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from molxlate.io.digests import last_written

if TYPE_CHECKING:
    from molxlate.translator.translator import Translator

SPEC_FILE = "translator.json"  # it marks a translator's run


def is_translator(run: Path) -> bool:
    return (run / SPEC_FILE).is_file()


def open_translator(run: Path) -> "Translator":
    """A process loads it only once."""
    return _open(run, last_written(run, "*.npz"))


@lru_cache(maxsize=1)
def _open(run: Path, _written: int) -> "Translator":
    from molxlate.translator.translator import Translator

    return Translator(run)
