"""Every option of the autoencoder."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from molxlate.core.paths import StrPath
from molxlate.nn.config import at_least, shares
from molxlate.studies.batches import LONGEST
from molxlate.studies.settings import StudyConfig

InputKind = Literal["text", "smiles", "inchi"]
_MOST_EVAL_SENTENCES = 12  # each pair of them has a chart


@dataclass(frozen=True, kw_only=True)
class EmbedConfig(StudyConfig):
    data_files: tuple[str, ...] = ()  # a text a line, or lists of molecules
    eval_sentences: tuple[str, ...] = ()  # the angle between each two goes to TensorBoard
    kind: InputKind = "text"  # molecules are rewritten as canonical SMILES, or as InChIs
    limit: int = 0  # the most lines to take; 0 is all
    model: Literal["transformer", "lstm"] = "transformer"
    tokens: int = 1000  # the most in the vocabulary, which is learnt from the data
    max_tokens: int = 64  # a longer text is read in pieces
    width: int = 256
    layers: int = 1
    heads: int = 4
    dropout: float = 0
    orthogonal: float = 10  # the weight of the loss that turns a batch's vectors apart
    # On text, tokens of like spelling begin alike, and rare tokens count for more.
    priors: bool = True
    held_out: float = 0.02
    epochs: int = 4
    rate: float = 2e-3

    @staticmethod
    def former_defaults() -> dict[str, Any]:
        return {"priors": False, "tokens": 4000}

    @property
    def has_priors(self) -> bool:
        return self.priors and self.kind == "text"

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(1, self, "layers", "heads")
        at_least(4, self, "width")
        at_least(0, self, "orthogonal", "limit")
        at_least(256, self, "tokens")  # one for each byte
        shares(self, "dropout", "held_out")
        if self.width % math.lcm(self.heads, 2):
            raise ValueError(f"width must divide by 2 and by the {self.heads} heads")
        if not 2 <= self.max_tokens <= LONGEST:
            raise ValueError(f"max_tokens must be from 2 to {LONGEST}, not {self.max_tokens}")
        if len(self.eval_sentences) not in (0, *range(2, _MOST_EVAL_SENTENCES + 1)):
            raise ValueError(f"eval_sentences must list 2 to {_MOST_EVAL_SENTENCES}, or none")

    @classmethod
    def load(cls, file: StrPath | None = None, **changes: Any) -> Self:
        """A YAML file's data files are found from its own folder."""
        config = super().load(file, **changes)
        folder = Path(file).parent if file and "data_files" not in changes else Path()
        return config.but(data_files=[folder / Path(f).expanduser() for f in config.data_files])
