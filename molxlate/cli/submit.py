"""`molxlate submit`."""

import math
import os
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli.errors import conclude, reported_errors
from molxlate.cli.models import chosen_model
from molxlate.cli.options import (
    AcceleratorOption,
    AllowMissingOption,
    BeamsOption,
    ClusterOption,
    ModelOption,
    ProgressOption,
    RefineOption,
    RerankOption,
    TimeoutOption,
    WorkersOption,
    wants_progress,
)
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT


@reported_errors()
def submit(
    data: Annotated[Path, typer.Argument(help="The folder with test/ and sample_submission.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "submission.csv"
    ),
    model: ModelOption = None,
    rerank: RerankOption = None,
    beams: BeamsOption = None,
    refine: RefineOption = False,
    records: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="What preprocess wrote, for a translator to read faster."
        ),
    ] = None,
    allow_missing: AllowMissingOption = False,
    minutes: Annotated[
        float, typer.Option(min=0, show_default=False, help="Stop reading after this long.")
    ] = math.inf,
    resume_from: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="An earlier output's folder, to take its rows from."),
    ] = None,
    workers: WorkersOption = None,
    timeout: TimeoutOption = TIMEOUT,
    cluster: ClusterOption = None,
    accelerator: AcceleratorOption = False,
    progress: ProgressOption = None,
) -> None:
    """Write a submission for the competition: an InChI for every test image.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    summary = molxlate.submit(
        data,
        output,
        model=chosen_model(model, rerank, beams, refine),
        workers=workers,
        timeout=timeout,
        cluster=cluster,
        accelerator=accelerator,
        allow_missing=allow_missing,
        progress=wants_progress(progress),
        records=records,
        minutes=minutes,
        resume_from=resume_from,
    )
    conclude(summary, finished=summary.finished)
