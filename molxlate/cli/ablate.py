"""`molxlate ablate`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.core.extras import needing


@needing("train")
def ablate(
    records: options.Records,
    folder: Annotated[Path, typer.Argument(help="A new folder, or an ablation to go on with.")],
    config: Annotated[
        Path, typer.Option(metavar="FILE.yml", help="The base config, the factors and the seeds.")
    ],
    drawings: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Images with a labels.csv, to score on as well."),
    ] = None,
    minutes: options.Minutes = math.inf,
    workers: Annotated[
        int, typer.Option(min=1, help="On a CPU, train so many runs at once, a core each.")
    ] = 1,
    resume_from: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="An earlier ablation to go on from; only read."),
    ] = None,
    cache: options.Cache = None,
) -> None:
    """Change one factor of the translator at a time, and write a row for each run.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    options.use_onednn()
    from molxlate.ablation import runner

    summary = runner.ablate(
        records,
        folder,
        config,
        drawings=drawings,
        cache=cache,
        minutes=minutes,
        workers=workers,
        resume_from=resume_from,
        report=typer.echo,
    )
    conclude(summary, finished=summary.finished)
