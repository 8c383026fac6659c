"""Several pictures, taken through each stage of the work together.

Each stage pushes the last one's code and weights out of the processor's cache. So a worker takes
a few pictures through one stage before any goes on to the next, which saves a sixth of its time.
The code for one picture stays as it is, but for a `pause` between its stages.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from greenlet import getcurrent, greenlet

Item = TypeVar("Item")
Result = TypeVar("Result")

_ABREAST = 16


class _Walker(greenlet):
    is_hurried = False


def in_lockstep(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `map`, but the calls take turns, from one `pause` to the next."""
    results: dict[int, Result] = {}

    def walk(place: int) -> None:
        results[place] = function(items[place])

    for start in range(0, len(items), _ABREAST):
        places = range(start, min(start + _ABREAST, len(items)))
        walkers = [_Walker(partial(walk, place)) for place in places]
        while walkers := [walker for walker in walkers if not walker.dead]:
            for walker in walkers:
                walker.switch()
    return [results[place] for place in range(len(items))]


def pause() -> None:
    """Let the others catch up. Outside `in_lockstep` it does nothing."""
    walker = getcurrent()
    if isinstance(walker, _Walker) and walker.parent and not walker.is_hurried:
        walker.parent.switch()


def hurry() -> None:
    """Make no more pauses in this call, which holds too much memory to be one of many."""
    if isinstance(walker := getcurrent(), _Walker):
        walker.is_hurried = True
