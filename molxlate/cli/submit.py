"""`molxlate submit`."""

import math
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.cli.models import chosen_model
from molxlate.parallel.cores import use_one_thread


def submit(
    data: Annotated[Path, typer.Argument(help="The folder with test/ and sample_submission.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "submission.csv"
    ),
    model: options.Model = None,
    rerank: options.Rerank = None,
    beams: options.Beams = None,
    refine: options.Refine = False,
    records: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="What preprocess wrote, for a translator to read faster."
        ),
    ] = None,
    allow_missing: options.AllowMissing = False,
    minutes: Annotated[
        float, typer.Option(min=0, show_default=False, help="Stop reading after this long.")
    ] = math.inf,
    resume_from: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="An earlier output's folder, to take its rows from."),
    ] = None,
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT,
    cluster: options.Cluster = None,
    accelerator: options.Accelerator = False,
    progress: options.Progress = None,
) -> None:
    """Write a submission for the competition: an InChI for every test image.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    use_one_thread()
    summary = molxlate.submit(
        data,
        output,
        model=chosen_model(model, rerank, beams, refine),
        workers=workers,
        timeout=timeout,
        cluster=cluster,
        accelerator=accelerator,
        allow_missing=allow_missing,
        progress=options.wants_progress(progress),
        records=records,
        minutes=minutes,
        resume_from=resume_from,
    )
    conclude(summary, finished=summary.finished)
