"""Apply a function to a stream on every usable core, in order and in bounded memory."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from molxlate.cores import ONE_THREAD_ENVIRONMENT, usable_cores

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNKS_AHEAD = 4  # for each worker: enough that one slow chunk does not leave the others idle


class WorkerError(RuntimeError):
    """A worker process ended without giving its results."""


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    chunk_size: int,
    workers: int | None = None,
) -> Generator[Result, None, None]:
    """Like `map`, on at most `workers` processes; by default, one for each usable core.

    A worker is started only if it has two chunks to do, so a short stream is done in this process.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    items = iter(items)
    share = 2 * chunk_size
    head = list(islice(items, 2 * share))
    if len(head) == 2 * share:
        workers = workers or usable_cores()
        head += islice(items, max(workers - 2, 0) * share)
    processes = min(workers or 1, len(head) // share)
    items = chain(head, items)
    if processes < 2:
        yield from map(function, items)
    else:
        chunks = iter(lambda: list(islice(items, chunk_size)), [])
        yield from _map_in_workers(function, chunks, processes)


def each_in_workers(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Like `map`, for a few long jobs: they are handed out one at a time, and never done here."""
    return _map_in_workers(function, ([item] for item in items), workers)


def start_workers(count: int) -> "ProcessPoolExecutor":
    """Processes that keep to one core each, and end with this one."""
    # Unlike the standard library's workers, loky's neither fork a process that may have threads
    # nor run the main script again, so callers need no `if __name__ == "__main__"`.
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        count, initializer=_follow_parent, initargs=(os.getpid(),), env=ONE_THREAD_ENVIRONMENT
    )


def _map_in_workers(
    function: Callable[[Item], Result], chunks: Iterator[list[Item]], workers: int
) -> Iterator[Result]:
    from loky import BrokenProcessPool

    pool = start_workers(workers)
    submitted = (pool.submit(_map_chunk, function, chunk) for chunk in chunks)
    try:
        pending = deque(islice(submitted, workers * _CHUNKS_AHEAD))
        while pending:
            results = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield from results
    except BrokenProcessPool as error:
        raise WorkerError("a worker process crashed or was killed, perhaps for memory") from error
    finally:
        pool.shutdown(kill_workers=True)  # they hold nothing that is worth waiting for


def _map_chunk(function: Callable[[Item], Result], chunk: list[Item]) -> list[Result]:
    return [function(item) for item in chunk]


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive a parent that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
