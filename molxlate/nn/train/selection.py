"""Choosing the best weights among the latest, their moving average and the last checkpoints' mean.

Each method does only what is still to do, so calling it again mends what a kill cut short.
The devices' part of validation is done at once. The rest, and all writing, goes to the background.
"""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.best import BEST
from molxlate.nn.checkpoint import NamedArrays, NamedTensors, Variables
from molxlate.nn.devices import copied
from molxlate.nn.names import named_variables
from molxlate.nn.train.background import Background
from molxlate.nn.train.clock import Clock
from molxlate.nn.train.folder import SNAPSHOTS, Progress, snapshots
from molxlate.nn.train.logs import Logs
from molxlate.nn.train.update import Saved, Update

Scores = Mapping[str, float]
HostWork = Callable[[], Scores]  # it runs beside later steps, so it must not read the model
Validate = Callable[[], Scores | HostWork]


@dataclass(frozen=True)
class Selection:
    update: Update
    run: Path
    average_last: int
    validate: Validate | None
    logs: Logs
    clock: Clock
    background: Background

    def after_checkpoint(self, now: Progress, saved: Saved) -> None:
        self.background.submit(self._keep_snapshot, now.step, saved["model"])
        kind = "ema" if "ema" in saved else "latest"
        if not self._was_offered(now.step, kind):
            self._offer(now, kind, {**saved["model"], **saved.get("ema", {})})

    def at_end(self, now: Progress) -> None:
        self.background.wait()  # for the last snapshot
        can_be_best = self.validate or not self.update.variables["ema"]  # else the EMA is kept
        if self.average_last and can_be_best and not self._was_offered(now.step, "average"):
            self._offer(now, "average", _mean(snapshots(self.run), self._variables))
            self.background.wait()

    def _keep_snapshot(self, step: int, weights: NamedTensors) -> None:
        path = self.run / SNAPSHOTS / f"{step:09d}.npz"
        earlier = [other for other in snapshots(self.run) if other < path]
        kept = [path, *reversed(earlier)][: self.average_last]
        for other in snapshots(self.run):
            if other not in kept:
                other.unlink()
        if kept and not path.exists():
            path.parent.mkdir(exist_ok=True)
            checkpoint.save(path, {"step": step}, model=checkpoint.fetched(weights))

    def _was_offered(self, step: int, kind: str) -> bool:
        if not (self.run / BEST).exists():
            return False
        if self.validate:
            return self.logs.has_validation(step, kind)
        best = checkpoint.load_header(self.run / BEST)
        return best["step"] == step and best["weights"] in (kind, "average")

    def _offer(self, now: Progress, kind: str, weights: NamedTensors) -> None:
        result = self._on_devices(self.validate, weights) if self.validate else {}
        scores = self.background.submit(self._on_host, result)
        self.background.submit(self._keep_if_best, now, kind, weights, scores)

    def _on_devices(self, validate: Validate, weights: NamedTensors) -> Scores | HostWork:
        with self.clock.validating("device"):
            variables = self._variables
            training = copied(variables)
            try:
                checkpoint.assign(variables, weights)
                return validate()
            finally:
                checkpoint.assign(variables, training)

    def _on_host(self, result: Scores | HostWork) -> Scores:
        with self.clock.validating("host"):
            scores = result() if callable(result) else result
        return {name: float(value) for name, value in scores.items()}

    def _keep_if_best(
        self, now: Progress, kind: str, weights: NamedTensors, scores: Future[Scores]
    ) -> None:
        path, measures = self.run / BEST, scores.result()
        best = checkpoint.load_header(path)["measures"] if self.validate and path.exists() else {}
        if "distance" not in measures or _distance(measures) <= _distance(best):
            header = {"step": now.step, "seconds": now.seconds, "weights": kind}
            checkpoint.save(
                path, header | {"measures": measures}, model=checkpoint.fetched(weights)
            )
        if self.validate:  # last, since the row says that the rest was done
            self.logs.validation(now.step, now.seconds, kind, measures)

    @property
    def _variables(self) -> Variables:
        return named_variables(self.update.model)


def _distance(measures: Scores) -> float:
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
