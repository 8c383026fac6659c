"""A path, as callers may give it."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TypeAlias

StrPath: TypeAlias = str | PathLike[str]


def one_or_many(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths)


def paths_among(*arguments: object) -> list[Path]:
    """Of arguments that may each be a file, its contents or None, those that are files."""
    return [Path(argument) for argument in arguments if isinstance(argument, str | PathLike)]
