"""`molxlate embed`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import SOME_FAILED, StudyCommands, conclude
from molxlate.results.options import MIN_CONFIDENCE

app = typer.Typer(
    name="embed",
    cls=StudyCommands,
    help="Study: context vectors for texts and molecules.",
    no_args_is_help=True,
)


@app.command()
def train(
    run: options.Run,
    files: Annotated[
        list[Path] | None, typer.Argument(help="A text a line. Default: the config's data_files.")
    ] = None,
    config: options.Config = None,
    settings: options.Settings = None,
    minutes: options.Minutes = math.inf,
) -> None:
    """Train the autoencoder. The same command goes on where it was stopped."""
    from molxlate.studies.embed.config import EmbedConfig

    chosen = EmbedConfig.load(
        config, **options.changes_of(settings) | ({"data_files": files} if files else {})
    )
    from molxlate.studies.embed.train import train_embed

    summary = train_embed(run, chosen, minutes=minutes)
    conclude(summary, finished=summary.finished)


@app.command()
def vectors(
    run: options.TrainedRun,
    file: Annotated[Path, typer.Argument(help="A text a line, or a list of molecules.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON lines to write.")] = Path(
        "vectors.jsonl"
    ),
) -> None:
    """Write each line of a file with its vector. The exit status is 1 if any has none."""
    from molxlate.studies.embed.embedder import Embedder

    written, failed = Embedder.load(run).embed_file(file, output)
    typer.echo(f"{written:,} vectors are in {output}; {failed:,} lines are no molecule", err=True)
    if failed:
        raise typer.Exit(SOME_FAILED)


@app.command()
def condense(
    run: options.TrainedRun,
    file: Annotated[Path, typer.Argument(help="A text file.")],
    sentences: Annotated[int, typer.Option(min=1, help="How many to keep.")] = 3,
) -> None:
    """Print a text's key sentences."""
    from molxlate.studies.texts import read_text

    text = read_text(file)
    from molxlate.studies.embed.embedder import Embedder

    typer.echo("\n".join(Embedder.load(run).condense(text, sentences)))


@app.command()
def nearest(
    run: options.TrainedRun,
    drawing: Annotated[Path, typer.Argument(help="A picture of one molecule.")],
    library: options.Molecules,
    count: Annotated[int, typer.Option(min=1, help="How many to print.")] = 10,
    min_confidence: options.MinConfidence = MIN_CONFIDENCE,
) -> None:
    """Print the molecules of a library that lie nearest to a drawing, with their cosines."""
    from molxlate.studies.embed.embedder import Embedder
    from molxlate.studies.embed.neighbours import nearest_to_drawing

    embedder = Embedder.load(run)
    found = nearest_to_drawing(embedder, drawing, library, count, min_confidence=min_confidence)
    typer.echo(
        f"read {found.query} and searched {found.searched:,} molecules"
        + f"; {found.passed_over:,} lines are no molecule" * bool(found.passed_over),
        err=True,
    )
    typer.echo(found)


@app.command()
def evaluate(
    run: options.TrainedRun,
    file: Annotated[
        Path, typer.Argument(help="Rows of two sentences and a rating, or a list of molecules.")
    ],
    limit: options.Limit = 10_000,
) -> None:
    """Compare a run with ratings and TF-IDF or, on --limit molecules, with fingerprints."""
    from molxlate.studies.embed.embedder import Embedder
    from molxlate.studies.embed.evaluation import judge_molecules, judge_sentences

    embedder = Embedder.load(run)
    if embedder.config.kind == "text":
        typer.echo(judge_sentences(embedder, file))
    else:
        typer.echo(judge_molecules(embedder, file, limit=limit))
