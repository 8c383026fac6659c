"""A run's `study.json`: all that is needed to rebuild its model, short of the weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from molxlate.io.versions import StoredFormat

if TYPE_CHECKING:  # it needs an extra, and `predict` asks this module what a run is
    from molxlate.studies.settings import StudyConfig

STUDY = "study.json"
FORMAT = StoredFormat("molxlate study format", 1)
_DEFAULTS = 2  # the edition of the defaults that a run began with; 0.1.0 stored none

Config = TypeVar("Config", bound="StudyConfig")


def describe(run: Path, study: str, config: "StudyConfig", **parts: Any) -> None:
    mark = {} if _has_former_defaults(run) else {"defaults": _DEFAULTS}
    FORMAT.write(run / STUDY, {"study": study, "config": asdict(config), **mark, **parts})


def as_begun(run: Path, config: Config, report: Callable[[str], None] | None) -> Config:
    """A run of 0.1.0 goes on under the command that began it, though defaults have changed."""
    if not _has_former_defaults(run):
        return config
    former, default = config.former_defaults(), type(config)()
    with description(run) as stored:
        begun = former | stored["config"]
    unset = [name for name in former if getattr(config, name) == getattr(default, name)]
    kept = {name: begun[name] for name in unset if begun[name] != getattr(config, name)}
    if kept and report:
        report(f"{run} goes on as it began: {', '.join(f'{n}={v}' for n, v in kept.items())}")
    return config.but(**kept)


def _has_former_defaults(run: Path) -> bool:
    if not (run / STUDY).exists():
        return False
    with description(run) as stored:
        return "defaults" not in stored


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
