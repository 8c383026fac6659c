"""The rows of a long job, kept as they come so that a later call can go on.

A journal is JSON lines: a header that names the job, then `[key, stamp, row]` in any order. The
stamp stands for the file that the row was read from; 0 marks a row that is worth another try.
The last line of a key counts. Lines are only ever appended, so a kill can spoil none but the
last, and a spoilt line costs only its own item.

Format 1 had `[position, row]`, with a row of `null` for a failure, and a header with fewer names.
"""

import glob
import hashlib
import json
import logging
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

from molxlate.core.paths import StrPath
from molxlate.core.version import __version__
from molxlate.io.digests import NO_STAMP, UNCHECKED, stamp_of
from molxlate.io.outputs import naming_errors, whole_file
from molxlate.io.permissions import restrict_like
from molxlate.parallel.pool import ordered_map

FORMAT, FORMAT_KEY = 2, "molxlate journal format"
PATTERN = "*.journal"

_VERSION = "version of molxlate"
_UNTRIED = 0  # as an offset, since the header lies there
_log = logging.getLogger(__name__)


class Journal:
    """The rows so far for `output`, one for each of `keys`. It holds none in memory.

    `job` names all that the rows depend on, but for their files. Each unfinished job has a journal
    of its own, so starting another neither mixes with it nor destroys it.
    """

    def __init__(self, output: Path, job: Mapping[str, str], keys: range | Sequence[str]) -> None:
        self._output, self._job, self._keys = output, {**job, _VERSION: __version__}, keys
        self._offsets, self._stamps = (array("Q", [0]) * len(keys) for _ in range(2))
        self._superseded: list[Path] = []
        key = hashlib.sha256(json.dumps(self._job, sort_keys=True).encode()).hexdigest()[:8]
        self.path = output.with_name(f"{output.name}.{key}.journal")
        self._finished = output.with_name(f"{output.name}.journal")

    def __enter__(self) -> Self:
        self._is_new = not self.path.exists()
        if self._is_new:
            with whole_file(self.path, like=self._output) as file:
                file.write(json.dumps({FORMAT_KEY: FORMAT, "job": self._job}))
        for path in (self.path, self._finished, *self._others()):  # they hold the output's rows
            restrict_like(self._output, path)
        if _header_of(self.path) != (FORMAT, self._job):
            raise ValueError(f"{self.path} belongs to another job: move it away")
        with self.path.open("rb") as lines:
            for offset, position, stamp, _ in self._entries(lines):
                self._offsets[position], self._stamps[position] = offset, stamp
        self._file = self.path.open("ab", buffering=0)
        self._end = self._file.tell()
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        if self._is_new and not self.tried:
            self.path.unlink(missing_ok=True)

    @property
    def tried(self) -> int:
        """How many items have a row, or have failed."""
        return len(self._offsets) - self._offsets.count(_UNTRIED)

    def wanted(self) -> "array[int]":
        """The positions that are untried, have failed or have changed, in order."""
        return array("q", (at for at, stamp in enumerate(self._stamps) if stamp == NO_STAMP))

    def add(self, position: int, stamp: int, row: Any) -> bool:
        """Keep a row, and say whether it was news: a first try, or a success."""
        is_news = stamp != NO_STAMP or self._offsets[position] == _UNTRIED
        # The break comes first, to end any line that was cut short.
        line = f"\n{json.dumps([self._keys[position], stamp, row])}".encode()
        offset, self._end = self._end + 1, self._end + len(line)
        with naming_errors(self.path):
            while line:
                line = line[self._file.write(line) :]
        self._offsets[position], self._stamps[position] = offset, stamp
        return is_news

    def take_from(self, folder: Path) -> None:
        """Copy this job's rows from the journals in a folder, which is only read."""
        paths = sorted(folder.glob(PATTERN))
        if not paths:
            raise ValueError(
                f"{folder} holds no journal to resume from: give the folder of an earlier output"
            )
        for path in paths:
            if not path.samefile(self.path):
                self._take(path)

    def take_from_beside(self) -> None:
        """Go on from the output's journal of format 1, and say why any other is passed over."""
        for path in self._others():
            with suppress(ValueError):  # a file that nobody asked for is no reason to stop
                if self._take(path):
                    self._superseded.append(path)

    def doubt_changed(
        self, file_at: Callable[[int], StrPath], workers: int | None, *, keep_missing: bool = False
    ) -> None:
        """Want again each row whose file no longer holds what was read."""
        answered = array("q", (at for at, stamp in enumerate(self._stamps) if stamp > UNCHECKED))
        files = (str(file_at(position)) for position in answered)
        stamps = ordered_map(stamp_of, files, chunk_size=1024, workers=workers)
        for position, stamp in zip(answered, stamps, strict=True):
            if stamp != self._stamps[position] and not (keep_missing and stamp == NO_STAMP):
                self._stamps[position] = NO_STAMP

    def rows(self) -> Iterator[Any]:
        """A row for every position, in order: `None` where there is none."""
        with self.path.open("rb") as file:
            for offset in self._offsets:
                file.seek(offset)
                yield json.loads(file.readline().decode())[2] if offset else None

    def retire(self) -> None:
        """Once closed, give the file the name of a finished job, which only `take_from` opens."""
        restrict_like(self._finished, self.path)
        self.path.replace(self._finished)
        for path in self._superseded:
            path.unlink()

    def remove(self) -> None:
        """Once closed, delete the file, and those of the same command's other tries at `output`."""
        self.path.unlink()
        for path in self._others():
            with suppress(ValueError):
                if _header_of(path)[1].keys() == self._job.keys():
                    path.unlink()

    def _others(self) -> list[Path]:
        pattern = f"{glob.escape(self._output.name)}.{'[0-9a-f]' * 8}.journal"
        return [path for path in sorted(self.path.parent.glob(pattern)) if path != self.path]

    def _take(self, path: Path) -> bool:
        version, job = _header_of(path)
        if differing := [name for name, value in job.items() if self._job.get(name) != value]:
            _log.warning(
                "not resuming from %s: it is for another %s", path, " and ".join(differing)
            )
            return False
        if version < FORMAT:
            _log.warning("%s is of an older format, which cannot tell if an image changed", path)
        had_offsets, had_stamps = self._offsets[:], self._stamps[:]
        with path.open("rb") as file:
            for _, position, stamp, row in self._entries(file):
                if not had_stamps[position] and (stamp or not had_offsets[position]):
                    self.add(position, stamp, row)
        return True

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {key: position for position, key in enumerate(self._keys)}

    def _position_of(self, key: int | str) -> int | None:
        if isinstance(self._keys, range):
            return key if isinstance(key, int) and key in self._keys else None
        return self._positions.get(key)

    def _entries(self, file: BinaryIO) -> Iterator[tuple[int, int, int, Any]]:
        """The offset, position, stamp and row of each line that is whole, and of one of `keys`."""
        end = 0
        for line in file:
            offset, end = end, end + len(line)
            try:
                entry = json.loads(line.decode())
            except ValueError:
                continue
            match entry:
                case [int() | str() as key, int(stamp), row] if 0 <= stamp < 2**64:
                    pass
                case [int(key), row]:
                    stamp = NO_STAMP if row is None else UNCHECKED
                case _:
                    continue
            if (position := self._position_of(key)) is not None:
                yield offset, position, stamp, row


def _header_of(path: Path) -> tuple[int, dict[str, str]]:
    with path.open("rb") as file, suppress(json.JSONDecodeError, UnicodeDecodeError):
        header = json.loads(file.readline())
        if isinstance(header, dict) and FORMAT_KEY in header:
            if header[FORMAT_KEY] not in (1, FORMAT):
                raise ValueError(f"{path} was written by a newer molxlate: upgrade to resume it")
            if isinstance(job := header.get("job"), dict) and "model" in job:
                return header[FORMAT_KEY], job
    raise ValueError(f"{path} is not a journal, or its first line is damaged: move it away")
