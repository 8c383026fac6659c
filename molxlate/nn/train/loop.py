"""The training loop: when to step, log, save, validate and stop."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.nn.backend import keras
from molxlate.nn.best import BEST
from molxlate.nn.train import folder
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import CHECKPOINT, Progress
from molxlate.nn.train.logs import LOG, VALIDATION, Logs
from molxlate.nn.train.plan import WHOLE_RUN, Leg, Plan
from molxlate.nn.train.selection import Selection, Validate
from molxlate.nn.train.steps import stepper
from molxlate.nn.train.update import Measures, Update

__all__ = ["BEST", "CHECKPOINT", "LOG", "VALIDATION", "Plan", "print_now", "train"]

print_now = partial(print, flush=True)


def train(
    model: keras.Model,
    batches: Callable[[int], Iterable[Batch]],
    run: Path,
    plan: Plan,
    identity: Mapping[str, Any],
    report: Callable[[str], None] = print,
    after_save: Callable[[], None] = lambda: None,
    *,
    keep_best: bool = False,
    validate: Validate | None = None,
    resume_from: Path | None = None,
) -> int:
    """Train a built model in the folder `run`, or go on from its checkpoint. Returns the step.

    `batches(step)` yields the batches from that step on. `identity` describes the model and the
    data in JSON; a run refuses to go on under another. `after_save` sees the model as just saved.

    With `keep_best`, the run also keeps the weights to which `validate`, reading the model's
    variables, gave the least "distance"; without `validate`, the newest. `resume_from` is an
    earlier run's folder, which is only read, to go on from if it got further than `run`.
    """
    if not keep_best and (validate or plan.average_last):
        raise ValueError("validating and averaging choose the best weights: pass keep_best=True")
    began, update = time.monotonic(), Update(model, plan)
    with folder.locked(run), ExitStack() as stack:
        now = folder.resume(run, resume_from, update, identity, plan.average_last)
        clock = _Clock(now, began, plan)
        logs = stack.enter_context(closing(Logs(run, now.step, report)))
        selection = Selection(update, run, plan.average_last, validate, logs) if keep_best else None
        if selection and now.step:  # an earlier call may have been cut off just after saving
            clock.time_validation(selection.after_checkpoint, now)
        leg = Leg(now.step, now.elapsed, update.last_rate()) if plan.last_leg else WHOLE_RUN
        if plan.done(now.step, now.elapsed, leg) >= 1 or (plan.last_leg and now.cooled):
            if selection:
                selection.at_end(now.step, now.seconds)
            minutes = now.seconds / 60
            report(f"{run} is already finished, at step {now.step} after {minutes:.3g} minutes")
            return now.step
        if now.step:
            report(f"going on from step {now.step}")

        engine, logged = stepper(update), now.seconds
        recent = deque[Measures](maxlen=20)  # fetching from a device is slow, so the log samples
        # By the clock, the first checkpoint comes early: a run that cannot save soon says so.
        next_save = logged + min(plan.save_seconds, math.inf if now.step else plan.log_seconds)
        stream = batches(now.step)
        if isinstance(stream, Generator):
            stack.callback(stream.close)
        for batch in stream:
            rate = plan.rate(now.step, now.elapsed, leg)
            awp = plan.awp > 0 and plan.done(now.step, now.elapsed, leg) >= plan.awp_start
            recent.append(engine.step(engine.place(batch), rate, awp))
            if len(recent) > 1:  # one step behind, so that the device has work while this waits
                _check_finite(recent[-2], now.step)
            now = clock.read(now.step + 1)
            finished = plan.done(now.step, now.elapsed, leg) >= 1
            now = now._replace(cooled=finished and plan.cooling_share > 0)
            last = finished or clock.is_up()
            due = now.step % plan.save_steps == 0 if plan.save_steps else now.seconds >= next_save
            saving = last or due
            if saving or now.seconds - logged >= plan.log_seconds:
                _check_finite(recent[-1], now.step)
                if saving:
                    engine.synchronise()
                    folder.save(run, update, now, identity)
                    after_save()
                    next_save = now.seconds + plan.save_seconds
                means = {key: float(np.mean([m[key] for m in recent])) for key in sorted(recent[0])}
                logs.training(now.step, now.seconds, {"rate": rate, **means})
                logged = now.seconds
            if saving and selection:
                clock.time_validation(selection.after_checkpoint, now)
                if last := last or clock.is_up():
                    selection.at_end(now.step, now.seconds)
            if last:
                if not finished:
                    report(f"time is up at step {now.step} of {plan.steps}; run it again to go on")
                return now.step
    raise ValueError(f"the batches ran out at step {now.step} of {plan.steps}")


class _Clock:
    """Tells training time from validation time, and sets time aside for the last validations."""

    def __init__(self, earlier: Progress, began: float, plan: Plan) -> None:
        self._earlier, self._began, self._plan = earlier, began, plan
        self._validating = self._reserve = 0.0

    def read(self, step: int) -> Progress:
        spent = time.monotonic() - self._began
        seconds = self._earlier.seconds + spent - self._validating
        return Progress(step, seconds, self._earlier.elapsed + spent + self._reserve)

    def is_up(self) -> bool:
        """Whether this call must stop short of the schedule's end."""
        spent = time.monotonic() - self._began + self._reserve
        return not self._plan.ends_in_time and spent >= 60 * self._plan.minutes

    def time_validation(self, validation: Callable[[int, float], None], now: Progress) -> None:
        start = time.monotonic()
        validation(now.step, now.seconds)
        taken = time.monotonic() - start
        self._validating += taken
        self._reserve = taken * (2 if self._plan.average_last else 1)


def _check_finite(measures: Measures, step: int) -> None:
    if not math.isfinite(measures["loss"]):
        raise folder.diverged(step)
