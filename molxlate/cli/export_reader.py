"""`molxlate export-reader`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.models import HOW_TO_READ
from molxlate.core.extras import needing
from molxlate.io.locks import claimed_folder


@needing("train")
def export_reader(
    run: Annotated[Path, typer.Argument(help="A folder that one of the reader's trainings wrote.")],
) -> None:
    """Turn a run's weights into the ONNX files that `predict --model RUN` reads."""
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever one trained it
    _export(run)


@contextmanager
def exported_after(run: Path) -> Iterator[None]:
    """Around a training of the reader. It holds the folder until the run is exported too."""
    from molxlate.reader.train.run import can_export, is_exported

    with claimed_folder(run, "training"):
        yield
        if is_exported(run):
            typer.echo(HOW_TO_READ.format(run), err=True)
        elif can_export():
            _export(run)
        else:
            command = f"`molxlate export-reader {run}`"
            typer.echo(f"to read with it, run {command}, which needs the train extra", err=True)


def _export(run: Path) -> None:
    from molxlate.reader.train import export

    typer.echo("exporting to ONNX", err=True)
    export.export_reader(run)
    typer.echo(HOW_TO_READ.format(run), err=True)
