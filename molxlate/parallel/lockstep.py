"""Several items, taken through each stage of the work together.

Each stage pushes the last one's code and weights out of the processor's cache. So a worker takes
a few items through one stage before any goes on to the next, which takes 17 to 19% less time, end
to end. The code for one item stays as it is, but for a `pause` between its stages.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 16


class _Coroutine(greenlet):
    never_pauses = False


def in_lockstep(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `map`, but the calls take turns, from one `pause` to the next."""
    results: dict[int, Result] = {}

    def run(index: int) -> None:
        results[index] = function(items[index])

    for start in range(0, len(items), _AT_ONCE):
        indices = range(start, min(start + _AT_ONCE, len(items)))
        running = [_Coroutine(partial(run, index)) for index in indices]
        while running := [call for call in running if not call.dead]:
            for call in running:
                call.switch()
    return [results[index] for index in range(len(items))]


def pause() -> None:
    """Let the others catch up. Outside `in_lockstep` it does nothing."""
    call = getcurrent()
    if isinstance(call, _Coroutine) and call.parent and not call.never_pauses:
        call.parent.switch()


def hurry() -> None:
    """Make no more pauses in this call, which holds too much memory to be one of many."""
    if isinstance(call := getcurrent(), _Coroutine):
        call.never_pauses = True
