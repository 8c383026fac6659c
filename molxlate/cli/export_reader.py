"""`molxlate export-reader`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.core.extras import needing


@reported_errors()
@needing("train")
def export_reader(
    run: Annotated[Path, typer.Argument(help="A folder that one of the reader's trainings wrote.")],
) -> None:
    """Turn a run's weights into the ONNX files that `predict --model RUN` reads."""
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever one trained it
    _export(run)


def export_if_possible(run: Path) -> None:
    from molxlate.reader.train.run import can_export, is_exported

    if is_exported(run):
        _say_how_to_read(run)
    elif can_export():
        _export(run)
    else:
        advice = f"to read with it, run `molxlate export-reader {run}`, which needs the train extra"
        typer.echo(advice, err=True)


def _export(run: Path) -> None:
    from molxlate.reader.train import export

    typer.echo("exporting to ONNX", err=True)
    export.export_reader(run)
    _say_how_to_read(run)


def _say_how_to_read(run: Path) -> None:
    typer.echo(f"to read with it: molxlate predict --model {run} PATH", err=True)
