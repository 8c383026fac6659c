"""`molxlate serve`."""

from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.api.jobs import TIMEOUT
from molxlate.cli import options
from molxlate.cli.models import chosen_model
from molxlate.core.extras import needing
from molxlate.parallel.cores import use_one_thread
from molxlate.results.options import MIN_CONFIDENCE


def serve(
    model: options.Model = None,
    rerank: options.Rerank = None,
    beams: options.Beams = None,
    refine: options.Refine = False,
    groups: options.Groups = None,
    min_confidence: options.MinConfidence = MIN_CONFIDENCE,
    study: Annotated[
        list[Path] | None,
        typer.Option(metavar="RUN", help="A run of embed or ask, to try in its tab. Repeatable."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback lets others in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 7860,
    editor: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A copy of the JSME editor, to redraw molecules in."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Pages of one file that are read at once. Default: up to 4."),
    ] = None,
    timeout: options.Timeout = TIMEOUT,
) -> None:
    """Run an app that turns documents and drawings into a checked table, and its HTTP API."""
    use_one_thread()
    chosen = chosen_model(model, rerank, beams, refine)
    with needing("app"):
        molxlate.serve(
            model=chosen,
            groups=groups,
            min_confidence=min_confidence,
            studies=study or (),
            host=host,
            port=port,
            editor=editor,
            workers=workers,
            timeout=timeout,
        )
