"""The training loop: when to step, log, save, validate and stop.

One thread fetches batches ahead of it. Another writes its files, in the order in which they are
handed over, so a kill leaves the folder as it would if the loop had written them itself.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.nn.backend import keras
from molxlate.nn.best import BEST
from molxlate.nn.names import named_variables
from molxlate.nn.train import folder
from molxlate.nn.train.background import Background, ahead
from molxlate.nn.train.clock import Clock
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import CHECKPOINT, Progress
from molxlate.nn.train.logs import LOG, VALIDATION, Logs
from molxlate.nn.train.plan import WHOLE_RUN, Leg, Plan
from molxlate.nn.train.selection import Selection, Validate
from molxlate.nn.train.steps import stepper
from molxlate.nn.train.update import Measures, Saved, Update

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
    variables, gave the least "distance"; if it gives none, the newest. In place of its measures,
    `validate` may return a function that works them out on the host, while training goes on.
    `resume_from` is an earlier run's folder, which is only read, to go on from if it got further.

    That function, `report`, `after_save` and the batches after the first run in other threads.
    """
    if not keep_best and (validate or plan.average_last):
        raise ValueError("validating and averaging choose the best weights: pass keep_best=True")
    clock, update = Clock(plan), Update(model, plan)
    with folder.locked(run), ExitStack() as stack:
        now = start = folder.resume(run, resume_from, update, identity, plan.average_last)
        logs = stack.enter_context(closing(Logs(run, now.step, report)))
        background = stack.enter_context(closing(Background()))
        selection = None
        if keep_best:
            selection = Selection(update, run, plan.average_last, validate, logs, clock, background)
        if selection and now.step:  # an earlier call may have been cut off just after saving
            selection.after_checkpoint(now, update.saved())
        leg = WHOLE_RUN
        if plan.last_leg:  # after a cold end, more steps begin at the full rate
            leg = Leg(now.step, now.elapsed, math.inf if now.ended_plan else update.last_rate())
        has_ended = plan.last_leg and now.ended_plan >= plan.steps
        if has_ended or plan.done(now.step, now.elapsed, leg) >= 1:
            if selection:
                selection.at_end(now)
            minutes = now.seconds / 60
            report(f"{run} is already finished, at step {now.step} after {minutes:.3g} minutes")
            return now.step
        if now.step:
            background.submit(report, f"going on from step {now.step}")

        engine, logged = stepper(update), now.seconds
        recent = deque[Measures](maxlen=20)  # fetching from a device is slow, so the log samples
        # By the clock, the first checkpoint comes early: a run that cannot save soon says so.
        next_save = logged + min(plan.save_seconds, math.inf if now.step else plan.log_seconds)

        def save(now: Progress, rate: float) -> None:
            background.wait()  # for the checkpoint before, so that only one copy is ever held
            engine.synchronise()
            saved = update.saved()
            background.submit(_check_finite, recent[-1], now.step)
            background.submit(folder.save, run, saved, now, identity)
            background.submit(_call_as_saved, after_save, model, saved)
            background.submit(_log, logs, now, rate, tuple(recent))
            if selection:
                selection.after_checkpoint(now, saved)

        for batch in stack.enter_context(closing(ahead(batches(now.step), engine.place))):
            rate = plan.rate(now.step, now.elapsed, leg)
            awp = plan.awp > 0 and plan.done(now.step, now.elapsed, leg) >= plan.awp_start
            recent.append(engine.step(batch, rate, awp))
            if len(recent) > 1:  # one step behind, so that the device has work while this waits
                _check_finite(recent[-2], now.step)
            background.check()
            now = clock.read(start, now.step + 1)
            finished = plan.done(now.step, now.elapsed, leg) >= 1
            last = finished or clock.is_up()
            due = now.step % plan.save_steps == 0 if plan.save_steps else now.seconds >= next_save
            if last or due:
                is_cold = finished and plan.cooling_share > 0
                save(now._replace(ended_plan=plan.steps if is_cold else 0), rate)
                logged, next_save = now.seconds, now.seconds + plan.save_seconds
                last = last or clock.is_up()  # validation takes time too
            elif now.seconds - logged >= plan.log_seconds:
                background.submit(_log, logs, now, rate, tuple(recent))
                logged = now.seconds
            if last:
                background.wait()
                if selection:
                    selection.at_end(now)
                if not finished:
                    report(f"time is up at step {now.step} of {plan.steps}; run it again to go on")
                return now.step
    raise ValueError(f"the batches ran out at step {now.step} of {plan.steps}")


def _call_as_saved(function: Callable[[], None], model: keras.Model, saved: Saved) -> None:
    """The scope is this thread's alone: here the variables read as they did, wherever they are."""
    values = [(v, saved["model"][name]) for name, v in named_variables(model).items()]
    with keras.StatelessScope(values):
        function()


def _log(logs: Logs, now: Progress, rate: float, recent: Sequence[Measures]) -> None:
    _check_finite(recent[-1], now.step)
    means = {key: float(np.mean([m[key] for m in recent])) for key in sorted(recent[0])}
    logs.training(now.step, now.seconds, {"rate": rate, **means})


def _check_finite(measures: Measures, step: int) -> None:
    if not math.isfinite(measures["loss"]):
        raise folder.diverged(step)
