"""`molxlate distil-reader`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.cli.export_reader import export_if_possible
from molxlate.cli.options import (
    FinishInTimeOption,
    FontOption,
    MinutesOption,
    MoleculesArgument,
    ReplayOption,
    RunArgument,
    SeedOption,
    StepsOption,
)
from molxlate.core.extras import needing
from molxlate.io.locks import claimed_folder
from molxlate.reader.folder import SHIPPED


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
        export_if_possible(run)
