"""The `molxlate` command."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from molxlate.cli.errors import reported_errors
from molxlate.core.version import __version__

# In the order of --help. A command is the function of its name, in the module of that name.
_COMMANDS = (
    *("predict", "extract", "submit", "blend", "evaluate", "report", "serve"),
    *("synth", "preprocess", "pseudo-label", "train", "ablate"),
    *("train-reader", "finetune", "export-reader"),
    *("label-pages", "train-detector", "kaggle"),
)
_STUDIES = "embed", "match", "ask"  # each module's `app` holds several commands


class _LazyCommands(TyperGroup):
    """Imports a command's module only when it is asked for, so that `predict` starts quickly."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [*_COMMANDS, *_STUDIES]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        names = self.list_commands(ctx)
        # For a mistyped name, Typer suggests the nearest of those that are loaded.
        for name in [cmd_name] if cmd_name in names else names:
            self.commands[name] = _load(name)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: Any) -> Any:
        with reported_errors():
            return super().invoke(ctx)


def _load(command: str) -> Any:
    name = command.replace("-", "_")
    module = import_module(f"molxlate.cli.{name}")
    if command in _STUDIES:
        return typer.main.get_group(module.app)
    single = typer.Typer(add_completion=False)
    single.command(command)(getattr(module, name))
    return typer.main.get_command(single)


app = typer.Typer(
    cls=_LazyCommands,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
