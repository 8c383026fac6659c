"""Every setting of the reader's training."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from molxlate.core.paths import StrPath
from molxlate.nn.config import at_least, check_names, read_settings, shares, updated
from molxlate.reader.manifest import NETWORKS, Network
from molxlate.synth.styles import SHARES, Style


@dataclass(frozen=True)
class ReaderConfig:
    steps: int = 2000
    batch_size: int = 16
    rate: float = 0  # the peak; 0 picks one that suits the starting weights
    styles: dict[str, float] = field(default_factory=dict)  # changes to `SHARES`; 0 leaves one out
    drawings_share: float = 0.3  # of each batch, if real drawings are given
    networks: tuple[Network, ...] = NETWORKS  # those that train; the others stay as they are
    validation_size: int = 32  # drawings of each style
    export: Literal["last", "best"] = "last"  # the weights that the run reads with
    seed: int = 0

    def __post_init__(self) -> None:
        at_least(1, self, "steps", "batch_size")
        at_least(0, self, "rate", "validation_size", "seed")
        shares(self, "drawings_share")
        check_names(self.styles, list(Style))
        if absent := [name for name, share in self.styles.items() if share and name not in SHARES]:
            raise ValueError(f"the {absent[0]} style needs a toolkit that is not installed")
        if min(self.style_shares.values()) < 0 or not any(self.style_shares.values()):
            raise ValueError("the shares in styles must be 0 or more, and not all 0")
        if not self.networks:
            raise ValueError(f"networks must name some of {', '.join(NETWORKS)}")

    @property
    def style_shares(self) -> dict[Style, float]:
        """Relative to each other: they need not add up to 1."""
        return {style: self.styles.get(style, share) for style, share in SHARES.items()}


def make_config(base: ReaderConfig | StrPath | None = None, **changes: Any) -> ReaderConfig:
    """The defaults, a config or the settings in a YAML file, and then `changes`."""
    if base is None or isinstance(base, ReaderConfig):
        return updated(base or ReaderConfig(), changes)
    settings = read_settings(Path(base))
    try:
        config = updated(ReaderConfig(), settings)
    except ValueError as error:
        raise ValueError(f"{base}: {error}") from None
    return updated(config, changes)
