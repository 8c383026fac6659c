"""How long to train, at what rate, and with which options."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

Decay = Literal["linear", "inverse_sqrt"]
_COOLDOWN = 0.2  # the share of a run that has to end cold, if its plan gives none


class Leg(NamedTuple):
    """Where the run stood as its last leg began. Without one, the whole run is a single leg."""

    step: int = 0
    seconds: float = 0
    rate: float = math.inf


WHOLE_RUN = Leg()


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
    accumulate: int = 1  # a batch is run in so many parts, one after another, to save memory
    last_leg: bool = False  # end the schedule within this call's `minutes`, from where it stands

    def __post_init__(self) -> None:
        for name in ("steps", "peak_rate", "warmup_steps", "minutes"):
            self._require(name, getattr(self, name) > 0, "more than 0")
        for name in ("weight_decay", "fgm", "awp"):
            self._require(name, 0 <= getattr(self, name) < math.inf, "0 or more")
        for name in ("average_last", "save_steps"):
            count = getattr(self, name)
            self._require(name, isinstance(count, int) and count >= 0, "a whole number, 0 or more")
        parts = self.accumulate
        self._require("accumulate", isinstance(parts, int) and parts > 0, "a whole number above 0")
        for name in ("cooldown", "awp_start"):
            self._require(name, 0 <= getattr(self, name) <= 1, "a share from 0 to 1")
        self._require("ema", 0 <= self.ema < 1, "0 or more and less than 1, such as 0.999")
        self._require("decay", self.decay in get_args(Decay), " or ".join(get_args(Decay)))
        if self.finish_in_time and self.minutes == math.inf:
            raise ValueError("finishing in time needs a number of minutes")
        if self.finish_in_time and self.last_leg:
            raise ValueError(
                "finishing in time counts the minutes of all calls, and a last leg only its own: "
                "ask for one of them"
            )

    @staticmethod
    def _require(name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise ValueError(f"{name.replace('_', ' ')} must be {wanted}")

    @property
    def ends_in_time(self) -> bool:
        """Whether `minutes` end the schedule, and not only this call."""
        return self.finish_in_time or self.last_leg

    @property
    def cooling_share(self) -> float:
        """The last share of the schedule, over which the rate falls to zero. 0 if it never does."""
        if self.decay == "linear":
            return 1
        return self.cooldown or (_COOLDOWN if self.ends_in_time else 0)

    def done(self, step: int, seconds: float, leg: Leg = WHOLE_RUN) -> float:
        """The share of the schedule that is over, after this much time in all."""
        return max(step / self.steps, seconds / self._deadline(leg))

    def rate(self, step: int, seconds: float, leg: Leg = WHOLE_RUN) -> float:
        """It cools by the steps or by the clock, whichever leaves it lower."""
        if not self.cooling_share:
            return self._uncooled(step)
        level = min(1, leg.rate / self._uncooled(max(0, leg.step - 1)))
        share = self.cooling_share if level > 0.999 else 1  # once it has begun to cool, it goes on
        by_steps = _cooling(leg.step, step, self.steps, share)
        by_clock = _cooling(leg.seconds, seconds, self._deadline(leg), share)
        return self._uncooled(step) * level * min(by_steps, by_clock)

    def _uncooled(self, step: int) -> float:
        warmup = (step + 1) / self.warmup_steps
        return self.peak_rate * min(warmup, 1 if self.decay == "linear" else 1 / math.sqrt(warmup))

    def _deadline(self, leg: Leg) -> float:
        return leg.seconds + 60 * self.minutes if self.ends_in_time else math.inf


def _cooling(start: float, now: float, end: float, share: float) -> float:
    """Falls from 1 to 0 over the last `share` of the way to `end`, but not before `start`."""
    if now >= end:
        return 0
    return 1 if end == math.inf else min(1, (end - now) / min(share * end, end - start))
