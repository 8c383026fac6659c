"""One process at a time for each output, be it a file or a folder. A lock ends with its process."""

import errno
import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from molxlate.core.paths import StrPath
from molxlate.io.outputs import DRAFT, FOLDER_LOCK, naming_errors, prepare_output

# Not by filelock, which takes as long to import as five images take to read, and leaves its file.
if sys.platform == "win32":
    import msvcrt

    def _lock(file: BinaryIO) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


_POLL_SECONDS = 0.1
_held_folders: set[tuple[int, int, str]] = set()  # by process, thread and real path


@contextmanager
def claimed(output: Path, *, inputs: Iterable[StrPath] = (), wait: bool = False) -> Iterator[None]:
    """Keep others from the file that `output` leads to, and clear the drafts of killed ones.

    If another process has it, this raises `ValueError`, or with `wait` takes its turn.
    """
    target = prepare_output(output, inputs)
    refusal = f"another process is writing {output}: wait for it, or choose another name"
    with _locked(target.with_name(f".{target.name}.lock"), output, None if wait else refusal):
        for path in {output, target}:
            own = re.compile(rf"{re.escape(path.name)}(\.\w{{8}}\.journal)?")
            for name in os.listdir(path.parent):
                if (draft := DRAFT.fullmatch(name)) and own.fullmatch(draft["name"]):
                    with suppress(OSError):
                        path.with_name(name).unlink()
        yield


@contextmanager
def claimed_folder(folder: Path, doing: str = "writing") -> Iterator[None]:
    """Keep others from a folder. One that had to be made is removed again if it stays empty.

    The thread that has it may claim it again, so a command can hold it around steps that do.
    """
    key = os.getpid(), threading.get_ident(), os.path.realpath(folder)
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), os.fspath(folder))
    is_read_only = folder.exists() and not os.access(folder, os.W_OK)  # its work may be finished
    if key in _held_folders or is_read_only:
        yield
        return
    real = Path(key[-1])
    made = [path for path in (real, *real.parents) if not path.exists()]
    refusal = f"another process is {doing} in {folder}: wait for it, or give another folder"
    try:
        with _locked(real / FOLDER_LOCK, folder, refusal):
            _held_folders.add(key)
            yield
    finally:
        _held_folders.discard(key)
        with suppress(OSError):  # it is not empty
            for path in made:
                path.rmdir()


@contextmanager
def _locked(path: Path, output: Path, refusal: str | None) -> Iterator[None]:
    with naming_errors(output, hidden=path):
        while not (file := _try_lock(path)):
            if refusal:
                raise ValueError(refusal)
            time.sleep(_POLL_SECONDS)
    with file:
        try:
            yield
        finally:
            if sys.platform == "win32":
                file.close()  # it deletes no file that is open, here or in the next process
            with suppress(OSError):
                path.unlink()


def _try_lock(path: Path) -> BinaryIO | None:
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another user's lock file may be closed to writing, which only network drives ask for.
        is_foreign = path.exists() and not os.access(path, os.W_OK)
        file: BinaryIO = path.open("rb") if is_foreign else path.open("ab")
        try:
            _lock(file)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):  # else this drive has no locks
                file.close()
                return None
        with suppress(FileNotFoundError):  # its last holder deleted it just after it was opened
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()
