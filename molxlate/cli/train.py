"""`molxlate train`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.cli.models import HOW_TO_READ
from molxlate.core.extras import needing


@needing("train")
def train(
    records: options.Records,
    run: options.Run,
    preset: Annotated[
        str | None, typer.Option(help="tiny, small, base or big. Default: small.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of the schedule. Default: the preset's.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.yml", help="Changes to the preset.")
    ] = None,
    settings: options.Settings = None,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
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
    from molxlate.translator.config import make_config

    changes = options.changes_of(settings) | ({"steps": steps} if steps else {})
    chosen = make_config(preset, config, **changes)  # any mistake is found before the slow start
    from molxlate.translator.train.run import train_translator

    summary = train_translator(
        records,
        run,
        chosen,
        minutes=minutes,
        finish_in_time=finish_in_time,
        resume_from=resume_from,
        cache=cache,
    )
    conclude(f"{summary}\n{HOW_TO_READ.format(run)}", finished=summary.finished)
