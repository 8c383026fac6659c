"""`molxlate kaggle`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from molxlate.core.extras import needing


@needing("efficientnet")
def kaggle(
    user: Annotated[str, typer.Argument(help="Your Kaggle user name.")],
    out: Annotated[Path, typer.Argument(help="A new folder to write.")] = Path("build/kaggle"),
    checkout: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The checkout, with notebooks/ and kaggle/.")
    ] = Path(),
    parts: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=N", help="Make N kernels of a notebook, each resuming from the last."
        ),
    ] = None,
    dataset: Annotated[
        bool, typer.Option(help="Also download and build the dataset of wheels and weights.")
    ] = True,
) -> None:
    """Build the folders for the Kaggle CLI, and print the commands that upload them."""
    from molxlate.notebook.bundle import DATASET, build_for_kaggle

    counts = dict(map(_name_and_count, parts or []))
    folders = build_for_kaggle(user, out, checkout=checkout, parts=counts, dataset=dataset)
    typer.echo("Upload in this order, each once its inputs have finished on Kaggle:", err=True)
    for folder in folders:
        action = "datasets create" if folder.name == DATASET else "kernels push"
        typer.echo(f"kaggle {action} -p {shlex.quote(folder.as_posix())}")


def _name_and_count(text: str) -> tuple[str, int]:
    name, _, count = text.partition("=")
    if not count.isdecimal():
        raise ValueError(f"--parts takes a notebook and a number, such as train=3, not {text}")
    return name, int(count)
