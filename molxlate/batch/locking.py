"""One process at a time for each output."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from molxlate.batch.outputs import prepare_output
from molxlate.images.picture import StrPath

# Not by filelock, which takes as long to import as five images take to read, and leaves its file.
if sys.platform == "win32":
    import msvcrt

    def _lock(file: BinaryIO) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: BinaryIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def claimed(output: Path, *, inputs: Iterable[StrPath]) -> Iterator[None]:
    """Keep others from `output` while this process lives, and clear the drafts of killed ones."""
    prepare_output(output, inputs)
    path = output.with_name(f".{output.name}.lock")
    file = _locked(path, output)
    try:
        draft = re.compile(rf"\.{re.escape(output.name)}(\.\w{{8}}\.journal)?\.\d+\.part")
        for name in filter(draft.fullmatch, os.listdir(output.parent)):
            output.with_name(name).unlink()
        yield
    finally:
        with file:
            if sys.platform == "win32":
                file.close()  # it deletes no file that is open, here or in the next process
            with suppress(OSError):
                path.unlink()


def _locked(path: Path, output: Path) -> BinaryIO:
    while True:
        file = path.open("ab")
        try:
            _lock(file)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):  # else this drive has no locks
                file.close()
                raise ValueError(
                    f"another process is writing {output}: wait for it, or choose another name"
                ) from None
        with suppress(FileNotFoundError):  # its last holder deleted it just after it was opened
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()
