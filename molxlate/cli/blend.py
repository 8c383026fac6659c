"""`molxlate blend`."""

from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options


def blend(
    submissions: Annotated[
        list[Path], typer.Argument(help="Tables with image_id and InChI, the best first.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    weight: Annotated[
        list[float] | None,
        typer.Option(help="Give it once for each file, in their order. Default: equal weights."),
    ] = None,
    sample: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="sample_submission.csv, for its order. Default: the first file's."
        ),
    ] = None,
    workers: options.Workers = None,
) -> None:
    """Blend submissions: for each image, the answer of least expected distance from the others."""
    from molxlate.api.blend import blend

    summary = blend(submissions, output, weights=weight or None, sample=sample, workers=workers)
    typer.echo(summary, err=True)
