"""The `molxlate` command."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from molxlate.cli import checking, hosting, preprocessing, reading, training, translating
from molxlate.core.version import __version__

_STUDIES = {"embed": "embedding", "match": "matching", "ask": "asking"}  # and their modules


class _Commands(TyperGroup):
    """A study's commands are built only when they are asked for, so `predict` does not wait."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [*super().list_commands(ctx), *_STUDIES]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _STUDIES:
            return super().get_command(ctx, cmd_name)
        return typer.main.get_group(import_module(f"molxlate.cli.{_STUDIES[cmd_name]}").app)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(reading.predict)
app.command()(reading.submit)
app.command()(reading.evaluate)
app.command()(checking.report)
app.command()(checking.serve)
app.command()(training.synth)
app.command()(preprocessing.preprocess)
app.command()(translating.train)
app.command()(translating.ablate)
app.command()(training.train_reader)
app.command()(training.finetune)
app.command()(training.distil_reader)
app.command()(training.export_reader)
app.command()(hosting.kaggle)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"molxlate {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn drawings of molecules into InChIs."""
