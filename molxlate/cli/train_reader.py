"""`molxlate train-reader`."""

import math
import os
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
    StartOption,
    StepsOption,
)
from molxlate.core.extras import needing
from molxlate.io.locks import claimed_folder
from molxlate.reader.folder import SHIPPED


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
    # TensorFlow reads this on import. oneDNN is quick here, where every batch has one shape.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    from molxlate.reader.train.run import train_reader

    with claimed_folder(run, "training"):
        train_reader(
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
        export_if_possible(run)
