"""`molxlate report`."""

from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.cli import options
from molxlate.parallel.cores import use_one_thread


def report(
    predictions: Annotated[Path, typer.Argument(help="A file that predict or extract wrote.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    labels: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="The true molecules, as image_id and InChI."),
    ] = None,
    reactions: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The reactions that extract wrote.")
    ] = None,
    pictures: Annotated[
        int, typer.Option(help="Give pictures to this many rows: those that most need a look.")
    ] = 200,
    skip: Annotated[int, typer.Option(help="First pass over this many of those rows.")] = 0,
    images: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where the files are, if not at their paths."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run that read the rows.")
    ] = None,
    groups: options.Groups = None,
    workers: options.Workers = None,
) -> None:
    """Write a web page with each drawing beside its molecule, and each page with its boxes."""
    use_one_thread()
    summary = molxlate.report(
        predictions,
        output,
        labels=labels,
        reactions=reactions,
        pictures=pictures,
        skip=skip,
        images=images,
        model=model,
        groups=groups,
        workers=workers,
    )
    typer.echo(summary, err=True)
