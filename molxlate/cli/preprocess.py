"""`molxlate preprocess`."""

import math
import re
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import conclude
from molxlate.core.extras import needing
from molxlate.parallel.cores import use_one_thread

Size = Annotated[
    str | None,
    typer.Option(metavar="HxW", help="Multiples of 32. Default: what fits 99% of drawings."),
]
Minutes = Annotated[
    float, typer.Option(show_default=False, help="Stop after this long; the same command goes on.")
]


@needing("train")
def preprocess(
    data: Annotated[Path, typer.Argument(help="The competition's folder, or one from synth.")],
    records: Annotated[Path, typer.Argument(help="The folder to write.")],
    validation: Annotated[
        float, typer.Option(metavar="FRACTION", help="The share of labelled images to hold out.")
    ] = 0.01,
    size: Size = None,
    minutes: Minutes = math.inf,
    resume_from: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="An earlier output to go on from. It is only read."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="Take a sample of this many labelled images, and as many tests."),
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Remove the records that are there, and start over.")
    ] = False,
    allow_missing: options.AllowMissing = False,
    workers: options.Workers = None,
    progress: options.Progress = None,
) -> None:
    """Clean the images, and write them with their labels as TFRecords. Run it again to go on."""
    use_one_thread()
    from molxlate.translator.data.preprocess import preprocess

    summary = preprocess(
        data,
        records,
        validation=validation,
        size=height_and_width(size),
        overwrite=overwrite,
        resume_from=resume_from,
        minutes=minutes,
        workers=workers,
        progress=options.wants_progress(progress),
        limit=limit,
        allow_missing=allow_missing,
    )
    conclude(summary, finished=summary.finished)


def height_and_width(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (sides := re.fullmatch(r"(\d+)[xX](\d+)", text)):
        raise ValueError(f"--size is a height and a width, such as 256x448, not {text}")
    return int(sides[1]), int(sides[2])
