"""Finding files of one kind under files and folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from molxlate.core.paths import StrPath


class Wanted(NamedTuple):
    """How to know a file: by its name, or else by its first `head_size` bytes."""

    by_name: Callable[[str], object]
    by_head: Callable[[bytes], object]
    head_size: int


class Found(NamedTuple):
    files: list[str]
    passed_over: list[str]  # other files, pipes, wanted files that are hidden, and hidden folders


def find_files(paths: Iterable[StrPath], wanted: Wanted) -> Found:
    """The files that are named, and the wanted ones under the folders, sorted by name.

    A path that is missing or cannot be listed is kept, so that opening it reports the cause.
    """
    names = [os.fspath(path) for path in paths]
    visited: set[str] = set()
    found = Found([], [])
    for name in names:
        for path, is_wanted in (
            _walk(name, wanted, visited) if os.path.isdir(name) else [(name, True)]
        ):
            (found.files if is_wanted else found.passed_over).append(path)
    if len(names) == 1:
        return found
    files = _once_each(found.files)
    # A file that was passed over in its folder may also have been named.
    return Found(files, _once_each(files + found.passed_over)[len(files) :])


def _once_each(files: list[str]) -> list[str]:
    """x.png and ./x.png are one file. A link to it has an id of its own, and so stays."""
    real = cache(os.path.realpath)
    firsts: dict[tuple[str, str], str] = {}
    for file in files:
        folder, name = os.path.split(file)
        firsts.setdefault((real(folder), name), file)
    return list(firsts.values())


def _walk(folder: str, wanted: Wanted, visited: set[str]) -> Iterator[tuple[str, bool]]:
    """Each path, and whether it is wanted."""
    real = os.path.realpath(folder)
    if real in visited:  # named twice, or reached again through a link
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder, True
        return
    for entry in entries:
        if entry.name.startswith("."):
            # The likes of .DS_Store and ._drawing.png are not worth a mention.
            if os.path.isdir(entry.path) or _has_wanted_head(entry.path, wanted):
                yield entry.path, False
            continue
        try:
            is_folder = entry.is_dir()
        except OSError:  # a link to itself, or into a folder that is closed to this user
            yield entry.path, True
            continue
        if is_folder:
            yield from _walk(entry.path, wanted, visited)
        elif wanted.by_name(entry.name):  # a broken link is kept too
            yield entry.path, entry.is_file() or not os.path.exists(entry.path)
        else:
            yield entry.path, _has_wanted_head(entry.path, wanted)


def _has_wanted_head(path: str, wanted: Wanted) -> bool:
    if not os.path.isfile(path):  # opening a pipe would wait for a writer
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            return bool(wanted.by_head(file.read(wanted.head_size)))
    except OSError:
        return False
