"""`molxlate train-detector`."""

import math
import os
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.core.extras import needing


@needing("train")
def train_detector(
    molecules: options.Molecules,
    run: options.Run,
    pages: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The pages/ that `label-pages` wrote.")
    ] = None,
    steps: options.Steps = 5000,
    rate: Annotated[float, typer.Option(help="The peak learning rate.")] = 1e-3,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from random weights.")
    ] = False,
    font: options.Font = None,
    seed: options.Seed = 0,
) -> None:
    """Train the page detector on synthetic pages, and on real ones. Run it again to go on."""
    # TensorFlow reads these on import. Only it can export the network.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    options.use_onednn()
    from molxlate.documents.finding.detector import SHIPPED
    from molxlate.documents.train.run import train_detector

    train_detector(
        molecules,
        run,
        pages=pages,
        steps=steps,
        rate=rate,
        minutes=minutes,
        finish_in_time=finish_in_time,
        start=None if from_scratch else SHIPPED,
        fonts=font or (),
        seed=seed,
    )
