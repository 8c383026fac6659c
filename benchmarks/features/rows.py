"""A row of the table, and the ways to time one."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from measure import Cost, measured, run_molxlate

Action = Callable[[], object]


@dataclass(frozen=True)
class Row:
    """`seconds` and `beside_seconds` are for the same work: `count` of `unit`."""

    what: str
    count: int
    unit: str
    seconds: float
    beside: str
    beside_seconds: float
    megabytes: float = 0

    @classmethod
    def of(cls, what: str, count: int, unit: str, cost: Cost, beside: str, seconds: float) -> Self:
        return cls(what, count, unit, cost.seconds, beside, seconds, cost.peak_megabytes)

    @staticmethod
    def header() -> str:
        names = "what", "input", "time", "a second", "peak MB", "beside", "its time", "ratio"
        return f"{_line(names)}\n{_line(['---'] * len(names))}"

    def __str__(self) -> str:
        return _line(
            [
                self.what,
                f"{self.count:,} {self.unit}{'s' * (self.count != 1)}",
                _duration(self.seconds),
                _number(self.count / self.seconds),
                f"{self.megabytes:,.0f}" if self.megabytes else "",
                self.beside,
                _duration(self.beside_seconds),
                _number(self.seconds / self.beside_seconds),
            ]
        )


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(actions: Iterable[Action]) -> float:
    return statistics.median(map(seconds, actions))


def command(*arguments: object) -> Cost:
    """One whole process of molxlate's."""
    with measured() as cost:
        run_molxlate(arguments)
    return cost


def warm_seconds(action: Action, times: int) -> float:
    """The mean of several calls, after one that may compile or load."""
    action()
    return sum(map(seconds, [action] * times)) / times


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _duration(seconds: float) -> str:
    return f"{_number(seconds)} s" if seconds >= 1 else f"{_number(1000 * seconds)} ms"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
