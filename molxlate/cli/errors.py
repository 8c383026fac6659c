"""Exit statuses, and errors as one line instead of a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from typer.core import TyperGroup

from molxlate.core.errors import WorkerError
from molxlate.core.extras import needing

SOME_FAILED = 1
COULD_NOT_RUN = 2  # as for a mistake in the arguments
TIME_IS_UP = 3  # not 0, or `submit && upload` would send an older file of the same name


@contextmanager
def reported_errors() -> Iterator[None]:
    """Report bad input or a failing system, and exit. Every command runs within this."""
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


class StudyCommands(TyperGroup):
    """A study's commands, all of which name the same extra if a package is missing."""

    def invoke(self, ctx: Any) -> Any:
        with needing("studies"):
            return super().invoke(ctx)


def conclude(summary: object, *, finished: bool) -> None:
    """End a job that its time budget may have stopped."""
    typer.echo(summary, err=True)
    if not finished:
        raise typer.Exit(TIME_IS_UP)
