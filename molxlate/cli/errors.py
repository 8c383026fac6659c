"""Exit statuses, and errors as one line instead of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from molxlate.core.errors import WorkerError

SOME_FAILED = 1
COULD_NOT_RUN = 2  # as for a mistake in the arguments
TIME_IS_UP = 3  # not 0, or `submit && upload` would send an older file of the same name


@contextmanager
def reported_errors() -> Iterator[None]:
    """Report bad input or a failing system, and exit. Also works as a command's decorator."""
    try:
        yield
    except BrokenPipeError:
        raise  # as in `molxlate predict . | head`; Typer leaves quietly
    except (ValueError, OSError, FloatingPointError, WorkerError) as error:
        if isinstance(error, OSError) and error.filename:
            typer.echo(f"error: {error.filename}: {error.strerror}", err=True)
        else:
            typer.echo(f"error: {error}", err=True)
        raise typer.Exit(COULD_NOT_RUN) from error


def conclude(summary: object, *, finished: bool) -> None:
    """End a job that its time budget may have stopped."""
    typer.echo(summary, err=True)
    if not finished:
        raise typer.Exit(TIME_IS_UP)
