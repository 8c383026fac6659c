"""Tasks on a Dask cluster, which shares no disk with this process.

Dask schedules the chunks, and repeats those of a machine that is lost. Each of its threads hands
its chunks to a supervised process, as a local job does, so no task can crash or hang Dask itself.
"""

import logging
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any, Protocol
from weakref import WeakKeyDictionary, finalize

import cloudpickle

from molxlate.core.errors import WorkerError
from molxlate.core.extras import needing
from molxlate.core.version import __version__
from molxlate.parallel import supervisor
from molxlate.parallel.pool import CHUNKS_AHEAD
from molxlate.parallel.shared import SharedFile
from molxlate.parallel.supervisor import Recovery

with needing("cluster"):
    import distributed

_CHUNK_BYTES = 4_000_000
_BYTES_AHEAD = 256_000_000
_RECOUNT_EVERY = 16  # chunks, as workers may join at any time


class Payload(Protocol):
    @property
    def nbytes(self) -> int: ...


def map_on_cluster(
    function: Callable[[Any], Any],
    tasks: Iterator[Payload],
    address: str,
    recovery: Recovery,
    version: Callable[[], str],
    files_of: Callable[[Path], list[Path]],
    chunk_size: int,
) -> Generator[Any, None, None]:
    """Like `ordered_map`. Every machine must give the same `version`.

    A path that `function` holds is a folder, and its `files_of` go along. A task may hold a
    `SharedFile`.
    """
    _Packer(packed := BytesIO(), files_of).dump(function)
    try:
        client = distributed.Client(address, set_as_default=False)
    except OSError as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            chunks = _chunks(tasks, chunk_size)
            yield from _results(client, packed.getvalue(), chunks, recovery, version)
        except WorkerError:
            raise
        except (distributed.KilledWorker, CancelledError) as error:
            raise WorkerError(
                f"the cluster at {address} lost its scheduler, or its workers again and again: "
                "run the same command once it is sound"
            ) from error
        except (ImportError, RuntimeError) as error:
            raise WorkerError(
                f"the cluster at {address} failed: {error!r}. Its scheduler and "
                f"workers need molxlate {__version__}"
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(supervisor.close_idle_workers, on_error="ignore")


def _results(
    client: distributed.Client,
    packed: bytes,
    chunks: Iterator[tuple[list[Payload], int]],
    recovery: Recovery,
    version: Callable[[], str],
) -> Iterator[Any]:
    def submit(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    # A task, which Dask can repeat: scattered data would be lost with the worker that held it.
    job = submit(bytes, packed)
    if not client.nthreads():
        logging.getLogger(__name__).warning("the cluster has no workers yet: waiting for one")
    pending: deque[tuple[Any, int]] = deque()
    copies: WeakKeyDictionary[SharedFile, Any] = WeakKeyDictionary()
    expected, held, most = version(), 0, 0
    for number, (chunk, size) in enumerate(chunks):
        if number % _RECOUNT_EVERY == 0:
            most = CHUNKS_AHEAD * (sum(client.nthreads().values()) or 1)
        packer = _ChunkPacker(work := BytesIO())
        packer.dump((chunk, recovery))  # or Dask would search it for tasks
        for file in packer.shared:
            if file not in copies:
                copies[file] = submit(_Copy, file.contents, file.suffix)
        needed = [copies[file] for file in packer.shared]
        future = submit(_run_chunk, version, expected, job, work.getvalue(), *needed)
        pending.append((future, size))
        held += size
        while len(pending) >= most or held > _BYTES_AHEAD:
            future, size = pending.popleft()
            held -= size
            yield from future.result()
    while pending:
        yield from pending.popleft()[0].result()


def _chunks(tasks: Iterator[Payload], most: int) -> Iterator[tuple[list[Payload], int]]:
    """With the bytes that each holds."""
    chunk, size = [], 0
    for task in tasks:
        chunk.append(task)
        size += task.nbytes
        if len(chunk) == most or size >= _CHUNK_BYTES:
            yield chunk, size
            chunk, size = [], 0
    if chunk:
        yield chunk, size


def _run_chunk(
    version: Callable[[], str], expected: str, packed: bytes, work: bytes, *copies: "_Copy"
) -> list[Any]:
    """In one of a Dask worker's threads."""
    host = distributed.get_worker()
    if version() != expected:
        raise ValueError(
            f"the worker {host.address} has {version()}, and this machine {expected}: "
            "install the same on both"
        )
    function, worker = _unpacked(packed, host.local_directory), supervisor.acquire_worker()
    try:
        return worker.map(function, *_ChunkUnpacker(work, copies).load())
    finally:
        supervisor.release_worker(worker, most=host.state.nthreads)


@lru_cache(maxsize=4)
def _unpacked(packed: bytes, _scratch: str) -> supervisor.PackedFunction:
    return supervisor.pack(pickle.loads(packed))


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: BytesIO, files_of: Callable[[Path], list[Path]]) -> None:
        super().__init__(file)
        self._files_of = files_of

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path):
            files = {file.name: file.read_bytes() for file in self._files_of(value)}
            return _folder_of, (files,)
        return super().reducer_override(value)


class _ChunkPacker(pickle.Pickler):
    """Leaves out each shared file, and writes its place in `shared` instead."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self.shared: dict[SharedFile, int] = {}

    def persistent_id(self, value: object) -> int | None:
        if isinstance(value, SharedFile):
            return self.shared.setdefault(value, len(self.shared))
        return None


class _ChunkUnpacker(pickle.Unpickler):
    def __init__(self, work: bytes, copies: Sequence["_Copy"]) -> None:
        super().__init__(BytesIO(work))
        self._copies = copies

    def persistent_load(self, place: int) -> str:
        return str(self._copies[place].path)


class _Copy:
    """A shared file on one Dask worker, for as long as Dask keeps it there."""

    def __init__(self, contents: bytes, suffix: str) -> None:
        self._contents, self._suffix = contents, suffix

    @cached_property
    def path(self) -> Path:
        """Written on first use, as only a task can tell which worker's scratch space is its own."""
        name = f"shared{self._suffix}"
        folder = _folder_of({name: self._contents})
        finalize(self, rmtree, folder, ignore_errors=True)
        return folder / name

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to another worker without its path."""
        return _Copy, (self._contents, self._suffix)


def _folder_of(files: dict[str, bytes]) -> Path:
    """In the Dask worker's scratch space, which goes when it does."""
    folder = Path(mkdtemp(dir=distributed.get_worker().local_directory))
    for name, contents in files.items():
        (folder / name).write_bytes(contents)
    return folder
