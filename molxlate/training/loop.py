"""The training loop: schedule, time budget, log and checkpoints."""

import csv
import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from molxlate.training import checkpoint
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
    finish_in_time: bool = False  # decay by the clock too, so that the schedule ends in `minutes`
    log_seconds: float = 20
    save_seconds: float = 120

    def rate(self, step: int, seconds: float) -> float:
        done = max(step / self.steps, seconds / 60 / self.minutes if self.finish_in_time else 0)
        return self.peak_rate * min(1, (step + 1) / self.warmup_steps) * max(0, 1 - done)


def train(
    model: keras.Model,
    batches: Callable[[int], Iterator[Batch]],
    run: Path,
    plan: Plan,
    identity: Mapping[str, Any],
    report: Callable[[str], None] = print,
) -> int:
    """Train a built model in the folder `run`, or go on from its checkpoint. Returns the step.

    `batches(step)` yields the batches from that step on. `identity` describes the model and the
    data in JSON; a run refuses to go on under another.
    """
    optimizer = keras.optimizers.AdamW(
        plan.peak_rate, weight_decay=plan.weight_decay, beta_2=0.98, global_clipnorm=1.0
    )
    optimizer.exclude_from_weight_decay([w for w in model.trainable_weights if len(w.shape) < 2])
    optimizer.build(model.trainable_variables)
    groups = {"model": model.variables, "optimizer": optimizer.variables}
    run.mkdir(parents=True, exist_ok=True)
    step = _resume(run / CHECKPOINT, groups, identity)
    if step >= plan.steps:
        return step

    engine, recent = stepper(model, optimizer), list[Measures]()
    started = logged = saved = time.monotonic()
    for batch in batches(step):
        rate = plan.rate(step, time.monotonic() - started)
        recent.append(engine.step(batch, rate))
        del recent[:-20]  # fetching a measure from a device is slow, so the log samples them
        step, now = step + 1, time.monotonic()
        last = step >= plan.steps or now - started >= 60 * plan.minutes
        saving = last or now - saved >= plan.save_seconds
        if saving or now - logged >= plan.log_seconds:
            means = {name: float(np.mean([m[name] for m in recent])) for name in sorted(recent[0])}
            _log(run / LOG, {"step": step, "seconds": now - started, "rate": rate, **means}, report)
            logged = now
        if saving:
            engine.synchronise()
            arrays = {name: [v.numpy() for v in group] for name, group in groups.items()}
            if not all(np.isfinite(array).all() for array in arrays["model"]):
                raise FloatingPointError(
                    f"training diverged by step {step}; the checkpoint is kept"
                )
            checkpoint.save(run / CHECKPOINT, {"step": step, "identity": identity}, **arrays)
            saved = now
        if last:
            return step
    raise ValueError(f"the batches ran out at step {step} of {plan.steps}")


def _resume(path: Path, groups: Mapping[str, Any], identity: Mapping[str, Any]) -> int:
    if not path.exists():
        return 0
    header, arrays = checkpoint.load(path)
    wanted = json.loads(json.dumps(identity))
    if changed := [key for key in wanted if wanted[key] != header["identity"].get(key)]:
        raise ValueError(
            f"{path.parent} was trained with other {', '.join(changed)}: use a new run"
        )
    for name, variables in groups.items():
        for variable, array in zip(variables, arrays[name], strict=True):
            variable.assign(array)
    return int(header["step"])


def _log(path: Path, row: Mapping[str, float], report: Callable[[str], None]) -> None:
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(row))
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)
    shown = (f"{name} {value:{'d' if name == 'step' else '.4g'}}" for name, value in row.items())
    report("  ".join(shown))
