"""`molxlate finetune`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.cli.export_reader import export_if_possible
from molxlate.cli.options import (
    AllowMissingOption,
    FinishInTimeOption,
    MinutesOption,
    ProgressOption,
    RunArgument,
    SeedOption,
    StartOption,
    StepsOption,
    WorkersOption,
    wants_progress,
)
from molxlate.core.extras import needing
from molxlate.io.locks import claimed_folder
from molxlate.reader.folder import SHIPPED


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
    allow_missing: AllowMissingOption = False,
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
        export_if_possible(run)
