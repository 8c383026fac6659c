"""The progress bar."""

import sys
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, NoReturn, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

Result = TypeVar("Result")


def progress_bar(total: int, done: int, unit: str, *, shown: bool = True) -> "tqdm[NoReturn]":
    """On standard error, or in the notebook."""
    from tqdm.auto import tqdm  # takes as long to import as several images take to read

    return tqdm(total=total, initial=done, unit=unit, disable=not shown or sys.stderr is None)


def with_progress(
    results: Generator[Result, None, None], total: int, left: int, unit: str = "image"
) -> Generator[Result, None, None]:
    """Pass on each remaining item's result, and count it."""
    with closing(results), progress_bar(total, total - left, unit) as bar:
        for result in results:
            bar.update()
            yield result
