"""Choosing the best weights among the latest, their moving average and the last checkpoints' mean.

Each method does only what is still to do, so calling it again mends what a kill cut short.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.best import BEST
from molxlate.nn.checkpoint import Arrays
from molxlate.nn.train.folder import SNAPSHOTS, snapshots
from molxlate.nn.train.logs import Logs
from molxlate.nn.train.update import Update

Validate = Callable[[], Mapping[str, float]]


@dataclass(frozen=True)
class Selection:
    update: Update
    run: Path
    average_last: int
    validate: Validate | None
    logs: Logs

    def after_checkpoint(self, step: int, seconds: float) -> None:
        self._keep_snapshot(step)
        kind = "ema" if self.update.variables["ema"] else "latest"
        if not self._was_offered(step, kind):
            groups = self.update.variables
            means = dict(zip(map(id, groups["trainable"]), groups["ema"], strict=False))
            arrays = [means.get(id(v), v).numpy() for v in self.update.model.variables]
            self._offer(step, seconds, kind, arrays)

    def at_end(self, step: int, seconds: float) -> None:
        can_be_best = self.validate or not self.update.variables["ema"]  # unjudged, EMA stands
        if self.average_last and can_be_best and not self._was_offered(step, "average"):
            self._offer(step, seconds, "average", _mean(snapshots(self.run)))

    def _keep_snapshot(self, step: int) -> None:
        path = self.run / SNAPSHOTS / f"{step:09d}.npz"
        earlier = [other for other in snapshots(self.run) if other < path]
        kept = [path, *reversed(earlier)][: self.average_last]
        for other in snapshots(self.run):
            if other not in kept:
                other.unlink()
        if kept and not path.exists():
            path.parent.mkdir(exist_ok=True)
            checkpoint.save(path, {"step": step}, model=self._weights())

    def _was_offered(self, step: int, kind: str) -> bool:
        if not (self.run / BEST).exists():
            return False
        if self.validate:
            return self.logs.has_validation(step, kind)
        best = checkpoint.load_header(self.run / BEST)
        return best["step"] == step and best["weights"] in (kind, "average")

    def _offer(self, step: int, seconds: float, kind: str, arrays: Arrays) -> None:
        path = self.run / BEST
        measures = self._measure(self.validate, arrays) if self.validate else {}
        rival = checkpoint.load_header(path)["measures"] if self.validate and path.exists() else {}
        if _distance(measures) <= _distance(rival):
            header = {"step": step, "seconds": seconds, "weights": kind, "measures": measures}
            checkpoint.save(path, header, model=arrays)
        if self.validate:  # last, since the row says that the rest was done
            self.logs.validation(step, seconds, kind, measures)

    def _measure(self, validate: Validate, arrays: Arrays) -> dict[str, float]:
        variables, training = self.update.model.variables, self._weights()
        checkpoint.assign(variables, arrays, self.run)
        try:
            measures = {name: float(value) for name, value in validate().items()}
        finally:
            checkpoint.assign(variables, training, self.run)
        if "distance" not in measures:
            raise ValueError(f'validation must measure a "distance", but gave {list(measures)}')
        return measures

    def _weights(self) -> Arrays:
        return [variable.numpy() for variable in self.update.model.variables]


def _distance(measures: Mapping[str, float]) -> float:
    distance = measures.get("distance", math.nan)
    return math.inf if math.isnan(distance) else distance


def _mean(paths: list[Path]) -> Arrays:
    """One file is in memory at a time. Integers, such as dropout's seeds, come from the last."""
    sums: dict[int, np.ndarray] = {}
    for path in paths:
        arrays = checkpoint.load(path)[1]["model"]
        for place, array in enumerate(arrays):
            if array.dtype.kind == "f":
                sums[place] = sums.get(place, 0) + array.astype(np.float64)
    return [
        np.asarray(sums[place] / len(paths), array.dtype) if place in sums else array
        for place, array in enumerate(arrays)
    ]
