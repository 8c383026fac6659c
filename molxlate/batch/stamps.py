"""Numbers that stand for files' contents, so that a change is noticed and a move is not."""

import hashlib
import os
import stat

from molxlate.images.picture import StrPath

NO_STAMP = 0  # nothing to compare with: the file is missing, or its row is worth another try
UNCHECKED = 1  # the row is taken on trust
LARGEST_FILE = 256_000_000  # bytes that may be held in memory


def stamp_of(file: StrPath | bytes) -> int:
    """Of a path or of a file's bytes. A file too large to hold is known by its size and time."""
    if not isinstance(file, bytes):
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):  # a pipe can be read only once
                return NO_STAMP
            if status.st_size > LARGEST_FILE:
                return stamp_of(f"{status.st_size} {status.st_mtime_ns}".encode())
            with open(file, "rb", buffering=0) as opened:
                file = opened.readall()
        except (OSError, ValueError):  # the latter for a name that the system cannot spell
            return NO_STAMP
    return int.from_bytes(hashlib.sha256(file).digest()[:8])
