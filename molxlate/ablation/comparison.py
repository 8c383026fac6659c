"""An ablation's results as tables with intervals, and in words."""

from pathlib import Path

import pandas as pd
from scipy import stats

from molxlate.ablation.measurements import POSITIONS, RESULTS
from molxlate.core.paths import StrPath

_MEANS = ["parameters", "training_seconds", "images_per_second", "decoded_per_second"]


def read_results(folder: StrPath) -> pd.DataFrame:
    """A row for each factor, value and seed."""
    return pd.read_csv(Path(folder, RESULTS), dtype={"value": str})


def read_positions(folder: StrPath) -> pd.DataFrame:
    """For each of those and each position: how many texts `reached` it right, and went `wrong`."""
    return pd.read_csv(Path(folder, POSITIONS), dtype={"value": str})


def compare(results: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, for each factor and value.

    `exact` and `distance` each get a `_change` from the baseline with the same seed. Each `_margin`
    is half of a 95% t interval over seeds, and is NaN with one seed.
    """
    scores, keys = ["exact", "distance"], ["factor", "seed"]
    baselines = results.loc[results["baseline"], [*keys, *scores]]
    paired = results.merge(baselines, on=keys, how="left", suffixes=("", "_baseline"))
    for score in scores:
        paired[f"{score}_change"] = paired[score] - paired[f"{score}_baseline"]
    groups = paired.groupby(["factor", "value"], sort=False)
    table = groups.agg(baseline=("baseline", "all"), seeds=("seed", "count"))
    for column in (*scores, *(f"{score}_change" for score in scores)):
        table[column] = groups[column].mean()
        table[f"{column}_margin"] = groups[column].sem() * stats.t.ppf(0.975, table["seeds"] - 1)
    return table.join(groups[_MEANS].mean()).reset_index()


def findings(results: pd.DataFrame) -> list[str]:
    """A sentence for each change: its effect on exact match, and whether that exceeds the noise."""
    table, sentences = compare(results), []
    for row in table[~table["baseline"]].to_dict("records"):
        change, margin = 100 * row["exact_change"], 100 * row["exact_change_margin"]
        if row["seeds"] < 2:
            verdict = "; one seed cannot tell that from noise"
        else:
            side = "beyond" if abs(change) > margin else "within"
            verdict = f" ± {margin:.1f} over {row['seeds']} seeds, which is {side} the noise"
        sentences.append(
            f"{row['factor']} = {row['value']}: exact match {change:+.1f} points{verdict}."
        )
    return sentences
