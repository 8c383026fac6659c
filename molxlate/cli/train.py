"""`molxlate train`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.cli.models import HOW_TO_READ
from molxlate.core.extras import needing
from molxlate.core.paths import StrPath
from molxlate.translator.folder import is_translator


@needing("train")
def train(
    records: options.Records,
    run: options.Run,
    preset: Annotated[
        str | None, typer.Option(help="tiny, small, base, big or original. Default: small.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="The length of the schedule. Default: the preset's.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.yml", help="Changes to the preset.")
    ] = None,
    settings: options.Settings = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            metavar="RUN",
            help="Begin with the weights of a run, or of builtin:translator. "
            "Its settings, at a quarter of its rate, are the default.",
        ),
    ] = None,
    mix: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=WEIGHT",
            help="More records or molecules, weighed against 1 for the first. Repeatable.",
        ),
    ] = None,
    minutes: options.Minutes = math.inf,
    finish_in_time: options.FinishInTime = False,
    last_leg: Annotated[
        bool,
        typer.Option("--last-leg", help="Cool the rate and finish within this call's --minutes."),
    ] = False,
    resume_from: Annotated[
        Path | None, typer.Option(metavar="RUN", help="An earlier run to go on from; only read.")
    ] = None,
    cache: options.Cache = None,
) -> None:
    """Train a translator on every device.

    The same command goes on where it was stopped. The exit status is 3 if --minutes ran out.
    """
    options.use_onednn()
    from molxlate.translator.config import make_config

    given = {"steps": steps, "start_from": start_from}
    changes = options.changes_of(settings) | {name: given[name] for name in given if given[name]}
    weights = _weights(mix or [])
    begun = next(
        (folder for folder in (run, resume_from) if folder and is_translator(folder)), None
    )
    # Any mistake is found before the slow start.
    chosen = make_config(preset, config, begun=begun, **changes)
    from molxlate.translator.train.run import train_translator

    summary = train_translator(
        records,
        run,
        chosen,
        mix=weights,
        minutes=minutes,
        finish_in_time=finish_in_time,
        last_leg=last_leg,
        resume_from=resume_from,
        cache=cache,
    )
    conclude(f"{summary}\n{HOW_TO_READ.format(run)}", finished=summary.finished)


def _weights(pairs: list[str]) -> dict[StrPath, float]:
    weights: dict[StrPath, float] = {}
    for pair in pairs:
        path, _, weight = pair.rpartition("=")
        try:
            weights[path] = weights.get(path, 0) + float(weight if path else "")
        except ValueError:
            raise ValueError(f"--mix takes PATH=WEIGHT, such as pseudo=0.5, not {pair}") from None
    return weights
