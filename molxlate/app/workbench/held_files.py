"""The files whose pages are being read. They are held in memory, and not for long.

The browser has its own copy, and sends it again if it is wanted after it was dropped.
"""

import asyncio
from dataclasses import dataclass, field
from secrets import token_urlsafe

from molxlate.parallel.supervisor import PackedFunction
from molxlate.results.reading import Reading

MOST_HELD = 600_000_000  # bytes, of all users' files together
SECONDS_HELD = 600  # since a file was last used


@dataclass
class HeldFile:
    reader: PackedFunction  # its `FileReader`
    size: int
    page_count: int
    turns: asyncio.Semaphore  # the most of its pages that are with the workers or wait for one
    translated: dict[int, Reading] = field(default_factory=dict)  # by their pages


class HeldFiles:
    def __init__(self) -> None:
        self._held: dict[str, tuple[HeldFile, asyncio.TimerHandle]] = {}  # the stalest first
        self._size = 0

    def add(self, file: HeldFile) -> str:
        """Gives a key that only its sender knows."""
        while self._held and self._size + file.size > MOST_HELD:
            self._drop(next(iter(self._held)))
        self._hold(key := token_urlsafe(), file)
        return key

    def get(self, key: str) -> HeldFile | None:
        if key not in self._held:
            return None
        self._hold(key, file := self._drop(key))
        return file

    def _hold(self, key: str, file: HeldFile) -> None:
        self._held[key] = file, asyncio.get_running_loop().call_later(SECONDS_HELD, self._drop, key)
        self._size += file.size

    def _drop(self, key: str) -> HeldFile:
        file, timer = self._held.pop(key)
        timer.cancel()
        self._size -= file.size
        return file
