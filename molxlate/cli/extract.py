"""`molxlate extract`."""

from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli import options
from molxlate.cli.errors import SOME_FAILED
from molxlate.parallel.cores import use_one_thread
from molxlate.results.options import MIN_CONFIDENCE


def extract(
    paths: Annotated[
        list[Path],
        # An unreadable file gets a row, like any other bad file.
        typer.Argument(readable=False, help="PDFs and pictures, or folders to search recursively."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .csv, .tsv, .sdf, .jsonl or .xlsx file. Default: print."
        ),
    ] = None,
    pages: Annotated[
        str | None, typer.Option(metavar="3-7,12", help="Of each document, from 1. Default: all.")
    ] = None,
    reactions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv, .tsv, .rdf or .jsonl file for reactions."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="RUN", help="A reader's training run. Default: the shipped reader."),
    ] = None,
    groups: options.Groups = None,
    min_confidence: options.MinConfidence = MIN_CONFIDENCE,
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT,
    cluster: options.Cluster = None,
    progress: options.Progress = None,
) -> None:
    """Find and read every structure in documents. The exit status is 1 if any row has an error.

    With --output, the same command goes on where it was stopped.
    """
    use_one_thread()
    summary = molxlate.extract_files(
        paths,
        output,
        pages=pages,
        reactions=reactions,
        model=model,
        groups=groups,
        min_confidence=min_confidence,
        workers=workers,
        timeout=timeout,
        cluster=cluster,
        progress=options.wants_progress(progress, prints_rows=output is None),
    )
    typer.echo(summary, err=True)
    if summary.failed:
        raise typer.Exit(SOME_FAILED)
