"""The arguments and options that several commands share."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from molxlate.core.streams import is_terminal

# Choosing a model
Model = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="RUN",
        help="A training run's folder, or builtin:translator; several translators make an "
        "ensemble. "
        "Default: the shipped reader.",
    ),
]
Rerank = Annotated[
    list[Path] | None,
    typer.Option(metavar="RUN", help="A translator or a match run, to weigh the candidates."),
]
Beams = Annotated[
    int | None, typer.Option(min=1, max=64, help="A translator's beams; 1 is greedy. Default: 4.")
]
Refine = Annotated[
    bool, typer.Option("--refine", help="Use a translator's refiner instead of beams.")
]

# Reading
Groups = Annotated[
    Path | None,
    typer.Option(metavar="TABLE", help="More abbreviations, in the columns name and SMILES."),
]
MinConfidence = Annotated[
    float,
    typer.Option(min=0, max=1, help="Withhold an answer below this confidence; 0 gives them all."),
]
Timeout = Annotated[
    float,
    typer.Option(
        metavar="SECONDS", help="Give up on an image or a page after this long; inf never does."
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Read on the Dask cluster that has this scheduler."),
]
Accelerator = Annotated[
    bool, typer.Option("--accelerator/--no-accelerator", help="Run the reader on a GPU or TPU.")
]

# Any long job
Workers = Annotated[
    int | None,
    typer.Option(min=1, help="The most processes to use. Default: one for each usable core."),
]
Progress = Annotated[
    bool | None,
    typer.Option("--progress/--no-progress", help="Show a progress bar. Default: in a terminal."),
]
AllowMissing = Annotated[
    bool,
    typer.Option(
        "--allow-missing", help="Go on even if over 1% of the images are missing or unreadable."
    ),
]

# Drawing and training
Molecules = Annotated[
    Path, typer.Argument(help="SMILES or InChIs, one a line or in a column; may be gzipped.")
]
Records = Annotated[
    Path, typer.Argument(help="What preprocess wrote, or a list of molecules to draw.")
]
Run = Annotated[Path, typer.Argument(help="A new folder, or a run to go on with.")]
Font = Annotated[
    list[Path] | None,
    typer.Option(
        help="A font, or a folder of fonts, to add to the built-in ones. Repeatable. "
        "A font in a folder named handwriting is used by the hand style alone."
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]
Steps = Annotated[int, typer.Option(min=1, help="The length of the whole schedule.")]
Minutes = Annotated[
    float,
    typer.Option(
        show_default=False, help="Stop after training this long; the same command goes on."
    ),
]
FinishInTime = Annotated[
    bool, typer.Option("--finish-in-time", help="Fit the whole schedule into --minutes.")
]
Replay = Annotated[
    int, typer.Option(min=0, help="Rather than wait for a batch, reuse one of the last N.")
]
Start = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="The weights to start from. Default: the shipped."),
]
Cache = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Keep a fixed trunk's features here.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change one setting. Repeatable."),
]

# The studies
TrainedRun = Annotated[Path, typer.Argument(metavar="RUN", help="A trained run's folder.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE.yml", help="Changes to the default settings.")
]
Limit = Annotated[int, typer.Option(min=1, help="Take so many, from the top of the list.")]


def wants_progress(option: bool | None, *, prints_rows: bool = False) -> bool:
    rows_scroll_past = prints_rows and is_terminal(sys.stdout)
    return is_terminal(sys.stderr) and not rows_scroll_past if option is None else option


def changes_of(settings: list[str] | None) -> dict[str, Any]:
    from molxlate.nn.config import parse_settings

    return parse_settings(settings or ())


def use_onednn() -> None:
    """Before `molxlate.nn` is imported. It is slow over each new shape, but training has few."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
