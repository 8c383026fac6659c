"""A run's `study.json`: all that is needed to rebuild its model, short of the weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from molxlate.batch.outputs import whole_file
from molxlate.models import STUDY
from molxlate.stamped import stamped_json
from molxlate.studies.settings import Recipe

FORMAT, _FORMAT_KEY = 1, "molxlate study format"


def describe(run: Path, study: str, config: Recipe, **parts: Any) -> None:
    with whole_file(run / STUDY, inputs=()) as file:
        json.dump({_FORMAT_KEY: FORMAT, "study": study, "config": asdict(config), **parts}, file)


@contextmanager
def description(run: Path, study: str = "") -> Iterator[dict[str, Any]]:
    """What `describe` stored. Any part that is then found missing or wrong names the file."""
    path, command = run / STUDY, f"`molxlate {study or 'embed|match|ask'} train`"
    if not path.is_file():
        raise ValueError(f"{run} holds no {STUDY}: give a run of {command}")
    with stamped_json(path, _FORMAT_KEY, FORMAT) as stored:
        if study and stored["study"] != study:
            raise ValueError(f"it is of a run of {stored['study']}, not of {command}")
        yield stored


def study_of(run: Path) -> str:
    with description(run) as stored:
        return str(stored["study"])
