"""The commands that draw synthetic data and train the reader."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.cli.reading import ProgressOption, WorkersOption
from molxlate.cores import ONE_THREAD_ENVIRONMENT

MoleculesArgument = Annotated[
    Path, typer.Argument(help="SMILES or InChIs, one a line or in a column; may be gzipped.")
]
FontOption = Annotated[
    list[Path] | None,
    typer.Option(help="A font, or a folder of fonts, to add to the built-in ones. Repeatable."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]

_EXPORTERS = ("tensorflow", "tf2onnx", "onnx")


@contextmanager
def _needing(extra: str) -> Iterator[None]:
    """Say which extra brings a package that turns out to be missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ValueError(
            f'{error.name or error} is not installed: run `pip install ".[{extra}]"` '
            "in a checkout of molxlate"
        ) from error


@reported_errors()
@_needing("synth")
def synth(
    molecules: MoleculesArgument,
    data: Annotated[Path, typer.Argument(help="The folder to write.")],
    test: Annotated[
        float, typer.Option(metavar="FRACTION", help="The share to set aside as test/.")
    ] = 0.0,
    style: Annotated[
        str, typer.Option(help="competition, indigo, rdkit, pen or mixed.")
    ] = "competition",
    seed: SeedOption = 0,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Take only this many, from the top of the list.")
    ] = None,
    font: FontOption = None,
    column: Annotated[
        str | None, typer.Option(help="The molecules' column. Default: SMILES or InChI.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Remove what synth wrote there, and draw afresh.")
    ] = False,
    workers: WorkersOption = None,
    progress: ProgressOption = None,
) -> None:
    """Draw each listed molecule once, in the competition's layout. Run it again to go on."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    from molxlate.synth import dataset

    summary = dataset.synth(
        molecules,
        data,
        style=style,
        test=test,
        seed=seed,
        limit=limit,
        fonts=font or (),
        column=column,
        overwrite=overwrite,
        workers=workers,
        progress=sys.stderr.isatty() if progress is None else progress,
    )
    typer.echo(summary, err=True)


@reported_errors()
@_needing("train")
def train_reader(
    molecules: MoleculesArgument,
    run: Annotated[Path, typer.Argument(help="A new folder, or a run to go on with.")],
    steps: Annotated[int, typer.Option(min=1, help="The length of the whole schedule.")] = 2000,
    batch_size: Annotated[int, typer.Option(min=1, help="Drawings in a step.")] = 16,
    rate: Annotated[
        float | None,
        typer.Option(help="The peak learning rate. Default: 0.0001, or 0.001 from scratch."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Stop after this long; the same command goes on.")
    ] = None,
    finish_in_time: Annotated[
        bool, typer.Option("--finish-in-time", help="Fit the whole schedule into --minutes.")
    ] = False,
    start: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The weights to start from. Default: the shipped."),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.")
    ] = False,
    font: FontOption = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep clean drawings here for reuse.")
    ] = None,
    replay: Annotated[
        int, typer.Option(min=0, help="Rather than wait for a batch, reuse one of the last N.")
    ] = 0,
    seed: SeedOption = 0,
) -> None:
    """Train the reader on synthetic drawings of the molecules. Run it again to go on."""
    if start and from_scratch:
        raise ValueError("give --start or --from-scratch, not both")
    from molxlate.reader import training
    from molxlate.reader.sessions import SHIPPED
    from molxlate.training.backend import keras

    try:
        training.train_reader(
            molecules,
            run,
            steps=steps,
            batch_size=batch_size,
            rate=rate,
            minutes=math.inf if minutes is None else minutes,
            finish_in_time=finish_in_time,
            start=None if from_scratch else start or SHIPPED,
            fonts=font or (),
            cache=cache,
            replay=replay,
            seed=seed,
        )
    except FloatingPointError as error:
        raise ValueError(str(error)) from error
    if training.is_exported(run):
        _say_how_to_read(run)
    elif keras.backend.backend() == "tensorflow" and all(map(find_spec, _EXPORTERS)):
        _export(run)
    else:
        advice = f"to read with it, run `molxlate export-reader {run}`, which needs the train extra"
        typer.echo(advice, err=True)


@reported_errors()
@_needing("train")
def export_reader(
    run: Annotated[Path, typer.Argument(help="A folder that train-reader wrote.")],
) -> None:
    """Turn a run's weights into the ONNX files that `predict --model RUN` reads."""
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever one trained it
    _export(run)


def _export(run: Path) -> None:
    from molxlate.reader import export

    typer.echo("exporting to ONNX", err=True)
    export.export_reader(run)
    _say_how_to_read(run)


def _say_how_to_read(run: Path) -> None:
    typer.echo(f"to read with it: molxlate predict --model {run} PATH", err=True)
