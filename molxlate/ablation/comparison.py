"""An ablation's results as tables with intervals, and in words."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from molxlate.ablation.intervals import margin
from molxlate.ablation.measurements import BY_IMAGE, DISTANCES, POSITIONS, RESULTS
from molxlate.core.paths import StrPath

DRAWINGS = "drawings_"  # before the name of a score on the drawings
_MEANS = ["parameters", "training_seconds", "images_per_second", "decoded_per_second"]
# The least gains that would matter: a point of exact match, or this share of the distance.
_EXACT_MATTERS, _DISTANCE_MATTERS = 0.01, 0.05


def read_results(folder: StrPath) -> pd.DataFrame:
    """A row for each factor, value and seed. Its `distances` are each image's, where known."""
    results, path = (
        pd.read_csv(Path(folder, RESULTS), dtype={"value": str}),
        Path(folder, DISTANCES),
    )
    for name in BY_IMAGE:
        cells = (
            pd.read_csv(path, dtype=str)[name].fillna("") if path.exists() else [""] * len(results)
        )
        results[name] = pd.Series([tuple(map(int, cell.split())) for cell in cells])
    return results


def read_positions(folder: StrPath) -> pd.DataFrame:
    """For each of those and each position: how many texts `reached` it right, and went `wrong`."""
    return pd.read_csv(Path(folder, POSITIONS), dtype={"value": str})


def read_learning(folder: StrPath) -> pd.DataFrame:
    """The validations of several runs, by `run`, as `benchmarks/presets.py` writes them."""
    return pd.read_csv(Path(folder, "learning.csv"))


def compare(results: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, for each factor and value.

    `exact` and `distance`, and the same with `drawings_`, each get a `_change` from the baseline,
    paired by seed and by image. Each `_margin` is half of a 95% interval, and is NaN with one seed.
    """
    rows = []
    for (factor, value), runs in results.groupby(["factor", "value"], sort=False):
        baselines = results[results["baseline"] & (results["factor"] == factor)]
        row = {"factor": factor, "value": value, "baseline": runs["baseline"].all()}
        row["seeds"] = len(runs)
        for prefix in ("", DRAWINGS) if f"{DRAWINGS}exact" in results else ("",):
            row |= _scores(runs, baselines.set_index("seed").reindex(runs["seed"]), prefix)
        rows.append(row | runs[_MEANS].mean().to_dict())
    return pd.DataFrame(rows)


def _scores(runs: pd.DataFrame, baselines: pd.DataFrame, prefix: str) -> dict[str, float]:
    found: dict[str, float] = {}
    for score in ("exact", "distance"):
        own, base = np.split(_by_image(pd.concat([runs, baselines]), prefix, score), 2)
        for name, table in ((prefix + score, own), (f"{prefix}{score}_change", own - base)):
            found |= {name: table.mean(), f"{name}_margin": margin(table)}
        if score == "exact" and own.shape[1] > 1 and not runs["baseline"].all():
            # The rule of three: of n images none may change, though up to 3 / n of all would.
            found[f"{name}_margin"] = np.maximum(found[f"{name}_margin"], 3 / own.shape[1])
    return found


def _by_image(runs: pd.DataFrame, prefix: str, score: str) -> NDArray[np.float64]:
    """(runs, images), or (runs, 1) if some run has only its mean."""
    each = list(runs.get(f"{prefix}distances", [()]))
    if not all(isinstance(own, tuple) and own and len(own) == len(each[0]) for own in each):
        return runs[[prefix + score]].to_numpy(float)
    return np.array(each, float) if score == "distance" else 1.0 * (np.array(each) == 0)


def findings(results: pd.DataFrame) -> list[str]:
    """A sentence for each change: its effect on exact match and on distance, and the verdict."""
    table, sentences = compare(results), []
    for row in table[~table["baseline"]].to_dict("records"):
        sentence = f"{row['factor']} = {row['value']}: {_effect(row, '')}."
        if pd.notna(row.get(f"{DRAWINGS}exact_change")):
            sentence += f" On the drawings: {_effect(row, DRAWINGS)}."
        sentences.append(sentence)
    return sentences


def _effect(row: dict[Any, Any], prefix: str) -> str:
    exact, exact_margin, distance, distance_margin = (
        row[f"{prefix}{score}_change{part}"]
        for score in ("exact", "distance")
        for part in ("", "_margin")
    )
    if row["seeds"] < 2:
        changes = f"exact match {100 * exact:+.1f} points, distance {distance:+.2f}"
        return f"{changes}; one seed cannot tell that from noise"
    is_better = exact > exact_margin or -distance > distance_margin
    is_worse = -exact > exact_margin or distance > distance_margin
    matters = _DISTANCE_MATTERS * (row[f"{prefix}distance"] - distance)
    if is_better:
        verdict = "a trade" if is_worse else "better"
    elif is_worse:
        verdict = "worse"
    elif exact + exact_margin >= _EXACT_MATTERS or distance_margin - distance > matters:
        verdict = "not settled"
    else:
        verdict = "no gain that would matter"
    return (
        f"exact match {100 * exact:+.1f} ± {100 * exact_margin:.1f} points, "
        f"distance {distance:+.2f} ± {distance_margin:.2f}; {verdict}"
    )
