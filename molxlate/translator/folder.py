"""A translator's run. Importing this loads no network."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from molxlate.core.paths import StrPath
from molxlate.io.digests import last_written
from molxlate.io.versions import StoredFormat

if TYPE_CHECKING:
    from molxlate.translator.translator import Translator

SPEC_FILE = "translator.json"  # it marks a translator's run
FORMAT = StoredFormat("molxlate translator format", 2)  # 2 has more settings, with defaults
BUILTIN = "builtin:translator"
SHIPPED = Path(__file__).parent / "weights/translator"


def run_folder(run: StrPath) -> Path:
    """The folder that a run's name stands for."""
    name = str(run)
    if name.startswith("builtin:") and name != BUILTIN:
        raise ValueError(f"there is no {name}: give {BUILTIN}, or no model for the shipped reader")
    return SHIPPED if name == BUILTIN else Path(run)


def is_translator(run: StrPath) -> bool:
    return (run_folder(run) / SPEC_FILE).is_file()


def spec_file(run: Path) -> Path:
    if not is_translator(run):
        raise ValueError(f"{run} holds no {SPEC_FILE}: give a run of `molxlate train`")
    return run / SPEC_FILE


def stored_settings(run: Path) -> dict[str, Any]:
    with FORMAT.read(spec_file(run)) as stored:
        return dict(stored["config"])


def open_translator(run: Path) -> "Translator":
    """A process loads it only once."""
    return _open(run, last_written(run, "*.npz"))


@lru_cache(maxsize=1)
def _open(run: Path, _written: int) -> "Translator":
    from molxlate.translator.translator import Translator

    return Translator(run)
