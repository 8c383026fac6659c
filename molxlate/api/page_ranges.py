"""The pages that a caller asks for, such as `3-7,12`."""

import re
import sys
from collections.abc import Iterable
from itertools import chain
from operator import index
from typing import TypeAlias

PageChoice: TypeAlias = str | int | Iterable[int] | None

_PART = re.compile(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?")  # noqa: RUF001 - as it may be pasted


def page_ranges(choice: PageChoice) -> list[range]:
    """Ranges of page numbers, in order and apart from each other. None is every page."""
    if choice is None:
        return [range(1, sys.maxsize)]
    if isinstance(choice, str):
        ranges = [_range(part.strip()) for part in choice.split(",")]
    elif isinstance(choice, range) and choice.step == 1:
        ranges = [choice]
    else:
        numbers = choice if isinstance(choice, Iterable) else [choice]
        ranges = [range(number, number + 1) for number in map(index, numbers)]
    if not ranges or not all(each and each.start >= 1 for each in ranges):
        raise ValueError(f"pages count from 1, and are given as in 3-7,12,20-, not as {choice!r}")
    apart, end = [], 1
    for each in sorted(ranges, key=lambda each: each.start):
        apart.append(range(max(each.start, end), each.stop))
        end = max(end, each.stop)
    return apart


def numbers_within(ranges: list[range], page_count: int) -> Iterable[int]:
    return chain.from_iterable(range(each.start, min(each.stop, page_count + 1)) for each in ranges)


def _range(part: str) -> range:
    """Empty if it makes no sense."""
    if not (match := _PART.fullmatch(part)):
        return range(0)
    first, dash, last = match.groups()
    return range(int(first), int(last or first) + 1 if last or not dash else sys.maxsize)
