"""The command that trains a translator."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import TIME_IS_UP, needing, reported_errors
from molxlate.cli.training import FinishInTimeOption, MinutesOption, RunArgument

SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change one setting. Repeatable."),
]


@reported_errors()
@needing("train")
def train(
    records: Annotated[
        Path, typer.Argument(help="What preprocess wrote, or a list of molecules to draw.")
    ],
    run: RunArgument,
    preset: Annotated[
        str | None, typer.Option(help="tiny, small, base or big. Default: small.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of the schedule. Default: the preset's.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.yml", help="Changes to the preset.")
    ] = None,
    settings: SetOption = None,
    minutes: MinutesOption = None,
    finish_in_time: FinishInTimeOption = False,
    resume_from: Annotated[
        Path | None, typer.Option(metavar="RUN", help="An earlier run to go on from; only read.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep a fixed trunk's features here.")
    ] = None,
) -> None:
    """Train a translator on every device.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    from molxlate.training.config import parse_settings
    from molxlate.translator.config import make_config

    changes = parse_settings(settings or ()) | ({"steps": steps} if steps else {})
    chosen = make_config(
        preset, config, **changes
    )  # a mistake in it is found before the slow start
    from molxlate.translator.training import train_translator

    summary = train_translator(
        records,
        run,
        chosen,
        minutes=math.inf if minutes is None else minutes,
        finish_in_time=finish_in_time,
        resume_from=resume_from,
        cache=cache,
    )
    typer.echo(f"{summary}\nto read with it: molxlate predict --model {run} PATH", err=True)
    if not summary.finished:
        raise typer.Exit(TIME_IS_UP)
