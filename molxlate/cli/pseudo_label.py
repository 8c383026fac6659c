"""`molxlate pseudo-label`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.api.jobs import TIMEOUT
from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.cli.models import chosen_model
from molxlate.cli.preprocess import Minutes, Size, height_and_width
from molxlate.core.extras import needing
from molxlate.parallel.cores import use_one_thread


@needing("train")
def pseudo_label(
    data: Annotated[Path, typer.Argument(help="The folder with test/ and sample_submission.csv.")],
    records: Annotated[Path, typer.Argument(help="The folder to write.")],
    model: options.Model = None,
    beams: options.Beams = None,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out the readings below this confidence.")
    ] = 0.9,
    size: Size = None,
    like: Annotated[
        Path | None, typer.Option(metavar="RECORDS", help="Take the size of these records.")
    ] = None,
    minutes: Minutes = math.inf,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Write the records again, from the kept readings.")
    ] = False,
    allow_missing: options.AllowMissing = False,
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT,
    accelerator: options.Accelerator = False,
    progress: options.Progress = None,
) -> None:
    """Make model-labelled records from confident readings of the test images.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    use_one_thread()
    from molxlate.api.pseudo_label import pseudo_label

    summary = pseudo_label(
        data,
        records,
        model=chosen_model(model, None, beams, False),
        min_confidence=min_confidence,
        size=height_and_width(size),
        like=like,
        minutes=minutes,
        overwrite=overwrite,
        allow_missing=allow_missing,
        workers=workers,
        progress=options.wants_progress(progress),
        timeout=timeout,
        accelerator=accelerator,
    )
    conclude(summary, finished=summary.finished)
