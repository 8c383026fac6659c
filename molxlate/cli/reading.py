"""The commands that read drawings and score the results."""

import json
import math
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli.choosing import BeamsOption, ModelOption, RefineOption, RerankOption, chosen_model
from molxlate.cli.errors import SOME_FAILED, conclude, reported_errors
from molxlate.core.streams import is_terminal
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.results.options import MIN_CONFIDENCE

GroupsOption = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="More abbreviations, in the columns name and SMILES."),
]
MinConfidenceOption = Annotated[
    float,
    typer.Option(min=0, max=1, help="Withhold an answer below this confidence; 0 gives them all."),
]
WorkersOption = Annotated[
    int | None,
    typer.Option(min=1, help="The most processes to use. Default: one for each usable core."),
]
TimeoutOption = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Give up on an image after this long; inf never does."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read on the Dask cluster that has this scheduler."),
]
AcceleratorOption = Annotated[
    bool, typer.Option("--accelerator/--no-accelerator", help="Run the reader on a GPU or TPU.")
]
ProgressOption = Annotated[
    bool | None,
    typer.Option("--progress/--no-progress", help="Show a progress bar. Default: in a terminal."),
]


def wants_progress(option: bool | None) -> bool:
    return is_terminal(sys.stderr) if option is None else option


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
    allow_missing: Annotated[
        bool,
        typer.Option(
            "--allow-missing", help="Go on even if over 1% of the images are missing or unreadable."
        ),
    ] = False,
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


@reported_errors()
def evaluate(
    predictions: Annotated[Path, typer.Argument(help="A table with image_id and InChI.")],
    labels: Annotated[Path, typer.Argument(help="The true InChIs, in the same columns.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    check_all: Annotated[
        bool, typer.Option("--check-all", help="Check every wrong answer's validity, not a sample.")
    ] = False,
    workers: WorkersOption = None,
) -> None:
    """Score predictions against labels. A missing prediction counts as wrong."""
    evaluation = molxlate.evaluate(predictions, labels, workers=workers, check_all=check_all)
    typer.echo(json.dumps(asdict(evaluation), indent=2) if as_json else evaluation)
