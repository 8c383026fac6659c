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
from molxlate.nn.checkpoint import NamedArrays, Variables
from molxlate.nn.names import named_variables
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
            groups = self.update.stored_variables()
            arrays = checkpoint.values(groups["model"] | groups.get("ema", {}))
            self._offer(step, seconds, kind, arrays)

    def at_end(self, step: int, seconds: float) -> None:
        can_be_best = self.validate or not self.update.variables["ema"]  # else the EMA is kept
        if self.average_last and can_be_best and not self._was_offered(step, "average"):
            self._offer(step, seconds, "average", _mean(snapshots(self.run), self._variables))

    def _keep_snapshot(self, step: int) -> None:
        path = self.run / SNAPSHOTS / f"{step:09d}.npz"
        earlier = [other for other in snapshots(self.run) if other < path]
        kept = [path, *reversed(earlier)][: self.average_last]
        for other in snapshots(self.run):
            if other not in kept:
                other.unlink()
        if kept and not path.exists():
            path.parent.mkdir(exist_ok=True)
            checkpoint.save(path, {"step": step}, model=checkpoint.values(self._variables))

    def _was_offered(self, step: int, kind: str) -> bool:
        if not (self.run / BEST).exists():
            return False
        if self.validate:
            return self.logs.has_validation(step, kind)
        best = checkpoint.load_header(self.run / BEST)
        return best["step"] == step and best["weights"] in (kind, "average")

    def _offer(self, step: int, seconds: float, kind: str, arrays: NamedArrays) -> None:
        path = self.run / BEST
        measures = self._measure(self.validate, arrays) if self.validate else {}
        best = checkpoint.load_header(path)["measures"] if self.validate and path.exists() else {}
        if _distance(measures) <= _distance(best):
            header = {"step": step, "seconds": seconds, "weights": kind, "measures": measures}
            checkpoint.save(path, header, model=arrays)
        if self.validate:  # last, since the row says that the rest was done
            self.logs.validation(step, seconds, kind, measures)

    def _measure(self, validate: Validate, arrays: NamedArrays) -> dict[str, float]:
        variables = self._variables
        training = checkpoint.values(variables)
        checkpoint.assign(variables, arrays)
        try:
            measures = {name: float(value) for name, value in validate().items()}
        finally:
            checkpoint.assign(variables, training)
        if "distance" not in measures:
            raise ValueError(f'validation must measure a "distance", but gave {list(measures)}')
        return measures

    @property
    def _variables(self) -> Variables:
        return named_variables(self.update.model)


def _distance(measures: Mapping[str, float]) -> float:
    distance = measures.get("distance", math.nan)
    return math.inf if math.isnan(distance) else distance


def _mean(paths: list[Path], variables: Variables) -> NamedArrays:
    """One file is in memory at a time. Integers, such as dropout's seeds, come from the last."""
    sums: dict[str, np.ndarray] = {}
    for path in paths:
        arrays = checkpoint.load_group(path, "model", variables)
        for name, array in arrays.items():
            if array.dtype.kind == "f":
                sums[name] = sums.get(name, 0) + array.astype(np.float64)
    return arrays | {n: np.asarray(sums[n] / len(paths), arrays[n].dtype) for n in sums}
