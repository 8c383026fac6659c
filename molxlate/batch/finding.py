"""Find the images under files and folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from molxlate.images.formats import HEAD, READ, format_by_content, format_by_name
from molxlate.images.picture import StrPath


class Found(NamedTuple):
    images: list[str]  # in any format: one that is not read gets a row that says so
    passed_over: list[str]  # other files, pipes, hidden pictures and hidden folders


def find_images(paths: Iterable[StrPath]) -> list[str]:
    """The files that are named, and the images anywhere under the folders, sorted by name.

    An image is known by its extension, or else by its first bytes. A path that is missing or
    cannot be listed is kept, so that reading it reports the cause.
    """
    return search(paths).images


def search(paths: Iterable[StrPath]) -> Found:
    """What `find_images` gives, and what it leaves out."""
    names = [os.fspath(path) for path in paths]
    visited: set[str] = set()
    found = Found([], [])
    for name in names:
        for path, is_image in _walk(name, visited) if os.path.isdir(name) else [(name, True)]:
            (found.images if is_image else found.passed_over).append(path)
    if len(names) == 1:
        return found
    images = _once_each(found.images)
    # A file that was passed over in its folder may also have been named.
    return Found(images, _once_each(images + found.passed_over)[len(images) :])


def most_readable(namesakes: Sequence[str]) -> list[str]:
    """Of files that share an id, those likeliest to be read: x.png, before x, before x.eps."""
    ranks = [2 * (known in READ) if known else 1 for known in map(format_by_name, namesakes)]
    best = max(ranks, default=0)
    return [file for file, rank in zip(namesakes, ranks, strict=True) if rank == best]


def _once_each(files: list[str]) -> list[str]:
    """x.png and ./x.png are one file. A link to it has an id of its own, and so stays."""
    real = cache(os.path.realpath)
    firsts: dict[tuple[str, str], str] = {}
    for file in files:
        folder, name = os.path.split(file)
        firsts.setdefault((real(folder), name), file)
    return list(firsts.values())


def _walk(folder: str, visited: set[str]) -> Iterator[tuple[str, bool]]:
    """Each path, and whether it gets a row."""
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
            if os.path.isdir(entry.path) or _holds_picture(entry.path):
                yield entry.path, False
            continue
        try:
            is_folder = entry.is_dir()
        except OSError:  # a link to itself, or into a folder that is closed to this user
            yield entry.path, True
            continue
        if is_folder:
            yield from _walk(entry.path, visited)
        elif format_by_name(entry.name):  # a broken link gets a row too
            yield entry.path, entry.is_file() or not os.path.exists(entry.path)
        else:
            yield entry.path, _holds_picture(entry.path)


def _holds_picture(path: str) -> bool:
    if not os.path.isfile(path):  # opening a pipe would wait for a writer
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            return format_by_content(file.read(HEAD)) is not None
    except OSError:
        return False
