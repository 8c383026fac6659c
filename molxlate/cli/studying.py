"""What the commands of the three studies share."""

from pathlib import Path
from typing import Annotated, Any

import typer

ConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE.yml", help="Changes to the default settings.")
]
TrainedArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A trained run's folder.")]
LimitOption = Annotated[int, typer.Option(min=1, help="Take so many, from the top of the list.")]


def study_app(name: str, summary: str) -> typer.Typer:
    return typer.Typer(name=name, help=summary, no_args_is_help=True)


def changes_of(settings: list[str] | None) -> dict[str, Any]:
    from molxlate.nn.config import parse_settings

    return parse_settings(settings or ())
