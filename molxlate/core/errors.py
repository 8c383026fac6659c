"""The errors that callers catch, and the warnings that come with a result."""

from typing import NamedTuple


class ImageError(ValueError):
    """A picture cannot be read. The message names the cause."""


class BlankImageError(ImageError):
    """A picture has no ink."""

    def __init__(self, message: str = "image is blank") -> None:
        super().__init__(message)


class WorkerError(RuntimeError):
    """A worker process ended without giving its results."""


class CodedWarning(NamedTuple):
    """A reason to check a result: a `code` that programs can rely on, and `text` for people."""

    code: str
    text: str
