"""Calls that can crash their process, made in other processes.

The InChI library's parser does so on some malformed texts, which is just what a translator writes.
"""

import math
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from molxlate.parallel.cores import usable_cores
from molxlate.parallel.pool import Pool, check_workers
from molxlate.parallel.supervisor import Recovery
from molxlate.parallel.worker import note

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 8
_LARGEST_CHUNK = 500  # the most items that a worker is given at once, and so may have to do again


class Isolated:
    """Workers that start when they are first needed, and end with this object."""

    def __init__(self, workers: int | None = None) -> None:
        check_workers(workers)
        self._workers = workers or min(usable_cores(), _MOST_WORKERS)
        self._pool: Pool | None = None

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], timeout: float = math.inf
    ) -> list[Result | None]:
        """Like `map`, with None for each item that crashes its worker or takes over `timeout`."""
        if not items:
            return []
        if self._pool is None:
            self._pool = Pool(self._workers)
            weakref.finalize(self, self._pool.close)
        size = min(_LARGEST_CHUNK, -(-len(items) // self._workers))
        chunks = (items[start : start + size] for start in range(0, len(items), size))
        recovery = Recovery(retry=lambda *_: ..., probe=..., timeout=timeout)
        return list(self._pool.map(partial(_unless_skipped, function), chunks, recovery))


def _unless_skipped(function: Callable[[Any], Result], item: object) -> Result | None:
    note(None)
    return None if item is ... else function(item)
