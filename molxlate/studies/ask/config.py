"""Every option of the memory network."""

from dataclasses import dataclass
from typing import Literal

from molxlate.nn.config import at_least, shares
from molxlate.studies.settings import StudyConfig


@dataclass(frozen=True, kw_only=True)
class AskConfig(StudyConfig):
    width: int = 80
    episodes: int = 3
    tied: bool = False  # whether all episodes share their weights
    update: Literal["relu", "gru"] = "relu"  # how an episode changes the memory
    input_dropout: float = 0.1  # of each fact, before fusion
    dropout: float = 0.1  # of the memory and the question, before the answer
    # Groups of words, such as "mary/john", that training may swap throughout a story.
    interchangeable: tuple[str, ...] = ()
    held_out: float = 0.1  # the share of stories or drawings that validates, unless a file does
    epochs: int = 40
    rate: float = 3e-3
    warmup: float = 0.03
    weight_decay: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(1, self, "width", "episodes")
        shares(self, "input_dropout", "dropout", "held_out")


@dataclass(frozen=True, kw_only=True)
class DrawingsConfig(AskConfig):
    """The same options, with defaults for questions about drawings."""

    input_dropout: float = 0
    held_out: float = 0.05
    epochs: int = 6
    rate: float = 2e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.interchangeable:
            raise ValueError("words can be swapped in a story, but not in a drawing")
