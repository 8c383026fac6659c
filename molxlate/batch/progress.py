"""The progress bar."""

import sys
from collections.abc import Generator
from contextlib import closing
from typing import TypeVar

Result = TypeVar("Result")


def with_progress(
    results: Generator[Result, None, None], files: int, left: int
) -> Generator[Result, None, None]:
    """Pass on each remaining file's result, counting on standard error or in the notebook."""
    from tqdm.auto import tqdm  # takes as long to import as several images take to read

    bar = tqdm(total=files, initial=files - left, unit="image", disable=sys.stderr is None)
    with closing(results), bar:
        for result in results:
            bar.update()
            yield result
