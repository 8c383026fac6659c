"""`molxlate predict`."""

from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli import options
from molxlate.cli.errors import SOME_FAILED
from molxlate.cli.models import chosen_model
from molxlate.parallel.cores import use_one_thread
from molxlate.results.options import MIN_CONFIDENCE


def predict(
    paths: Annotated[
        list[Path],
        # An unreadable file gets a row, like any other bad file.
        typer.Argument(readable=False, help="Image files, or folders to search recursively."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .tsv, .sdf or .jsonl file. Default: print."),
    ] = None,
    model: options.Model = None,
    rerank: options.Rerank = None,
    beams: options.Beams = None,
    refine: options.Refine = False,
    groups: options.Groups = None,
    min_confidence: options.MinConfidence = MIN_CONFIDENCE,
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT,
    cluster: options.Cluster = None,
    accelerator: options.Accelerator = False,
    progress: options.Progress = None,
) -> None:
    """Read drawings of molecules. The exit status is 1 if any row has an error.

    With --output, the same command goes on where it was stopped.
    """
    use_one_thread()
    summary = molxlate.predict(
        paths,
        output,
        model=chosen_model(model, rerank, beams, refine),
        groups=groups,
        min_confidence=min_confidence,
        workers=workers,
        timeout=timeout,
        cluster=cluster,
        accelerator=accelerator,
        progress=options.wants_progress(progress, prints_rows=output is None),
    )
    if output or summary.rows > 1 or summary.passed_over:
        typer.echo(summary, err=True)
    if summary.failed:
        raise typer.Exit(SOME_FAILED)
