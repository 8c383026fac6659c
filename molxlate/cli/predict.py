"""`molxlate predict`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli.errors import SOME_FAILED, reported_errors
from molxlate.cli.models import chosen_model
from molxlate.cli.options import (
    AcceleratorOption,
    BeamsOption,
    ClusterOption,
    GroupsOption,
    MinConfidenceOption,
    ModelOption,
    ProgressOption,
    RefineOption,
    RerankOption,
    TimeoutOption,
    WorkersOption,
)
from molxlate.core.streams import is_terminal
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.results.options import MIN_CONFIDENCE


@reported_errors()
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
    model: ModelOption = None,
    rerank: RerankOption = None,
    beams: BeamsOption = None,
    refine: RefineOption = False,
    groups: GroupsOption = None,
    min_confidence: MinConfidenceOption = MIN_CONFIDENCE,
    workers: WorkersOption = None,
    timeout: TimeoutOption = TIMEOUT,
    cluster: ClusterOption = None,
    accelerator: AcceleratorOption = False,
    progress: ProgressOption = None,
) -> None:
    """Read drawings of molecules. The exit status is 1 if any row has an error.

    With --output, the same command goes on where it was stopped.
    """
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    if progress is None:
        rows_scroll_past = output is None and is_terminal(sys.stdout)
        progress = is_terminal(sys.stderr) and not rows_scroll_past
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
        progress=progress,
    )
    if output or summary.rows > 1 or summary.passed_over:
        typer.echo(summary, err=True)
    if summary.failed:
        raise typer.Exit(SOME_FAILED)
