"""A run's `study.json`: all that is needed to rebuild its model, short of the weights."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from molxlate.io.versions import StoredFormat

if TYPE_CHECKING:  # it needs an extra, and `predict` asks this module what a run is
    from molxlate.studies.settings import StudyConfig

STUDY = "study.json"
FORMAT = StoredFormat("molxlate study format", 1)


def describe(run: Path, study: str, config: "StudyConfig", **parts: Any) -> None:
    FORMAT.write(run / STUDY, {"study": study, "config": asdict(config), **parts})


@contextmanager
def description(run: Path, study: str = "") -> Iterator[dict[str, Any]]:
    """What `describe` stored. Any part that is then found missing or wrong names the file."""
    path, command = run / STUDY, f"`molxlate {study or 'embed|match|ask'} train`"
    if not path.is_file():
        raise ValueError(f"{run} holds no {STUDY}: give a run of {command}")
    with FORMAT.read(path) as stored:
        if study and stored["study"] != study:
            raise ValueError(f"it is of a run of {stored['study']}, not of {command}")
        yield stored


def study_of(run: Path) -> str:
    with description(run) as stored:
        return str(stored["study"])
