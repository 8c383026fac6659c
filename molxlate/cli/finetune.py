"""`molxlate finetune`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.export_reader import exported_after
from molxlate.core.extras import needing
from molxlate.reader.folder import SHIPPED


@needing("train")
def finetune(
    data: Annotated[
        Path, typer.Argument(help="Images with labels.csv, or the competition's folder.")
    ],
    run: options.Run,
    limit: Annotated[
        int, typer.Option(min=1, help="Take a random sample of at most this many pairs.")
    ] = 20_000,
    steps: options.Steps = 2000,
    batch_size: Annotated[
        int, typer.Option(min=2, help="Drawings in a step: half yours, half synthetic.")
    ] = 8,
    rate: Annotated[float, typer.Option(help="The peak learning rate.")] = 1e-4,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    start: options.Start = None,
    seed: options.Seed = 0,
    allow_missing: options.AllowMissing = False,
    workers: options.Workers = None,
    progress: options.Progress = None,
) -> None:
    """Fine-tune the reader on your own images and their InChIs. Run it again to go on."""
    from molxlate.reader.train.finetune.run import finetune_reader

    with exported_after(run):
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
            progress=options.wants_progress(progress),
            allow_missing=allow_missing,
        )
