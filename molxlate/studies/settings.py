"""The settings that all studies share, and where a config comes from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from molxlate.core.paths import StrPath
from molxlate.nn.config import at_least, read_settings, shares, updated


@dataclass(frozen=True, kw_only=True)
class StudyConfig:
    """How a model is trained: AdamW, with a linear warm-up and a linear decay to zero."""

    epochs: int = 10
    batch_size: int = 64
    rate: float = 1e-3
    warmup: float = 0.1  # as a share of the steps
    weight_decay: float = 0.01
    ema: float = 0
    fgm: float = 0
    awp: float = 0
    awp_start: float = 0
    checkpoints: int = 10  # each is validated, and the best is kept
    precision: Literal["auto", "float32", "mixed_bfloat16", "mixed_float16"] = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        at_least(1, self, "epochs", "batch_size", "checkpoints")
        at_least(0, self, "weight_decay", "fgm", "awp", "seed")
        shares(self, "warmup", "ema", "awp_start")
        if self.rate <= 0:
            raise ValueError(f"rate must be more than 0, not {self.rate}")

    @staticmethod
    def former_defaults() -> dict[str, Any]:
        """What 0.1.0 did, where the default has changed. Its runs may lack such a setting."""
        return {}

    def but(self, **changes: Any) -> Self:
        """A copy with some settings changed. An unknown one is an error."""
        return updated(self, changes)

    @classmethod
    def load(cls, file: StrPath | None = None, **changes: Any) -> Self:
        """The defaults, then the settings in a YAML file, and then `changes`."""
        settings = read_settings(Path(file)) if file else {}
        try:
            return cls().but(**settings | changes)
        except ValueError as error:
            if file and not changes:
                raise ValueError(f"{file}: {error}") from None
            raise
