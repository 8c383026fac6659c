"""`molxlate evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import molxlate
from molxlate.cli import options


def evaluate(
    predictions: Annotated[Path, typer.Argument(help="A table with image_id and InChI.")],
    labels: Annotated[Path, typer.Argument(help="The true InChIs, in the same columns.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    check_all: Annotated[
        bool, typer.Option("--check-all", help="Check every wrong answer's validity, not a sample.")
    ] = False,
    workers: options.Workers = None,
) -> None:
    """Score predictions against labels. A missing prediction counts as wrong."""
    evaluation = molxlate.evaluate(predictions, labels, workers=workers, check_all=check_all)
    typer.echo(json.dumps(asdict(evaluation), indent=2) if as_json else evaluation)
