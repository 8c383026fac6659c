"""How a run's training went."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from molxlate.core.paths import StrPath
from molxlate.plots.style import new_figure, styled
from molxlate.studies.runs import STUDY

_TITLES = {
    "loss": "Training loss",
    "accuracy": "Right in training",
    "held_out_loss": "Validation loss",
    "error": "Validation answers wrong",
    "pearson": "Validation correlation",
    "distance": "Validation distance",
    "exact": "Validation InChIs exact",
    "rate": "Learning rate",
}
_MOST_PANELS = 4
_FEW = 40  # points, each of which gets a marker


@styled()
def plot_curves(run: StrPath) -> Figure:
    """From the logs of any run, over all the calls that made it."""
    paths = [Path(run, name) for name in ("log.csv", "validation.csv")]
    if not paths[0].is_file():
        raise ValueError(f"{run} holds no log.csv: give a run that has begun training")
    tables = [pd.read_csv(path) for path in paths if path.is_file()]
    # A study's distance only restates its other measure.
    names = [name for name in _TITLES if name != "distance" or not Path(run, STUDY).exists()]
    panels = [(name, table) for name in names for table in tables if name in table][:_MOST_PANELS]
    figure, (row,) = new_figure(1, len(panels), 2.5, sharex=True)
    for axes, (name, table) in zip(row, panels, strict=True):
        kinds = table.groupby("weights", sort=False) if "weights" in table else [("", table)]
        for kind, rows in kinds:
            axes.plot(rows["step"], rows[name], marker="o" if len(rows) < _FEW else "", ms=3)
            axes.lines[-1].set_label(f"{kind} weights")
        if len(axes.lines) > 1:
            axes.legend()
        axes.set(title=_TITLES[name], xlabel="step", ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if name in ("accuracy", "exact"):
            axes.set_ylim(-0.02, 1.02)
        if name in ("accuracy", "exact", "error"):
            axes.yaxis.set_major_formatter("{x:.0%}")
    return figure


@styled()
def plot_learning(validations: pd.DataFrame) -> Figure:
    """Learning curves at equal time, from the rows of several validation.csv files, by `run`."""
    figure, (row,) = new_figure(1, 2, 2.8, sharex=True)
    for axes, name in zip(row, ("distance", "exact"), strict=True):
        for run, rows in validations.groupby("run", sort=False):
            axes.plot(rows["seconds"] / 60, rows[name], marker="o", ms=3, label=run)
        axes.set(title=_TITLES[name], xlabel="minutes of training", xlim=(0, None), ylim=(0, None))
    row[1].yaxis.set_major_formatter("{x:.0%}")
    row[1].legend(loc="upper left")
    return figure
