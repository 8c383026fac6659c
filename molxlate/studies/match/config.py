"""Every option of the pair scorer."""

from dataclasses import dataclass
from typing import Any, Literal

from molxlate.nn.config import at_least, shares
from molxlate.studies.batches import LONGEST
from molxlate.studies.settings import StudyConfig

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DEEP_MINILM = "sentence-transformers/all-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class MatchConfig(StudyConfig):
    encoder: str = DEEP_MINILM  # owner/name on Hugging Face, a KerasHub preset or a folder
    head: Literal["mean", "lstm"] = "mean"
    loss: Literal["bce", "mse", "pearson"] = "bce"
    # Which targets are read together: none, those of an anchor, or of an anchor in one context.
    siblings: Literal["none", "anchor", "context"] = "context"
    sibling_anchors: int = 0  # so many other anchors of the same context are added to the input
    alone: float = 0.05  # the share of pairs that an epoch also shows without their siblings
    max_tokens: int = 128
    dropout: float = 0
    folds: int = 5  # 1 holds nothing out
    fold: int = 0  # the one that is held out
    orders: int = 4  # a score is the mean over so many orders of the siblings
    epochs: int = 4
    batch_size: int = 4  # sequences, each of one target or of many
    rate: float = 1e-4
    fgm: float = 0.5  # 0 halves the time
    checkpoints: int = 4  # each is validated, and the last is kept

    @staticmethod
    def former_defaults() -> dict[str, Any]:
        return {"encoder": MINILM, "fgm": 0, "orders": 2, "rate": 1.5e-4}

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(1, self, "folds", "orders")
        at_least(0, self, "sibling_anchors", "fold")
        shares(self, "dropout", "alone")
        if not self.encoder:
            raise ValueError(f"encoder must be a name, such as {MINILM}, or a folder")
        if not 16 <= self.max_tokens <= LONGEST:
            raise ValueError(f"max_tokens must be from 16 to {LONGEST}, not {self.max_tokens}")
        if self.fold >= self.folds:
            raise ValueError(f"fold counts from 0, so it must be below the {self.folds} folds")
        if self.loss == "pearson" and self.siblings == "none" and self.batch_size < 8:
            raise ValueError("Pearson's loss over single pairs needs a batch_size of 8 or more")
