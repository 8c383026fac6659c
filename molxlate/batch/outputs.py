"""Output files that appear whole or not at all, and copies of earlier outputs."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from molxlate.images.picture import StrPath


@contextmanager
def whole_file(path: Path, *, inputs: Iterable[StrPath]) -> Iterator[TextIO]:
    """Write a text file that takes its name only once it is complete, and is none of `inputs`."""
    prepare_output(path, inputs)
    # Beside the output, because a rename is atomic only within one file system.
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        # A file's name need not be valid Unicode.
        with (
            naming_errors(path),
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def prepare_output(path: Path, inputs: Iterable[StrPath]) -> None:
    """Make the folder for a file, unless the file is a folder or one of `inputs`."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder: give the name of a file to write")
    if path.exists():
        status = path.stat()
        if any(
            os.path.samestat(status, os.stat(other)) for other in inputs if os.path.exists(other)
        ):
            raise ValueError(f"{path} is an input: choose another name for the output")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def naming_errors(path: Path) -> Iterator[None]:
    """Say which file there was no room for, as the error of a write does not."""
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = f"{error.strerror}. Make room, and run the same command again"
        raise OSError(error.errno, cause, os.fspath(path)) from error


def copy_files(source: Path, destination: Path) -> None:
    """Like `shutil.copytree`, but the copies of a read-only folder's files can be written to."""
    for file in filter(Path.is_file, source.rglob("*")):
        copy = destination / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
