"""`molxlate serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.cli.errors import reported_errors
from molxlate.cli.models import chosen_model
from molxlate.cli.options import (
    BeamsOption,
    GroupsOption,
    MinConfidenceOption,
    ModelOption,
    RefineOption,
    RerankOption,
)
from molxlate.core.extras import needing
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.results.options import MIN_CONFIDENCE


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
