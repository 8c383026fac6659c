"""A stream of pictures through a model, in worker processes or on a cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, tee
from pathlib import Path
from typing import Any, TypeVar

from molxlate.api import models
from molxlate.api.tasks import PROBE, ReadTask, TaskReader, skip_failed_step
from molxlate.core.errors import ImageError
from molxlate.core.version import __version__
from molxlate.images.picture import Picture
from molxlate.io.digests import LARGEST_FILE
from molxlate.parallel.pool import CHUNKS_AHEAD, ordered_map
from molxlate.parallel.supervisor import Recovery
from molxlate.reader.folder import reader_files, reader_identity
from molxlate.results.model import BatchModel
from molxlate.results.options import Options
from molxlate.results.reading import Reading

Result = TypeVar("Result")

TIMEOUT = 60.0  # seconds for one picture or page, by default
NOT_A_FILE = "cannot open file: it is a folder, a pipe or a device"
# The pictures in a chunk, and the chunks that a worker may be ahead of the caller:
_CHUNKS_OF_READINGS = 8, CHUNKS_AHEAD
_CHUNKS_OF_ROWS = 16, 32  # paths and rows are small, so a slow image need hold up nobody
_REMOTE_CHUNK = 32  # a task costs the scheduler about a millisecond
_OWN_STREAMS = "/dev/stdin", "/dev/fd/"


@dataclass(frozen=True)
class Resources:
    """Where pictures are read, and how long each may take."""

    workers: int | None = None
    timeout: float = TIMEOUT
    cluster: str | None = None
    accelerator: bool | None = False

    def __post_init__(self) -> None:
        if not self.timeout > 0:
            raise ValueError(f"timeout must be more than 0 seconds, not {self.timeout}")
        if self.accelerator and self.cluster:
            raise ValueError("a cluster's workers read on their CPUs: leave out the accelerator")


def map_readings(
    pictures: Iterable[Picture],
    summarise: Callable[[list[Reading]], Result],
    model: models.ModelChoice,
    options: Options,
    resources: Resources,
) -> Generator[tuple[int, Result], None, None]:
    """For each picture, its checksum and what `summarise` makes of its frames' readings.

    That is done in the workers where it can be, so that this process has little to unpickle.
    """
    chunks = _CHUNKS_OF_READINGS if summarise is list else _CHUNKS_OF_ROWS
    summarise = partial(_withhold_and_summarise, summarise, options.min_confidence)
    chosen = models.resolved(model)
    with ExitStack() as stack:
        if isinstance(chosen, BatchModel):
            reader = TaskReader(chosen.drafter(options), list, options)
            drafted = _results(reader, pictures, resources, _CHUNKS_OF_READINGS)
            stack.enter_context(closing(drafted))
            for checksum, readings in _finished(chosen, drafted, options):
                yield checksum, summarise(readings)
            return
        loader = models.pinned_loader(chosen)
        if resources.accelerator:
            from molxlate.api.accelerator import on_accelerator

            loader, workers = stack.enter_context(on_accelerator(chosen, resources.workers))
            resources = replace(resources, workers=workers)
        yield from _results(TaskReader(loader, summarise, options), pictures, resources, chunks)


def _withhold_and_summarise(
    summarise: Callable[[list[Reading]], Result], min_confidence: float, readings: list[Reading]
) -> Result:
    """Only of finished readings: a reranker may yet raise or lower a draft's confidence."""
    return summarise([reading.withhold_below(min_confidence) for reading in readings])


def _results(
    reader: TaskReader, pictures: Iterable[Picture], resources: Resources, chunks: tuple[int, int]
) -> Generator[Any, None, None]:
    recovery = Recovery(skip_failed_step, PROBE, resources.timeout)
    tasks = (task_of(picture, is_remote=bool(resources.cluster)) for picture in pictures)
    return map_tasks(reader, tasks, resources, recovery, chunks, _REMOTE_CHUNK)


def map_tasks(
    reader: Callable[[Any], Any],
    tasks: Iterator[Any],
    resources: Resources,
    recovery: Recovery,
    chunks: tuple[int, int],
    remote_chunk: int,
) -> Generator[Any, None, None]:
    """In `chunks` on this machine, or else `remote_chunk` tasks at a time on the cluster."""
    if resources.cluster:
        from molxlate.parallel.cluster import map_on_cluster

        return map_on_cluster(
            reader,
            tasks,
            resources.cluster,
            recovery,
            _installed_version,
            _files_to_send,
            remote_chunk,
        )
    size, ahead = chunks
    return ordered_map(
        reader,
        tasks,
        chunk_size=size,
        workers=resources.workers,
        recovery=recovery,
        chunks_ahead=ahead,
    )


@cache
def _installed_version() -> str:
    return f"molxlate {__version__} with the shipped reader {reader_identity(None)}"


def _files_to_send(folder: Path) -> list[Path]:
    if not (files := reader_files(folder)):
        raise ValueError(f"{folder} holds no reader: give a run of `molxlate train-reader`")
    return files


def _finished(
    model: BatchModel, drafted: Iterable[tuple[int, list[Reading]]], options: Options
) -> Iterator[tuple[int, list[Reading]]]:
    files, ahead = tee(drafted)
    drafts = (draft for _, frames in ahead for draft in frames)
    readings = model.finished(drafts, options)
    for checksum, frames in files:
        yield checksum, list(islice(readings, len(frames)))


def task_of(picture: Picture, *, is_remote: bool) -> ReadTask:
    path = path_of(picture)
    try:
        if isinstance(picture, str | os.PathLike):
            is_ours = is_remote or path.startswith(_OWN_STREAMS)
            return ReadTask(contents_of(path) if is_ours else path, path)
        if isinstance(picture, bytes):
            return ReadTask(picture)
        from molxlate.images.loader import snapshot

        # Now, since the caller may close or reuse the picture before a worker gets to it.
        return ReadTask(snapshot(picture))
    except ImageError as error:
        return ReadTask(error, path)
    except TypeError as error:  # no picture at all, such as the None that `cv2.imread` may give
        return ReadTask(ImageError(str(error)), path)


def contents_of(path: str) -> bytes:
    """For a worker that cannot open the file itself."""
    if os.path.exists(path) and not (os.path.isfile(path) or path.startswith(_OWN_STREAMS)):
        raise ImageError(NOT_A_FILE)  # it might hang
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size <= LARGEST_FILE:
                return file.read()
    except (OSError, ValueError) as error:
        raise ImageError(f"cannot open file: {getattr(error, 'strerror', error)}") from error
    raise ImageError(f"file is too large to send: the limit is {LARGEST_FILE:,} bytes")


def path_of(picture: Picture) -> str:
    return os.fsdecode(picture) if isinstance(picture, str | os.PathLike) else ""
