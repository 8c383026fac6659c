"""Packages that only an extra brings."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Say which extra brings a package that turns out to be missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        extra = "efficientnet" if (error.name, extra) == ("keras_hub", "train") else extra
        raise ValueError(
            f'{error.name or error} is not installed: run `pip install ".[{extra}]"` '
            "in a checkout of molxlate"
        ) from error
