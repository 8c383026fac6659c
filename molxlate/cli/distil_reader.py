"""`molxlate distil-reader`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.export_reader import exported_after
from molxlate.core.extras import needing
from molxlate.reader.folder import SHIPPED


@needing("train")
def distil_reader(
    molecules: options.Molecules,
    run: options.Run,
    teacher: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The reader to copy. Default: the shipped.")
    ] = None,
    steps: options.Steps = 8000,
    rate: Annotated[float, typer.Option(help="The peak learning rate.")] = 7e-4,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    font: options.Font = None,
    replay: options.Replay = 0,
    seed: options.Seed = 0,
) -> None:
    """Copy a reader, and train the small networks that let it read easy drawings sooner."""
    from molxlate.reader.train import distillation

    with exported_after(run):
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
