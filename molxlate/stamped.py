"""JSON files that carry the version of their format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def stamped_json(path: Path, key: str, newest: int) -> Iterator[dict[str, Any]]:
    """Its contents. Any part that is then found missing or wrong names the file."""
    try:
        stored = json.loads(path.read_bytes())
        if stored[key] > newest:
            raise ValueError("it was written by a newer molxlate")
        yield stored
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be opened: {error}") from error
