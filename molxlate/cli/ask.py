"""`molxlate ask`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.cli.errors import StudyCommands, conclude
from molxlate.io.outputs import prepare_output, whole_binary_file

app = typer.Typer(
    name="ask",
    cls=StudyCommands,
    help="Study: episodic memory, for questions about stories and drawings.",
    no_args_is_help=True,
)

QuestionArgument = Annotated[str, typer.Argument(help="In quotes.")]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE.png", help="Draw each episode's attention here.")
]


@app.command()
def train(
    stories: Annotated[Path, typer.Argument(help="Stories and questions in the bAbI format.")],
    run: options.Run,
    validation: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: a tenth of the stories.")
    ] = None,
    config: options.Config = None,
    settings: options.Settings = None,
    minutes: options.Minutes = math.inf,
) -> None:
    """Train on stories. The same command goes on where it was stopped."""
    from molxlate.studies.ask.config import AskConfig

    chosen = AskConfig.load(config, **options.changes_of(settings))
    from molxlate.studies.ask.train import train_ask

    summary = train_ask(stories, run, chosen, validation=validation, minutes=minutes)
    conclude(summary, finished=summary.finished)


@app.command()
def train_drawings(
    molecules: options.Molecules,
    run: options.Run,
    limit: options.Limit = 4000,
    config: options.Config = None,
    settings: options.Settings = None,
    minutes: options.Minutes = math.inf,
) -> None:
    """Draw molecules, and train on questions about the drawings."""
    from molxlate.studies.ask.config import DrawingsConfig

    chosen = DrawingsConfig.load(config, **options.changes_of(settings))
    from molxlate.studies.ask.drawings import train_ask_drawings

    summary = train_ask_drawings(molecules, run, chosen, limit=limit, minutes=minutes)
    conclude(summary, finished=summary.finished)


@app.command()
def story(
    run: options.TrainedRun,
    file: Annotated[Path, typer.Argument(help="A story, as plain text.")],
    question: QuestionArgument,
) -> None:
    """Print each episode's attention on each sentence, the answer and its confidence."""
    from molxlate.studies.texts import read_text

    text = read_text(file)
    from molxlate.studies.ask.asker import Asker

    typer.echo(Asker.load(run).ask(text, question))


@app.command()
def drawing(
    run: options.TrainedRun,
    picture: Annotated[Path, typer.Argument(help="A picture of one molecule.")],
    question: QuestionArgument,
    plot: PlotOption = None,
) -> None:
    """Answer a question about a drawing, such as "How many rings?"."""
    picture.stat()  # a mistyped name should fail now, and be named
    if plot:
        prepare_output(plot, inputs=[picture])
    from molxlate.studies.ask.asker import Asker
    from molxlate.studies.ask.drawings import ask_drawing

    typer.echo(answered := ask_drawing(Asker.load(run), picture, question))
    if plot:
        from molxlate.plots.studies import plot_regions

        with whole_binary_file(plot, inputs=[picture]) as file:
            plot_regions(answered).savefig(file, format=plot.suffix[1:] or None)


@app.command()
def evaluate(
    run: options.TrainedRun,
    data: Annotated[
        Path, typer.Argument(help="Stories in the bAbI format, or a folder of images.")
    ],
    labels: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="The images' InChIs. Default: the folder's labels.csv."),
    ] = None,
) -> None:
    """Print the share of wrong answers, beside that of guessing from the question alone."""
    from molxlate.studies.ask.asker import Asker
    from molxlate.studies.ask.drawings import evaluate_drawings

    if data.is_dir():
        rates = evaluate_drawings(Asker.load(run), data, labels or data / "labels.csv")
        typer.echo("\n".join(f"{question:36}{own}" for question, own in rates.items()))
    else:
        typer.echo(Asker.load(run).evaluate(data))
