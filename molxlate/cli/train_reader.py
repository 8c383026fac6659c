"""`molxlate train-reader`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.export_reader import exported_after
from molxlate.core.extras import needing
from molxlate.reader.folder import SHIPPED


@needing("train")
def train_reader(
    molecules: options.Molecules,
    run: options.Run,
    config: options.Config = None,
    settings: options.Settings = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of the whole schedule. Default: 2000.")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Drawings in a step. Default: 16.")
    ] = None,
    rate: Annotated[
        float | None,
        typer.Option(help="The peak learning rate. Default: 0.0001, or 0.001 from scratch."),
    ] = None,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    start: Annotated[
        Path | None,
        typer.Option(
            metavar="RUN",
            help="The weights to start from: a run, or its checkpoint.npz or best.npz. "
            "Default: the shipped.",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.")
    ] = False,
    drawings: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Unlabelled pictures of one structure each. Repeatable."
        ),
    ] = None,
    teacher: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="The reader that labels them. Default: the start."),
    ] = None,
    font: options.Font = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep clean drawings here for reuse.")
    ] = None,
    replay: options.Replay = 0,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**32 - 1, help="Fixes every random choice. Default: 0."),
    ] = None,
    workers: options.Workers = None,
    progress: options.Progress = None,
) -> None:
    """Train the reader on synthetic drawings of the molecules. Run it again to go on."""
    if start and from_scratch:
        raise ValueError("give --start or --from-scratch, not both")
    options.use_onednn()
    from molxlate.reader.train.config import make_config

    flags = {"steps": steps, "batch_size": batch_size, "rate": rate, "seed": seed}
    changes = options.changes_of(settings) | {n: v for n, v in flags.items() if v is not None}
    chosen = make_config(config, **changes)  # any mistake is found before the slow start
    from molxlate.reader.train.run import train_reader

    with exported_after(run):
        train_reader(
            molecules,
            run,
            chosen,
            minutes=minutes,
            finish_in_time=finish_in_time,
            start=None if from_scratch else start or SHIPPED,
            drawings=drawings or (),
            teacher=teacher,
            fonts=font or (),
            cache=cache,
            replay=replay,
            workers=workers,
            progress=options.wants_progress(progress),
        )
