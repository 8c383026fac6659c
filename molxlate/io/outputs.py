"""Output files that appear whole or not at all, and copies of earlier outputs."""

import errno
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from molxlate.core.paths import StrPath
from molxlate.io.permissions import OWNER_ONLY, copy_permissions

FOLDER_LOCK = ".lock"
DRAFT = re.compile(r"\.(?P<name>.+)\.(?P<pid>\d{1,9})\.part")


@contextmanager
def whole_binary_file(
    path: Path, *, inputs: Iterable[StrPath] = (), like: Path | None = None, sync: bool = True
) -> Iterator[BinaryIO]:
    """Write a file that takes its name only once it is complete, and is none of `inputs`.

    It has the permissions of the file that it replaces, or else of `like`. A symbolic link is
    written through. Without `sync` it is quicker, and safe from a kill but not from a power cut.
    """
    target = prepare_output(path, inputs)
    model = next((file for file in (target, like) if file and file.exists()), None)
    # Beside the target, because a rename is atomic only within one file system.
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    opener = partial(os.open, mode=OWNER_ONLY if model else 0o666)
    try:
        with naming_errors(path, hidden=draft):
            draft.unlink(missing_ok=True)  # of a killed process that had the same id
            with open(draft, "xb", opener=opener) as file:
                if model:
                    copy_permissions(model, draft)
                yield file
                file.flush()
                if sync:
                    os.fsync(file.fileno())
            _replace(draft, target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


@contextmanager
def whole_file(
    path: Path, *, inputs: Iterable[StrPath] = (), like: Path | None = None
) -> Iterator[TextIO]:
    """`whole_binary_file` for text."""
    with whole_binary_file(path, inputs=inputs, like=like) as file:
        # A file's name need not be valid Unicode.
        text = io.TextIOWrapper(file, encoding="utf-8", errors="backslashreplace", newline="")
        yield text
        text.detach()


def prepare_output(path: Path, inputs: Iterable[StrPath]) -> Path:
    """Give the file that `path` leads to, and make its folder. It must be none of `inputs`."""
    if path.is_dir():
        raise ValueError(f"{path} is a folder: give the name of a file to write")
    if path.exists():
        if not path.is_file():
            raise ValueError(f"{path} is a device or a pipe: give the name of a file to write")
        status = path.stat()
        if any(
            os.path.samestat(status, os.stat(other)) for other in inputs if os.path.exists(other)
        ):
            raise ValueError(f"{path} is an input: choose another name for the output")
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    if target.is_symlink():
        raise ValueError(f"{path} is a link that leads in a circle: choose another name")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


@contextmanager
def naming_errors(path: Path, hidden: Path | None = None) -> Iterator[None]:
    """Name `path` in the errors of a `hidden` file that serves it, and of a full disk."""
    try:
        yield
    except OSError as error:
        is_hidden = hidden is not None and str(error.filename) == str(hidden)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not is_hidden and (error.filename or not is_full):
            raise
        advice = ". Make room, and run the same command again" * is_full
        raise OSError(error.errno, f"{error.strerror}{advice}", os.fspath(path)) from error


def remove_drafts(folder: Path) -> None:
    """Delete the drafts that killed processes left in a folder."""
    for path in folder.glob(".*.part"):
        import psutil  # seldom needed, and slow to import

        # A live one may be of a command that writes a single file into this folder.
        if (draft := DRAFT.fullmatch(path.name)) and not psutil.pid_exists(int(draft["pid"])):
            with suppress(OSError):
                path.unlink()


def copy_file(source: Path, destination: Path) -> None:
    """A whole copy, without the permissions of the source, which may be read-only."""
    with source.open("rb") as original, whole_binary_file(destination) as copy:
        # Not by shutil, which every worker would then import, with its compression libraries.
        copy.writelines(iter(partial(original.read, 2**20), b""))


def copy_files(source: Path, destination: Path) -> None:
    """Like `shutil.copytree` by `copy_file`, without locks and drafts."""
    for file in filter(Path.is_file, source.rglob("*")):
        if file.name != FOLDER_LOCK and not DRAFT.fullmatch(file.name):
            copy_file(file, destination / file.relative_to(source))


def _replace(draft: Path, target: Path) -> None:
    try:
        draft.replace(target)
    except OSError as error:
        # Windows denies access to a file that is open, and a drive that it shares calls it busy.
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY, errno.ETXTBSY):
            raise
        cause = (
            f"{error.strerror}. If it is open in another program, such as Excel, "
            "close it there and run the same command again"
        )
        raise OSError(error.errno, cause, os.fspath(draft)) from error
