"""The processes that do the workbench's work, first come first served.

No file, page or molecule is parsed in the server's own, which a crash would end.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from molxlate.parallel.pool import Pool
from molxlate.parallel.supervisor import PackedFunction, Recovery, pack
from molxlate.parallel.worker import note

Result = TypeVar("Result")


def packed(subject: object) -> PackedFunction:
    """What tasks are given. A worker gets it once for any run of tasks, so it may be large."""
    return pack(partial(_attempt, subject))


class Workers:
    """They start when they are first needed. `probe` is a harmless task that loads what it can."""

    def __init__(self, size: int, timeout: float, probe: Callable[[Any], object]) -> None:
        self._size = size
        self._pool: Pool | None = None
        self._recovery = Recovery(_give_up, probe, timeout)

    async def do(self, task: Callable[[Any], Result], subject: PackedFunction) -> Result:
        """Raises `ValueError` if the task fails, crashes its worker or takes too long."""
        self._pool = self._pool or Pool(self._size)
        [result] = await asyncio.wrap_future(self._pool.submit(subject, [task], self._recovery))
        if isinstance(result, ValueError):
            raise result
        return result  # type: ignore[no-any-return]

    async def start(self) -> None:
        if not self._pool:
            probes = (self.do(self._recovery.probe, packed(None)) for _ in range(self._size))
            await asyncio.gather(*probes)

    def close(self) -> None:
        if self._pool:
            self._pool.close()


def _give_up(task: object, cause: str, _progress: object) -> object:
    return task if isinstance(task, ValueError) else ValueError(cause)


def _attempt(subject: object, task: Callable[[Any], object] | ValueError) -> object:
    if isinstance(task, ValueError):
        return task
    note(None)
    try:
        return task(subject)
    except Exception as error:  # noqa: BLE001 - one odd page must cost nothing else
        return ValueError(str(error) if isinstance(error, ValueError) else f"it failed: {error!r}")
