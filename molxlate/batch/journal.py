"""The rows of a long job, kept as they come so that a later call can go on.

A journal is JSON lines: a header that names the job, then `[position, row]` in any order. A row
of `null` marks an item that failed and is worth another try. Lines are only ever appended, so a
kill can spoil none but the last, and a spoilt line costs only its own item.
"""

import hashlib
import json
import logging
import os
from array import array
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from molxlate.batch.outputs import whole_file

FORMAT, FORMAT_KEY = 1, "molxlate journal format"
PATTERN = "*.journal"

_UNTRIED, _FAILED, _ANSWERED = range(3)  # a row replaces only one of a lower state


class Journal:
    """The rows so far for `output`, of which there will be `size`. It holds none in memory.

    `job` names all that the rows depend on. Each unfinished job has a file of its own, so
    starting another neither mixes with it nor destroys it.
    """

    def __init__(self, output: Path, job: Mapping[str, str], size: int) -> None:
        self._job = dict(job)
        self._states = bytearray(size)
        self._finished_path = output.with_name(f"{output.name}.journal")
        key = hashlib.sha256(json.dumps(self._job, sort_keys=True).encode()).hexdigest()[:8]
        self.path = output.with_name(f"{output.name}.{key}.journal")

    def __enter__(self) -> Self:
        if not self.path.exists():
            with whole_file(self.path, inputs=[]) as file:
                print(json.dumps({FORMAT_KEY: FORMAT, "job": self._job}), file=file)
        if _job_of(self.path) != self._job:
            raise ValueError(f"{self.path} belongs to another job: move it away")
        self._file = self.path.open("a+b")
        for _, position, row in self._entries(self._file):
            self._advance(position, row)
        self._file.write(b"\n")  # ends a line that a kill cut short
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if not self.tried:
            self.path.unlink(missing_ok=True)

    @property
    def tried(self) -> int:
        """How many items have a row, or have failed."""
        return len(self._states) - self._states.count(_UNTRIED)

    def wanted(self) -> "array[int]":
        """The positions that are untried or have failed, in order."""
        return array("q", (at for at, state in enumerate(self._states) if state != _ANSWERED))

    def add(self, position: int, row: Any) -> bool:
        """Keep a row, or `None` for a failure, and say whether it was news."""
        if not self._advance(position, row):
            return False
        self._file.write(json.dumps([position, row]).encode() + b"\n")
        self._file.flush()
        return True

    def take_from(self, folder: Path) -> None:
        """Copy this job's rows from the journals in a folder, which is only read."""
        paths = sorted(folder.glob(PATTERN))
        if not paths:
            raise ValueError(
                f"{folder} holds no journal to resume from: give the folder of an earlier output"
            )
        for path in paths:
            job = _job_of(path)
            if differing := [name for name, value in self._job.items() if job.get(name) != value]:
                logging.getLogger(__name__).warning(
                    "not resuming from %s: it is for another %s", path, " and ".join(differing)
                )
            elif not path.samefile(self.path):
                with path.open("rb") as file:
                    for _, position, row in self._entries(file):
                        self.add(position, row)

    def rows(self) -> Iterator[Any]:
        """A row for every position, in order: `None` where there is no answer."""
        offsets = array("q", [0]) * len(self._states)
        for offset, position, row in self._entries(self._file):
            if row is not None:
                offsets[position] = offset
        for offset in offsets:
            self._file.seek(offset)
            yield json.loads(self._file.readline())[1] if offset else None

    def retire(self) -> None:
        """Once closed, give the file the name of a finished job, which only `take_from` opens.

        The same call then starts afresh, as it must if its inputs have changed in place.
        """
        with suppress(FileNotFoundError):  # the same job, started twice, finished first
            os.replace(self.path, self._finished_path)

    def _advance(self, position: int, row: Any) -> bool:
        state = _FAILED if row is None else _ANSWERED
        if state <= self._states[position]:
            return False
        self._states[position] = state
        return True

    def _entries(self, file: BinaryIO) -> Iterator[tuple[int, int, Any]]:
        """The offset, position and row of each line that is whole."""
        offset = file.seek(0)
        for line in file:
            with suppress(ValueError):
                match json.loads(line):
                    case [int(position), row] if 0 <= position < len(self._states):
                        yield offset, position, row
            offset += len(line)


def _job_of(path: Path) -> dict[str, str]:
    with path.open("rb") as file, suppress(json.JSONDecodeError, UnicodeDecodeError):
        header = json.loads(file.readline())
        if isinstance(header, dict) and FORMAT_KEY in header:
            if header[FORMAT_KEY] != FORMAT:
                raise ValueError(f"{path} was written by a newer molxlate: upgrade to resume it")
            if isinstance(job := header.get("job"), dict):
                return job
    raise ValueError(f"{path} is not a journal, or its first line is damaged: move it away")
