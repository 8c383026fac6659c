"""What a model makes of one drawing."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from molxlate.chem.sketch import Atom, Bond

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels

DOUBTFUL = 0.5  # below this confidence, a reading carries a warning
LOW_CONFIDENCE = "low confidence: check it by eye"
MIN_CONFIDENCE = 0.5  # below this, about half of the answers are wrong
WITHHELD = "confidence below"  # how the error of a withheld guess begins


class Candidate(NamedTuple):
    """One molecule that a drawing might show."""

    inchi: str
    smiles: str
    confidence: float


@dataclass(frozen=True)
class Reading:
    """A molecule read from a drawing, or the reason why there is none.

    `inchi` is empty exactly when `error` is not. A drawing with an R group has no InChI, but
    keeps its `smiles` and `molfile`. So does a guess that is `withheld`.
    """

    inchi: str = ""
    smiles: str = ""
    molfile: str = field(default="", repr=False)
    confidence: float = 0.0
    atoms: tuple[Atom, ...] = field(default=(), repr=False)  # in the picture's own pixels
    bonds: tuple[Bond, ...] = field(default=(), repr=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)  # the likeliest first
    error: str = ""
    warning: str = ""
    path: str = ""  # empty for a picture that was given in memory
    frame: int = 1  # the page of a file that has several, counted from 1
    unreadable: bool = field(default=False, repr=False)  # not decoded, or the model broke

    @property
    def image_id(self) -> str:
        """The file's name without its extension."""
        return PurePath(self.path).stem

    @property
    def withheld(self) -> bool:
        """Whether it lacks an InChI only because its confidence is too low."""
        return self.error.startswith(WITHHELD)

    def _repr_html_(self) -> str:
        from molxlate.display import reading_html  # RDKit's drawing code is slow to import

        return reading_html(self)


@dataclass(frozen=True)
class Draft(Reading):
    """A reading that a translator has yet to finish, with the picture on each of its canvases."""

    canvases: tuple["Pixels", ...] = field(default=(), repr=False, compare=False)


def withhold_below(min_confidence: float, reading: Reading) -> Reading:
    """A finished reading, less its InChI if it is unsure: people load that column unchecked."""
    if not reading.inchi or reading.confidence >= min_confidence:
        return reading
    advice = "check the best guess in SMILES, or lower --min-confidence"
    return replace(reading, inchi="", error=f"{WITHHELD} {min_confidence:g}: {advice}")


def check_min_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise ValueError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")
