"""The version that every stored format carries, and the settings that a folder was begun with."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from molxlate.io.outputs import whole_file


class NewerFormatError(ValueError):
    """A file was written by a later release."""


@dataclass(frozen=True)
class StoredFormat:
    """A header or a JSON file holds its format's `version` under `key`."""

    key: str
    version: int

    def stamp(self, contents: Mapping[str, Any]) -> dict[str, Any]:
        return {self.key: self.version, **contents}

    def version_in(self, stored: Mapping[str, Any], path: Path) -> int:
        """Raises `NewerFormatError`, or what a lookup would if `stored` is not of this format."""
        if (version := int(stored[self.key])) > self.version:
            raise NewerFormatError(f"{path} was written by a newer molxlate: upgrade to use it")
        return version

    def write(self, path: Path, contents: Mapping[str, Any]) -> None:
        with whole_file(path) as file:
            json.dump(self.stamp(contents), file, indent=1)

    @contextmanager
    def read(self, path: Path) -> Iterator[dict[str, Any]]:
        """A JSON file's contents. Any part that is then found missing or wrong names the file."""
        try:
            stored = json.loads(path.read_bytes())
            self.version_in(stored, path)
            yield stored
        except NewerFormatError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} cannot be opened: {error}") from error


def require_same_settings(
    folder: Path,
    wanted: Mapping[str, Any],
    found: Mapping[str, Any],
    advice: str = "give the same ones, or a new folder",
) -> None:
    """Refuse to go on in a folder under other settings than the stored ones."""
    wanted = json.loads(json.dumps(wanted))  # as they would be stored: a tuple becomes a list
    if changed := [name for name in wanted if wanted[name] != found.get(name)]:
        raise ValueError(f"{folder} was begun with other settings ({', '.join(changed)}): {advice}")
