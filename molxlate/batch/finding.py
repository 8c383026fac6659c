"""Find the images under files and folders."""

import os
from collections.abc import Iterable, Iterator
from functools import cache

from molxlate.images.picture import FORMATS, StrPath

# A PDF or a phone's photo is not read, but may well hold a drawing: it gets a row that says so.
_SUFFIXES = (".pdf", ".svg", ".heic", ".avif", *(s for known in FORMATS.values() for s in known))


def find_images(paths: Iterable[StrPath]) -> list[str]:
    """The files that are named, and the images anywhere under the folders, sorted by name.

    A path that is missing or cannot be listed is kept, so that reading it reports the cause.
    """
    names = [os.fspath(path) for path in paths]
    visited: set[str] = set()
    found: list[str] = []
    for name in names:
        found += _walk(name, visited) if os.path.isdir(name) else [name]
    return found if len(names) == 1 else _once_each(found)


def _once_each(files: list[str]) -> list[str]:
    """x.png and ./x.png are one file. A link to it has an id of its own, and so stays."""
    real = cache(os.path.realpath)
    firsts: dict[tuple[str, str], str] = {}
    for file in files:
        folder, name = os.path.split(file)
        firsts.setdefault((real(folder), name), file)
    return list(firsts.values())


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
        try:
            is_folder = entry.is_dir()
        except OSError:  # a link to itself, or into a folder that is closed to this user
            yield entry.path
            continue
        if is_folder:
            yield from _walk(entry.path, visited)
        # A broken link gets a row. A pipe is passed over: opening it would wait for a writer.
        elif entry.name.lower().endswith(_SUFFIXES) and (
            entry.is_file() or not os.path.exists(entry.path)
        ):
            yield entry.path
