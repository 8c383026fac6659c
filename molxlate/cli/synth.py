"""`molxlate synth`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import reported_errors
from molxlate.cli.options import (
    FontOption,
    MoleculesArgument,
    ProgressOption,
    SeedOption,
    WorkersOption,
    wants_progress,
)
from molxlate.core.extras import needing
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT


@reported_errors()
@needing("synth")
def synth(
    molecules: MoleculesArgument,
    data: Annotated[Path, typer.Argument(help="The folder to write.")],
    test: Annotated[
        float, typer.Option(metavar="FRACTION", help="The share to set aside as test/.")
    ] = 0.0,
    style: Annotated[
        str, typer.Option(help="competition, indigo, rdkit, pen, database, hand or mixed.")
    ] = "competition",
    seed: SeedOption = 0,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Take only this many, from the top of the list.")
    ] = None,
    font: FontOption = None,
    column: Annotated[
        str | None, typer.Option(help="The molecules' column. Default: SMILES or InChI.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Remove what synth wrote there, and draw afresh.")
    ] = False,
    workers: WorkersOption = None,
    progress: ProgressOption = None,
) -> None:
    """Draw each listed molecule once, in the competition's layout. Run it again to go on."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    from molxlate.synth import dataset

    summary = dataset.synth(
        molecules,
        data,
        style=style,
        test=test,
        seed=seed,
        limit=limit,
        fonts=font or (),
        column=column,
        overwrite=overwrite,
        workers=workers,
        progress=wants_progress(progress),
    )
    typer.echo(summary, err=True)
