"""The rows of a long job, kept as they come so that a later call can go on.

A journal is JSON lines: a header that names the job, then `[key, checksum, row]` in any order. The
checksum stands for the file that the row was read from; 0 marks a row that is worth another try.
The last line of a key counts. Lines are only ever appended, so a kill can spoil none but the
last, and a spoilt line costs only its own item.
"""

import glob
import json
import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Self

from molxlate.core.paths import StrPath
from molxlate.core.version import __version__
from molxlate.io.digests import NO_CHECKSUM, UNCHECKED, checksum_of, digest_json
from molxlate.io.outputs import naming_errors, whole_file
from molxlate.io.permissions import restrict_like
from molxlate.io.versions import StoredFormat
from molxlate.parallel.pool import ordered_map

FORMAT = StoredFormat("molxlate journal format", 2)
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
        self._offsets, self._checksums = (array("Q", [0]) * len(keys) for _ in range(2))
        key = digest_json(dict(sorted(self._job.items())))[:8]
        self.path = output.with_name(f"{output.name}.{key}.journal")
        self._finished = output.with_name(f"{output.name}.journal")

    def __enter__(self) -> Self:
        self._is_new = not self.path.exists()
        if self._is_new:
            with whole_file(self.path, like=self._output) as file:
                file.write(json.dumps(FORMAT.stamp({"job": self._job})))
        for path in (self.path, self._finished, *self._others()):  # they hold the output's rows
            restrict_like(self._output, path)
        if _job_of(self.path) != self._job:
            raise ValueError(f"{self.path} belongs to another job: move it away")
        with self.path.open("rb") as lines:
            for offset, position, checksum, _ in self._entries(lines):
                self._offsets[position], self._checksums[position] = offset, checksum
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

    def pending(self) -> "array[int]":
        """The positions that are untried, have failed or have changed, in order."""
        return array(
            "q", (at for at, checksum in enumerate(self._checksums) if checksum == NO_CHECKSUM)
        )

    def add(self, position: int, checksum: int, row: Any) -> bool:
        """Append a row, and say whether that is progress: a first try, or a success."""
        is_progress = checksum != NO_CHECKSUM or self._offsets[position] == _UNTRIED
        # The break comes first, to end any line that was cut short.
        line = f"\n{json.dumps([self._keys[position], checksum, row])}".encode()
        offset, self._end = self._end + 1, self._end + len(line)
        with naming_errors(self.path):
            while line:
                line = line[self._file.write(line) :]
        self._offsets[position], self._checksums[position] = offset, checksum
        return is_progress

    def resume_from(self, folder: Path) -> None:
        """Copy this job's rows from the journals in a folder, which is only read."""
        paths = sorted(folder.glob(PATTERN))
        if not paths:
            raise ValueError(
                f"{folder} holds no journal to resume from: give the folder of an earlier output"
            )
        for path in paths:
            if not path.samefile(self.path) and self._check_job(path):
                self._copy_rows(path)

    def warn_of_other_jobs(self) -> None:
        """Say why the output's other unfinished journals are not resumed."""
        for path in self._others():
            with suppress(ValueError):  # a file that nobody asked for is no reason to stop
                self._check_job(path)

    def invalidate_changed(
        self, file_at: Callable[[int], StrPath], workers: int | None, *, keep_missing: bool = False
    ) -> None:
        """Make pending each row whose file no longer holds what was read."""
        answered = array(
            "q", (at for at, checksum in enumerate(self._checksums) if checksum > UNCHECKED)
        )
        files = (str(file_at(position)) for position in answered)
        checksums = ordered_map(checksum_of, files, chunk_size=1024, workers=workers)
        for position, checksum in zip(answered, checksums, strict=True):
            if checksum != self._checksums[position] and not (
                keep_missing and checksum == NO_CHECKSUM
            ):
                self._checksums[position] = NO_CHECKSUM

    def keep_matching(self, checksums: Iterable[int]) -> None:
        """Like `invalidate_changed`, where the checksum at every position is known already."""
        for position, checksum in enumerate(checksums):
            if checksum != self._checksums[position]:
                self._checksums[position] = NO_CHECKSUM

    def rows(self) -> Iterator[Any]:
        """A row for every position, in order: `None` where there is none."""
        with self.path.open("rb") as file:
            for offset in self._offsets:
                file.seek(offset)
                yield json.loads(file.readline().decode())[2] if offset else None

    def mark_finished(self) -> None:
        """Once closed, give the file the name of a finished job, which only `resume_from` opens."""
        restrict_like(self._finished, self.path)
        self.path.replace(self._finished)

    def remove(self) -> None:
        """Once closed, delete the file, and those of the same command's other tries at `output`."""
        self.path.unlink()
        for path in self._others():
            with suppress(ValueError):
                if _job_of(path).keys() == self._job.keys():
                    path.unlink()

    def _others(self) -> list[Path]:
        pattern = f"{glob.escape(self._output.name)}.{'[0-9a-f]' * 8}.journal"
        return [path for path in sorted(self.path.parent.glob(pattern)) if path != self.path]

    def _check_job(self, path: Path) -> bool:
        """Whether a journal is for this job. If not, a warning says how they differ."""
        job = _job_of(path)
        if differing := [name for name in job | self._job if self._job.get(name) != job.get(name)]:
            _log.warning(
                "not resuming from %s: it is for another %s", path, " and ".join(differing)
            )
        return not differing

    def _copy_rows(self, path: Path) -> None:
        had_offsets, had_checksums = self._offsets[:], self._checksums[:]
        with path.open("rb") as file:
            for _, position, checksum, row in self._entries(file):
                if not had_checksums[position] and (checksum or not had_offsets[position]):
                    self.add(position, checksum, row)

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {key: position for position, key in enumerate(self._keys)}

    def _position_of(self, key: int | str) -> int | None:
        if isinstance(self._keys, range):
            return key if isinstance(key, int) and key in self._keys else None
        return self._positions.get(key)

    def _entries(self, file: BinaryIO) -> Iterator[tuple[int, int, int, Any]]:
        """The offset, position, checksum and row of each whole line that has one of `keys`."""
        end = 0
        for line in file:
            offset, end = end, end + len(line)
            try:
                entry = json.loads(line.decode())
            except ValueError:
                continue
            match entry:
                case [int() | str() as key, int(checksum), row] if 0 <= checksum < 2**64:
                    if (position := self._position_of(key)) is not None:
                        yield offset, position, checksum, row


def _job_of(path: Path) -> dict[str, str]:
    with path.open("rb") as file, suppress(json.JSONDecodeError, UnicodeError, KeyError, TypeError):
        header = json.loads(file.readline())
        is_current = FORMAT.version_in(header, path) == FORMAT.version
        if is_current and isinstance(job := header["job"], dict) and "model" in job:
            return job
    raise ValueError(f"{path} is not a journal, or its first line is damaged: move it away")
