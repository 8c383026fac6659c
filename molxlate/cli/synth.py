"""`molxlate synth`."""

from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.core.extras import needing
from molxlate.parallel.cores import use_one_thread


@needing("synth")
def synth(
    molecules: options.Molecules,
    data: Annotated[Path, typer.Argument(help="The folder to write.")],
    test: Annotated[
        float, typer.Option(metavar="FRACTION", help="The share to set aside as test/.")
    ] = 0.0,
    style: Annotated[
        str,
        typer.Option(
            help="competition, indigo, rdkit, pen, journal, database, hand, cdk or mixed."
        ),
    ] = "competition",
    seed: options.Seed = 0,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Take only this many, from the top of the list.")
    ] = None,
    font: options.Font = None,
    column: Annotated[
        str | None, typer.Option(help="The molecules' column. Default: SMILES or InChI.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Remove what synth wrote there, and draw afresh.")
    ] = False,
    workers: options.Workers = None,
    progress: options.Progress = None,
) -> None:
    """Draw each listed molecule once, in the competition's layout. Run it again to go on."""
    use_one_thread()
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
        progress=options.wants_progress(progress),
    )
    typer.echo(summary, err=True)
