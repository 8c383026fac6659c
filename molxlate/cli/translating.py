"""The commands that train and ablate a translator."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli.errors import conclude, reported_errors
from molxlate.cli.training import FinishInTimeOption, MinutesOption, RunArgument
from molxlate.core.extras import needing

RecordsArgument = Annotated[
    Path, typer.Argument(help="What preprocess wrote, or a list of molecules to draw.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change one setting. Repeatable."),
]


@reported_errors()
@needing("train")
def train(
    records: RecordsArgument,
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
    minutes: MinutesOption = math.inf,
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
    from molxlate.nn.config import parse_settings
    from molxlate.translator.config import make_config

    changes = parse_settings(settings or ()) | ({"steps": steps} if steps else {})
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
    conclude(
        f"{summary}\nto read with it: molxlate predict --model {run} PATH",
        finished=summary.finished,
    )


@reported_errors()
@needing("train")
def ablate(
    records: RecordsArgument,
    folder: Annotated[Path, typer.Argument(help="A new folder, or a study to go on with.")],
    config: Annotated[
        Path, typer.Option(metavar="FILE.yml", help="The base config, the factors and the seeds.")
    ],
    minutes: MinutesOption = math.inf,
    workers: Annotated[
        int, typer.Option(min=1, help="On a CPU, train so many runs at once, a core each.")
    ] = 1,
    resume_from: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="An earlier study to go on from; only read."),
    ] = None,
) -> None:
    """Change one factor of the translator at a time, and write a row for each run.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    from molxlate.ablation import runner

    summary = runner.ablate(
        records,
        folder,
        config,
        minutes=minutes,
        workers=workers,
        resume_from=resume_from,
        report=typer.echo,
    )
    conclude(summary, finished=summary.finished)
