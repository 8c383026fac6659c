"""A path, as callers may give it."""

from os import PathLike
from typing import TypeAlias

StrPath: TypeAlias = str | PathLike[str]
