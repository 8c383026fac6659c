"""`molxlate train-reader`."""

import math
import os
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
    steps: options.Steps = 2000,
    batch_size: Annotated[int, typer.Option(min=1, help="Drawings in a step.")] = 16,
    rate: Annotated[
        float | None,
        typer.Option(help="The peak learning rate. Default: 0.0001, or 0.001 from scratch."),
    ] = None,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    start: options.Start = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.")
    ] = False,
    font: options.Font = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep clean drawings here for reuse.")
    ] = None,
    replay: options.Replay = 0,
    seed: options.Seed = 0,
) -> None:
    """Train the reader on synthetic drawings of the molecules. Run it again to go on."""
    if start and from_scratch:
        raise ValueError("give --start or --from-scratch, not both")
    # TensorFlow reads this on import. oneDNN is quick here, where every batch has one shape.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    from molxlate.reader.train.run import train_reader

    with exported_after(run):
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
