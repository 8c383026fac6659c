"""Find the images under files and folders."""

import os
from collections.abc import Iterable, Iterator

from molxlate.images.picture import FORMATS, StrPath

# A PDF or a phone's photo is not read, but may well hold a drawing: it gets a row that says so.
_SUFFIXES = (".pdf", ".svg", ".heic", ".avif", *(s for known in FORMATS.values() for s in known))


def find_images(paths: Iterable[StrPath]) -> list[str]:
    """The files that are named, and the images anywhere under the folders, sorted by name.

    A path that is missing or cannot be listed is kept, so that reading it reports the cause.
    """
    visited: set[str] = set()
    found: list[str] = []
    for path in paths:
        name = os.fspath(path)
        found += _walk(name, visited) if os.path.isdir(name) else [name]
    return list(dict.fromkeys(found))


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in visited:  # named twice, or reached again through a link
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):  # .DS_Store, ._drawing.png, .ipynb_checkpoints
            continue
        if entry.is_dir():
            yield from _walk(entry.path, visited)
        elif entry.name.lower().endswith(_SUFFIXES):
            yield entry.path
