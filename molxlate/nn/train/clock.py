"""Tells training time from validation time, and sets time aside for the last validations."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from molxlate.nn.train.folder import Progress
from molxlate.nn.train.plan import Plan


class Clock:
    """It starts with the call."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._began = plan, time.monotonic()
        self._validating = 0.0
        self._last_validation = {"device": 0.0, "host": 0.0}

    def read(self, earlier: Progress, step: int) -> Progress:
        """The progress at this step, if earlier calls got so far."""
        spent = time.monotonic() - self._began
        seconds = earlier.seconds + spent - self._validating
        return Progress(step, seconds, earlier.elapsed + spent + self._reserve())

    def is_up(self) -> bool:
        """Whether this call must stop short of the schedule's end."""
        spent = time.monotonic() - self._began + self._reserve()
        return not self._plan.ends_in_time and spent >= 60 * self._plan.minutes

    @contextmanager
    def validating(self, part: Literal["device", "host"]) -> Iterator[None]:
        """Training goes on during the host's part, but the call has to wait for the last one."""
        start = time.monotonic()
        yield
        self._last_validation[part] = time.monotonic() - start
        if part == "device":
            self._validating += self._last_validation[part]

    def _reserve(self) -> float:
        return sum(self._last_validation.values()) * (2 if self._plan.average_last else 1)
