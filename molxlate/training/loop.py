"""The training loop: schedule, time budget, log and checkpoints."""

import csv
import json
import math
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.training import checkpoint
from molxlate.training.backend import keras
from molxlate.training.feed import Batch
from molxlate.training.steps import Measures, stepper

CHECKPOINT = "checkpoint.npz"
LOG = "log.csv"


@dataclass(frozen=True)
class Plan:
    """AdamW with a linear warm-up, and a linear decay that reaches zero at the last step."""

    steps: int
    peak_rate: float
    warmup_steps: int = 300
    weight_decay: float = 0.04
    minutes: float = math.inf  # stop after this long; the same call goes on from there
    finish_in_time: bool = False  # instead, end the schedule within `minutes`, over all calls
    log_seconds: float = 20
    save_seconds: float = 120

    def __post_init__(self) -> None:
        for name in ("steps", "peak_rate", "warmup_steps", "minutes"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name.replace('_', ' ')} must be more than 0")
        if self.finish_in_time and self.minutes == math.inf:
            raise ValueError("finishing in time needs a number of minutes")

    def done(self, step: int, seconds: float) -> float:
        """The share of the schedule that is over, after this much training in all."""
        return max(step / self.steps, seconds / 60 / self.minutes if self.finish_in_time else 0)

    def rate(self, step: int, seconds: float) -> float:
        warmth = min(1, (step + 1) / self.warmup_steps)
        return self.peak_rate * warmth * max(0, 1 - self.done(step, seconds))


def train(
    model: keras.Model,
    batches: Callable[[int], Generator[Batch, None, None]],
    run: Path,
    plan: Plan,
    identity: Mapping[str, Any],
    report: Callable[[str], None] = print,
    after_save: Callable[[], None] = lambda: None,
) -> int:
    """Train a built model in the folder `run`, or go on from its checkpoint. Returns the step.

    `batches(step)` yields the batches from that step on. `identity` describes the model and the
    data in JSON; a run refuses to go on under another. `after_save` sees the model as just saved.
    """
    optimizer = keras.optimizers.AdamW(
        plan.peak_rate, weight_decay=plan.weight_decay, beta_2=0.98, global_clipnorm=1.0
    )
    optimizer.exclude_from_weight_decay([w for w in model.trainable_weights if len(w.shape) < 2])
    optimizer.build(model.trainable_variables)
    groups = {"model": model.variables, "optimizer": optimizer.variables}
    run.mkdir(parents=True, exist_ok=True)
    step, earlier = _resume(run / CHECKPOINT, groups, identity)
    if plan.done(step, earlier) >= 1:
        report(f"{run} is already finished, at step {step} after {earlier / 60:.3g} minutes")
        return step
    if step:
        report(f"going on from step {step}")
    _forget_after(step, run / LOG)

    engine, recent = stepper(model, optimizer), list[Measures]()
    origin = time.monotonic() - earlier  # seconds count all of the run's training
    seconds = logged = earlier
    # The first line of the log comes with a checkpoint, which marks the folder as a run.
    next_save = earlier + (plan.save_seconds if step else min(plan.log_seconds, plan.save_seconds))
    with closing(batches(step)) as stream:
        for batch in stream:
            rate = plan.rate(step, seconds)
            recent.append(engine.step(batch, rate))
            del recent[:-20]  # fetching a measure from a device is slow, so the log samples them
            step, seconds = step + 1, time.monotonic() - origin
            last = plan.done(step, seconds) >= 1 or seconds - earlier >= 60 * plan.minutes
            saving = last or seconds >= next_save
            if saving:
                engine.synchronise()
                _save(run, groups, {"step": step, "seconds": seconds, "identity": identity})
                after_save()
                next_save = seconds + plan.save_seconds
            if saving or seconds - logged >= plan.log_seconds:
                means = {key: float(np.mean([m[key] for m in recent])) for key in sorted(recent[0])}
                _log(run / LOG, {"step": step, "seconds": seconds, "rate": rate, **means}, report)
                logged = seconds
            if last:
                if plan.done(step, seconds) < 1:
                    report(f"time is up at step {step} of {plan.steps}; run it again to go on")
                return step
    raise ValueError(f"the batches ran out at step {step} of {plan.steps}")


def _save(run: Path, groups: Mapping[str, Any], header: Mapping[str, Any]) -> None:
    arrays = {name: [variable.numpy() for variable in group] for name, group in groups.items()}
    if not all(np.isfinite(array).all() for array in arrays["model"]):
        raise FloatingPointError(
            f"training diverged by step {header['step']}, and was not saved: try a lower rate"
        )
    checkpoint.save(run / CHECKPOINT, header, **arrays)


def _resume(
    path: Path, groups: Mapping[str, Any], identity: Mapping[str, Any]
) -> tuple[int, float]:
    """Restore the variables, and give the steps and seconds that they have been trained for."""
    if not path.exists():
        return 0, 0.0
    header, arrays = checkpoint.load(path)
    wanted, found = json.loads(json.dumps(identity)), header.get("identity", {})
    if changed := [key for key in wanted if wanted[key] != found.get(key)]:
        raise ValueError(
            f"{path.parent} was trained with other settings ({', '.join(changed)}): "
            "give the same ones, or a new folder"
        )
    for name, variables in groups.items():
        if [tuple(v.shape) for v in variables] != [array.shape for array in arrays.get(name, ())]:
            raise ValueError(f"{path} is the checkpoint of a model of another shape")
        for variable, array in zip(variables, arrays[name], strict=True):
            variable.assign(array)
    return int(header["step"]), float(header.get("seconds", 0))


def _forget_after(step: int, log: Path) -> None:
    """Drop the rows of steps that an interruption lost, since they will be taken again."""
    if log.exists():
        lines = log.read_bytes().splitlines(keepends=True)
        rows = [row for row in lines[1:] if row.endswith(b"\n") and int(row.split(b",")[0]) <= step]
        log.write_bytes(b"".join(lines[:1] + rows))


def _log(path: Path, row: Mapping[str, float], report: Callable[[str], None]) -> None:
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(row))
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)
    shown = (f"{name} {value:{'d' if name == 'step' else '.4g'}}" for name, value in row.items())
    report("  ".join(shown))
