"""`molxlate match`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import StudyCommands, conclude

app = typer.Typer(
    name="match",
    cls=StudyCommands,
    help="Study: scoring pairs of phrases, and the reader's candidates.",
    no_args_is_help=True,
)

PairsArgument = Annotated[
    Path, typer.Argument(help="A table of anchor and target, and maybe context, score and id.")
]
RunsArgument = Annotated[
    list[Path], typer.Argument(metavar="RUN...", help="Trained runs; several make an ensemble.")
]
WeightOption = Annotated[
    list[float] | None, typer.Option(help="One for each run, in order. Default: all equal.")
]
OutputOption = Annotated[Path, typer.Option("--output", "-o", help="The table to write.")]


@app.command()
def train(
    pairs: PairsArgument,
    run: options.Run,
    titles: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The contexts' titles: code and title.")
    ] = None,
    all_folds: Annotated[
        bool, typer.Option("--all-folds", help="Hold out each fold in turn, as RUN/fold-N.")
    ] = False,
    config: options.Config = None,
    settings: options.Settings = None,
    minutes: options.Minutes = math.inf,
) -> None:
    """Train the pair scorer. The same command goes on where it was stopped."""
    from molxlate.studies.match.config import MatchConfig

    chosen = MatchConfig.load(config, **options.changes_of(settings))
    from molxlate.studies.match.train import train_folds, train_match

    if all_folds:
        summaries = train_folds(pairs, run, chosen, titles=titles, minutes=minutes)
    else:
        summaries = [train_match(pairs, run, chosen, titles=titles, minutes=minutes)]
    conclude("\n".join(map(str, summaries)), finished=summaries[-1].finished)


@app.command()
def submit(
    pairs: PairsArgument,
    runs: RunsArgument,
    weight: WeightOption = None,
    output: OutputOption = Path("submission.csv"),
) -> None:
    """Score each pair, and write the competition's submission file."""
    from molxlate.studies.match.ensembles import submit_pairs

    rows = submit_pairs(pairs, output, runs, weight or ())
    typer.echo(f"{rows:,} scores are in {output}", err=True)


@app.command()
def evaluate(pairs: PairsArgument, runs: RunsArgument, weight: WeightOption = None) -> None:
    """Print Pearson's correlation on unseen anchors, beside the encoder's plain cosine."""
    from molxlate.studies.match.ensembles import evaluate_pairs

    typer.echo(evaluate_pairs(pairs, runs, weight or ()))


@app.command()
def candidates(
    molecules: options.Molecules,
    output: OutputOption = Path("candidates.csv"),
    limit: options.Limit = 5000,
) -> None:
    """Draw and read molecules, and write the reader's candidates as pairs to train on.

    A run that is trained on them serves as `molxlate predict --rerank RUN`.
    """
    from molxlate.studies.match.candidates import write_candidates

    typer.echo(f"{write_candidates(molecules, output, limit):,} pairs are in {output}", err=True)
