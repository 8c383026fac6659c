"""The commands that draw synthetic data and train the reader."""

import math
import os
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.cli.reading import ProgressOption, WorkersOption, wants_progress
from molxlate.core.extras import needing
from molxlate.io.locks import claimed_folder
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.reader.folder import SHIPPED

MoleculesArgument = Annotated[
    Path, typer.Argument(help="SMILES or InChIs, one a line or in a column; may be gzipped.")
]
FontOption = Annotated[
    list[Path] | None,
    typer.Option(help="A font, or a folder of fonts, to add to the built-in ones. Repeatable."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]
RunArgument = Annotated[Path, typer.Argument(help="A new folder, or a run to go on with.")]
StepsOption = Annotated[int, typer.Option(min=1, help="The length of the whole schedule.")]
MinutesOption = Annotated[
    float,
    typer.Option(
        show_default=False, help="Stop after training this long; the same command goes on."
    ),
]
FinishInTimeOption = Annotated[
    bool, typer.Option("--finish-in-time", help="Fit the whole schedule into --minutes.")
]
ReplayOption = Annotated[
    int, typer.Option(min=0, help="Rather than wait for a batch, reuse one of the last N.")
]
StartOption = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The weights to start from. Default: the shipped."),
]


@reported_errors()
@needing("synth")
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
        progress=wants_progress(progress),
    )
    typer.echo(summary, err=True)


@reported_errors()
@needing("train")
def train_reader(
    molecules: MoleculesArgument,
    run: RunArgument,
    steps: StepsOption = 2000,
    batch_size: Annotated[int, typer.Option(min=1, help="Drawings in a step.")] = 16,
    rate: Annotated[
        float | None,
        typer.Option(help="The peak learning rate. Default: 0.0001, or 0.001 from scratch."),
    ] = None,
    minutes: MinutesOption = math.inf,
    finish_in_time: FinishInTimeOption = False,
    start: StartOption = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.")
    ] = False,
    font: FontOption = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep clean drawings here for reuse.")
    ] = None,
    replay: ReplayOption = 0,
    seed: SeedOption = 0,
) -> None:
    """Train the reader on synthetic drawings of the molecules. Run it again to go on."""
    if start and from_scratch:
        raise ValueError("give --start or --from-scratch, not both")
    from molxlate.reader.train import run as training

    with claimed_folder(run, "training"):
        training.train_reader(
            molecules,
            run,
            steps=steps,
            batch_size=batch_size,
            rate=rate,
            minutes=minutes,
            finish_in_time=finish_in_time,
            start=None if from_scratch else start or SHIPPED,
            fonts=font or (),
            cache=cache,
            replay=replay,
            seed=seed,
        )
        _export_if_possible(run)


@reported_errors()
@needing("train")
def finetune(
    data: Annotated[
        Path, typer.Argument(help="Images with labels.csv, or the competition's folder.")
    ],
    run: RunArgument,
    limit: Annotated[
        int, typer.Option(min=1, help="Take a random sample of at most this many pairs.")
    ] = 20_000,
    steps: StepsOption = 2000,
    batch_size: Annotated[
        int, typer.Option(min=2, help="Drawings in a step: half yours, half synthetic.")
    ] = 8,
    rate: Annotated[float, typer.Option(help="The peak learning rate.")] = 1e-4,
    minutes: MinutesOption = math.inf,
    finish_in_time: FinishInTimeOption = False,
    start: StartOption = None,
    seed: SeedOption = 0,
    allow_missing: Annotated[
        bool,
        typer.Option(
            "--allow-missing", help="Go on even if over 1% of the images are missing or unreadable."
        ),
    ] = False,
    workers: WorkersOption = None,
    progress: ProgressOption = None,
) -> None:
    """Fine-tune the reader on your own images and their InChIs. Run it again to go on."""
    from molxlate.reader.train.finetune.run import finetune_reader

    with claimed_folder(run, "training"):
        finetune_reader(
            data,
            run,
            limit=limit,
            steps=steps,
            batch_size=batch_size,
            rate=rate,
            minutes=minutes,
            finish_in_time=finish_in_time,
            start=start or SHIPPED,
            seed=seed,
            workers=workers,
            progress=wants_progress(progress),
            export=False,
            allow_missing=allow_missing,
        )
        _export_if_possible(run)


@reported_errors()
@needing("train")
def distil_reader(
    molecules: MoleculesArgument,
    run: RunArgument,
    teacher: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The reader to copy. Default: the shipped.")
    ] = None,
    steps: StepsOption = 8000,
    rate: Annotated[float, typer.Option(help="The peak learning rate.")] = 7e-4,
    minutes: MinutesOption = math.inf,
    finish_in_time: FinishInTimeOption = False,
    font: FontOption = None,
    replay: ReplayOption = 0,
    seed: SeedOption = 0,
) -> None:
    """Copy a reader, and train the small networks that let it read easy drawings sooner."""
    from molxlate.reader.train import distillation

    with claimed_folder(run, "training"):
        distillation.distil_reader(
            molecules,
            run,
            teacher=teacher or SHIPPED,
            steps=steps,
            rate=rate,
            minutes=minutes,
            finish_in_time=finish_in_time,
            fonts=font or (),
            replay=replay,
            seed=seed,
        )
        _export_if_possible(run)


@reported_errors()
@needing("train")
def export_reader(
    run: Annotated[Path, typer.Argument(help="A folder that one of the reader's trainings wrote.")],
) -> None:
    """Turn a run's weights into the ONNX files that `predict --model RUN` reads."""
    os.environ["KERAS_BACKEND"] = "tensorflow"  # whichever one trained it
    _export(run)


def _export_if_possible(run: Path) -> None:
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
