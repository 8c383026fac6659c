"""How long to train, at what rate, and with which options."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

Decay = Literal["linear", "inverse_sqrt"]


@dataclass(frozen=True)
class Plan:
    """AdamW with a linear warm-up. The linear decay reaches zero at the last step."""

    steps: int
    peak_rate: float
    warmup_steps: int = 300
    weight_decay: float = 0.04
    minutes: float = math.inf  # stop after this long; the same call goes on from there
    finish_in_time: bool = False  # instead, end the schedule within `minutes`, over all calls
    log_seconds: float = 20
    save_seconds: float = 120
    decay: Decay = "linear"
    cooldown: float = 0  # last share of the schedule, over which inverse_sqrt also falls to zero
    muon: bool = False  # move each Dense kernel by Muon instead of by Adam
    ema: float = 0  # decay of a moving average of the weights
    fgm: float = 0  # how far each of `model.embeddings` is moved along its gradient
    awp: float = 0  # how far each kernel is moved along its gradient, as a share of its norm
    awp_start: float = 0  # share of the schedule after which AWP begins
    average_last: int = 0  # the mean of so many checkpoints is a candidate for the best weights
    save_steps: int = 0  # if set, it takes the place of `save_seconds`

    def __post_init__(self) -> None:
        for name in ("steps", "peak_rate", "warmup_steps", "minutes"):
            self._require(name, getattr(self, name) > 0, "more than 0")
        for name in ("weight_decay", "fgm", "awp"):
            self._require(name, 0 <= getattr(self, name) < math.inf, "0 or more")
        for name in ("average_last", "save_steps"):
            count = getattr(self, name)
            self._require(name, isinstance(count, int) and count >= 0, "a whole number, 0 or more")
        for name in ("cooldown", "awp_start"):
            self._require(name, 0 <= getattr(self, name) <= 1, "a share from 0 to 1")
        self._require("ema", 0 <= self.ema < 1, "0 or more and less than 1, such as 0.999")
        self._require("decay", self.decay in get_args(Decay), " or ".join(get_args(Decay)))
        if self.finish_in_time and self.minutes == math.inf:
            raise ValueError("finishing in time needs a number of minutes")

    @staticmethod
    def _require(name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise ValueError(f"{name.replace('_', ' ')} must be {wanted}")

    def done(self, step: int, seconds: float) -> float:
        """The share of the schedule that is over, after this much time in all."""
        return max(step / self.steps, seconds / 60 / self.minutes if self.finish_in_time else 0)

    def rate(self, step: int, seconds: float) -> float:
        warmup, left = (step + 1) / self.warmup_steps, max(0, 1 - self.done(step, seconds))
        if self.decay == "linear":
            return self.peak_rate * min(1, warmup) * left
        cooling = min(1, left / self.cooldown) if self.cooldown else 1
        return self.peak_rate * min(warmup, 1 / math.sqrt(warmup)) * cooling
