"""Calls that can crash their process, made in other processes.

The InChI library's parser does so on some malformed texts, which is just what a translator writes.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from molxlate.batch.pool import WorkerError, start_workers
from molxlate.cores import usable_cores

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8
_SHARE = 500  # the most items that a worker is given at once, and so may have to do again


class Isolated:
    """Workers that start when they are first needed, and end with this object."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be at least 1, not {workers}")
        self._workers = workers or min(usable_cores(), _MOST_WORKERS)
        self._pool: ProcessPoolExecutor | None = None

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | None]:
        """Like `map`, with None for each item that crashes its worker."""
        size = _SHARE * self._workers
        blocks = (items[start : start + size] for start in range(0, len(items), size))
        return [result for block in blocks for result in self._attempt(function, block)]

    def _attempt(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result | None]:
        from loky import BrokenProcessPool

        pool = self._started()
        try:
            return list(pool.map(function, items, chunksize=-(-len(items) // self._workers)))
        except BrokenProcessPool:
            pool.shutdown(kill_workers=True)
            self._pool = None
        if not (half := len(items) // 2):
            return [None]
        return self._attempt(function, items[:half]) + self._attempt(function, items[half:])

    def _started(self) -> "ProcessPoolExecutor":
        if self._pool is None:
            pool = start_workers(self._workers)
            if pool.submit(int).exception():  # or every item would seem to be at fault
                raise WorkerError("a worker process could not be started")
            self._pool = pool
        return self._pool
