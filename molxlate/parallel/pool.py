"""Apply a function to a stream on every usable core, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

from molxlate.parallel import supervisor
from molxlate.parallel.cores import usable_cores
from molxlate.parallel.supervisor import PackedFunction, Recovery, Worker

Item = TypeVar("Item")
Result = TypeVar("Result")
_Call: TypeAlias = Callable[[Worker], list[Any]]

CHUNKS_AHEAD = 4  # for each worker: enough that one slow chunk does not leave the others idle
_SECONDS_TO_FINISH = 0.05  # a worker that is this near the end of its chunk is worth keeping


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    chunk_size: int,
    workers: int | None = None,
    recovery: Recovery | None = None,
    chunks_ahead: int = CHUNKS_AHEAD,
) -> Generator[Result, None, None]:
    """Like `map`, on at most `workers` processes; by default, one for each usable core.

    A worker is started only if it has two chunks to do, so a short stream is done in this process.
    With `recovery` it never is, and an item that crashes or hangs does not end the stream.
    """
    check_workers(workers)
    items = iter(items)
    share = 2 * chunk_size
    head = list(islice(items, 2 * share))
    if len(head) == 2 * share:
        workers = workers or usable_cores()
        head += islice(items, max(workers - 2, 0) * share)
    processes = min(workers or 1, len(head) // share) or 1
    if head and (recovery or processes > 1):
        chunks = _shrinking_chunks(chain(head, items), chunk_size, processes)
        with closing(Pool(processes, reuse=recovery is not None)) as pool:
            yield from pool.map(function, chunks, recovery, chunks_ahead)
    else:
        yield from map(function, chain(head, items))


def each_in_workers(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Like `map`, for a few long jobs: they are handed out one at a time, and never done here."""
    with closing(Pool(workers)) as pool:
        yield from pool.map(function, ([item] for item in items))


def check_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")


class Pool:
    """Workers, each fed by a thread. `reuse` starts with an idle worker, and leaves one idle."""

    def __init__(self, size: int, *, reuse: bool = False) -> None:
        self._workers = [supervisor.acquire_worker() if reuse else Worker() for _ in range(size)]
        self._size, self._reuse = size, reuse
        self._unfinished: set[Future[list[Any]]] = set()
        self._queue: SimpleQueue[tuple[Future[list[Any]], _Call] | None] = SimpleQueue()
        for worker in self._workers:
            # An executor's threads would finish all that is queued before Python could exit.
            threading.Thread(target=self._dispatch, args=(worker,), daemon=True).start()

    def map(
        self,
        function: Callable[[Item], Result],
        chunks: Iterable[Sequence[Item]],
        recovery: Recovery | None = None,
        chunks_ahead: int = CHUNKS_AHEAD,
    ) -> Iterator[Result]:
        """The results in order."""
        packed = supervisor.pack(function)
        submitted = (self.submit(packed, chunk, recovery) for chunk in chunks)
        pending = deque(islice(submitted, self._size * chunks_ahead))
        while pending:
            results = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield from results

    def close(self) -> None:
        begun = [future for future in list(self._unfinished) if not future.cancel()]
        for _ in self._workers:
            self._queue.put(None)
        if self._reuse and not wait(begun, _SECONDS_TO_FINISH).not_done:
            supervisor.release_worker(self._workers.pop(0))
        for worker in self._workers:
            worker.kill()  # they hold nothing that is worth waiting for
        for worker in self._workers:
            worker.close()

    def submit(
        self, function: PackedFunction, chunk: Sequence[Any], recovery: Recovery | None = None
    ) -> Future[list[Any]]:
        """Queue a chunk for the next free worker."""
        future: Future[list[Any]] = Future()
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        self._queue.put((future, lambda worker: worker.map(function, chunk, recovery)))
        return future

    def _dispatch(self, worker: Worker) -> None:
        for future, call in iter(self._queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call(worker))
                except Exception as error:  # noqa: BLE001 - `map` raises it
                    future.set_exception(error)


def _shrinking_chunks(items: Iterator[Any], size: int, workers: int) -> Iterator[list[Any]]:
    """Chunks that shrink at the end of the stream, so that the workers finish together."""
    waiting: deque[Any] = deque()
    while True:
        waiting.extend(islice(items, size * workers - len(waiting)))
        if not waiting:
            return
        yield [waiting.popleft() for _ in range(len(waiting) // workers or 1)]
