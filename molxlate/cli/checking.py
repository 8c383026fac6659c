"""The commands for checking results by eye."""

import os
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.cli.choosing import BeamsOption, ModelOption, RefineOption, RerankOption, chosen_model
from molxlate.cli.errors import reported_errors
from molxlate.cli.reading import GroupsOption, MinConfidenceOption, WorkersOption
from molxlate.core.extras import needing
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.results.options import MIN_CONFIDENCE


@reported_errors()
def report(
    predictions: Annotated[Path, typer.Argument(help="A file that predict wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    labels: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="The true molecules, as image_id and InChI."),
    ] = None,
    pictures: Annotated[
        int, typer.Option(help="Give pictures to this many rows: those that most need a look.")
    ] = 200,
    skip: Annotated[int, typer.Option(help="First pass over this many of those rows.")] = 0,
    images: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where the drawings are, if not at their paths."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run that predict was given.")
    ] = None,
    groups: GroupsOption = None,
    workers: WorkersOption = None,
) -> None:
    """Write a web page with each drawing beside its molecule, least confident first."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    summary = molxlate.report(
        predictions,
        output,
        labels=labels,
        pictures=pictures,
        skip=skip,
        images=images,
        model=model,
        groups=groups,
        workers=workers,
    )
    typer.echo(summary, err=True)


@reported_errors()
def serve(
    model: ModelOption = None,
    rerank: RerankOption = None,
    beams: BeamsOption = None,
    refine: RefineOption = False,
    groups: GroupsOption = None,
    min_confidence: MinConfidenceOption = MIN_CONFIDENCE,
    study: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="A run of embed or ask, to try in its tab. Repeatable."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback lets others in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 7860,
) -> None:
    """Run an app in which to drop or paste a drawing, and its HTTP API."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    chosen = chosen_model(model, rerank, beams, refine)
    with needing("app"):
        molxlate.serve(
            model=chosen,
            groups=groups,
            min_confidence=min_confidence,
            studies=study or (),
            host=host,
            port=port,
        )
