"""Numbers that stand for files' contents, so that a change is noticed and a move is not."""

import hashlib
import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from molxlate.core.paths import StrPath

NO_CHECKSUM = 0  # nothing to compare with: the file is missing, or its row is worth another try
UNCHECKED = 1  # the row is taken on trust
LARGEST_FILE = 256_000_000  # bytes that may be held in memory
_READ_AT_ONCE = 2**20  # bytes: for a small picture, it is quicker than filling a buffer


def checksum_of(file: StrPath | bytes) -> int:
    """Of a path or of a file's bytes. A file too large to hold is known by its size and time."""
    if not isinstance(file, bytes):
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):  # a pipe can be read only once
                return NO_CHECKSUM
            if status.st_size > LARGEST_FILE:
                return checksum_of(f"{status.st_size} {status.st_mtime_ns}".encode())
            with open(file, "rb", buffering=0) as opened:
                if status.st_size > _READ_AT_ONCE:
                    return int.from_bytes(hashlib.file_digest(opened, "sha256").digest()[:8])
                file = opened.readall()
        except (OSError, ValueError):  # the latter for a name that the system cannot spell
            return NO_CHECKSUM
    return int.from_bytes(hashlib.sha256(file).digest()[:8])


def digest(parts: Iterable[bytes]) -> str:
    """Sixteen hex digits that stand for these bytes. They are stored, so they never change."""
    running = hashlib.sha256()
    for part in parts:
        running.update(part)
    return running.hexdigest()[:16]


def digest_json(value: object) -> str:
    return digest([json.dumps(value).encode()])


def digest_files(paths: Iterable[Path]) -> str:
    return digest(hashlib.sha256(path.read_bytes()).digest() for path in paths)


def last_written(folder: Path, pattern: str) -> int:
    """A key for caches of what is in a folder: a notebook may train again between two reads."""
    return max((file.stat().st_mtime_ns for file in folder.glob(pattern)), default=0)
