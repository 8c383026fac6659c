"""An ablation's results, from the tables that `read_results` and `read_positions` give."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from molxlate.ablation.comparison import DRAWINGS, compare
from molxlate.plots.style import BLUE, COLOURS, GREY, new_figure, styled

_MARKERS = "osD^vP<>X"
_PANELS = {  # each score's scale and label
    "exact": (100, "exact match (%)"),
    "exact_change": (100, "exact match (points)"),
    "distance_change": (1, "distance (less is better)"),
}
_FEWEST_TEXTS = 100  # that must reach a position for its rate to be drawn


@styled()
def plot_intervals(results: pd.DataFrame) -> Figure:
    """Exact match for each value of each factor, and both scores' changes from the baseline."""
    table = compare(results)
    gaps = pd.factorize(table["factor"])[0] * 0.6
    table["place"] = np.arange(len(table)) + gaps
    figure, (panels,) = new_figure(1, 3, 1.3 + 0.32 * table["place"].max(), sharey=True)
    sets = (
        {"": "validation images"} | {DRAWINGS: "drawings"}
        if f"{DRAWINGS}exact" in table
        else {"": ""}
    )
    for axes, (score, (scale, label)) in zip(panels, _PANELS.items(), strict=True):
        rows = table if score == "exact" else table[~table["baseline"]]
        for number, (prefix, name) in enumerate(sets.items()):
            means, margins = (scale * rows[prefix + score + end] for end in ("", "_margin"))
            places = rows["place"] + 0.3 * (number - (len(sets) - 1) / 2)
            axes.errorbar(
                means,
                places,
                xerr=margins.fillna(0),
                fmt="o",
                ms=4,
                color=COLOURS[number],
                label=name,
            )
        axes.set_xlabel(label)
        if score != "exact":
            axes.axvline(0, color=GREY, lw=0.8, zorder=0)
    levels = panels[0]
    levels.set_yticks(table["place"], _names(table) + np.where(table["baseline"], " (base)", ""))
    levels.set_ylim(table["place"].max() + 0.6, -0.6)
    several = table["seeds"].max() > 1
    levels.set_title("Mean and 95% interval" if several else "One seed: no interval")
    panels[1].set_title("Change, paired by seed and image")
    if len(sets) > 1:
        figure.legend(*levels.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


@styled()
def plot_tradeoffs(results: pd.DataFrame) -> Figure:
    """Exact match against the speed of decoding and against the number of trained parameters."""
    table = compare(results)
    table["name"] = _names(table).mask(table["baseline"], "base")
    table = table.drop_duplicates("name").sort_values("baseline", ascending=False, kind="stable")
    figure, ((speed, size),) = new_figure(1, 2, 3.4, sharey=True)
    colours = dict(zip(table["factor"].unique(), cycle(COLOURS), strict=False))
    for row, marker in zip(table.to_dict("records"), cycle(_MARKERS), strict=False):
        style = {"fmt": marker, "color": "black" if row["baseline"] else colours[row["factor"]]}
        exact, margin = 100 * row["exact"], 100 * np.nan_to_num(row["exact_margin"])
        speed.errorbar(row["decoded_per_second"], exact, margin, lw=0.8, label=row["name"], **style)
        size.errorbar(row["parameters"] / 1000, exact, margin, lw=0.8, **style)
    speed.set(title="Accuracy against speed", ylabel="exact match (%), with 95% interval")
    speed.set(xlabel="images decoded a second, after the image trunk", xlim=(0, None))
    size.set(title="Accuracy against size", xlabel="trained parameters (thousands)")
    figure.legend(loc="outside right upper")
    return figure


@styled()
def plot_positions(positions: pd.DataFrame, factor: str = "serial_blocks") -> Figure:
    """Of the texts that are right up to a position, the share that go wrong there, over all seeds.

    Each value has a panel, with its blocks' boundaries and the first value's line to compare with.
    """
    rows = positions[positions["factor"] == factor]
    if rows.empty:
        raise ValueError(f"the ablation has no factor {factor}: name one that it has")
    values = rows["value"].unique()
    figure, grid = new_figure(len(values), 1, 0.6 + 1.4 * len(values), sharex=True, sharey=True)
    totals = rows.groupby(["value", "position"])[["reached", "wrong"]].sum()
    rates = 100 * totals["wrong"] / totals["reached"].where(totals["reached"] >= _FEWEST_TEXTS)
    for axes, value in zip(grid.flat, values, strict=True):
        if value != values[0]:
            axes.plot(rates[values[0]], color="#AAAAAA", lw=1, label=f"{factor} = {values[0]}")
        axes.plot(rates[value], marker="o", ms=2.5, color=BLUE)
        starts = rows[rows["value"] == value].groupby("block")["position"].min().iloc[1:]
        for number, start in enumerate(starts):
            label = "" if number else "a new block begins"
            axes.axvline(start - 0.5, color="black", ls="--", lw=0.8, label=label)
        axes.set_title(f"{factor} = {value}")
    last = grid.flat[-1]
    last.set(xlabel="position in the text (tokens)", ylim=(0, None))
    last.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.supylabel("first mistakes (% of texts right so far)", size=9)
    if len(values) > 1:
        figure.legend(*last.get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _names(table: pd.DataFrame) -> "pd.Series[str]":
    return table["factor"] + " = " + table["value"].astype(str)
