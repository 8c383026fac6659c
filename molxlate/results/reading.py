"""What a model makes of one drawing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple, Self

from molxlate.chem.sketch import Atom, Bond, Note, Sketch
from molxlate.core.errors import CodedWarning

if TYPE_CHECKING:
    from molxlate.chem.molecule import Molecule

DOUBTFUL = 0.5  # below this confidence, a reading carries a warning
LOW_CONFIDENCE = CodedWarning("low-confidence", "low confidence: check it by eye")
WITHHELD = "confidence below"  # how the error of a withheld guess begins


class Kind(StrEnum):
    """What a picture was found to hold. Only the first three have a SMILES."""

    MOLECULE = "molecule"
    MARKUSH = "markush"  # it has a variable, an unknown label or a repeat
    FRAGMENT = "fragment"  # it has an open bond, and is otherwise definite
    NO_STRUCTURE = "no structure"
    SEVERAL_STRUCTURES = "several structures"
    REACTION = "reaction"
    INVALID = "invalid"  # the model's atoms and bonds, or its text, make no molecule
    UNREADABLE = "unreadable"  # the picture was not decoded, or the model broke on it

    @classmethod
    def of(cls, molecule: "Molecule") -> "Kind":
        if molecule.inchi:
            return cls.MOLECULE
        return cls.FRAGMENT if molecule.is_fragment else cls.MARKUSH


class Box(NamedTuple):
    """Left, top, right and bottom."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def grown(self, wider: float, taller: float | None = None) -> "Box":
        """With a margin on every side: by default, as much above and below as beside it."""
        taller = wider if taller is None else taller
        return Box(self.x0 - wider, self.y0 - taller, self.x1 + wider, self.y1 + taller)

    def gaps(self, other: "Box") -> tuple[float, float]:
        """How far apart two boxes are, across the page and down it."""
        return (
            max(self.x0 - other.x1, other.x0 - self.x1, 0),
            max(self.y0 - other.y1, other.y0 - self.y1, 0),
        )

    def gap(self, other: "Box") -> float:
        return math.hypot(*self.gaps(other))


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
    kind: Kind = Kind.MOLECULE
    # The box and the atoms are in the picture's own pixels. A translator gives neither.
    box: Box | None = field(default=None, repr=False)
    atoms: tuple[Atom, ...] = field(default=(), repr=False)
    bonds: tuple[Bond, ...] = field(default=(), repr=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)  # the likeliest first
    error: str = ""
    warnings: tuple[CodedWarning, ...] = ()
    path: str = ""  # empty for a picture that was given in memory
    frame: int = 1  # the page of a file that has several, counted from 1
    notes: tuple[Note, ...] = field(default=(), repr=False)  # such as "rac", beside the atoms

    @property
    def image_id(self) -> str:
        """The file's name without its extension."""
        return PurePath(self.path).stem

    @property
    def warning(self) -> str:
        """The text of all the warnings."""
        return "; ".join(warning.text for warning in self.warnings)

    @property
    def sketch(self) -> Sketch:
        return Sketch(list(self.atoms), list(self.bonds), list(self.notes))

    @property
    def unreadable(self) -> bool:
        return self.kind is Kind.UNREADABLE

    @property
    def withheld(self) -> bool:
        """Whether it lacks an InChI only because its confidence is too low."""
        return self.error.startswith(WITHHELD)

    def withhold_below(self, min_confidence: float) -> Self:
        """The same less its InChI, if it is unsure: people load that column unchecked."""
        if not self.inchi or self.confidence >= min_confidence:
            return self
        advice = "check the best guess in SMILES, or lower --min-confidence"
        return replace(self, inchi="", error=f"{WITHHELD} {min_confidence:g}: {advice}")

    def as_result(self) -> Self:
        """On a page, a Markush structure or a fragment is no failure."""
        if self.kind not in (Kind.MARKUSH, Kind.FRAGMENT):
            return self
        why = CodedWarning("indefinite", self.error)
        return replace(self, error="", warnings=(why, *self.warnings))

    def mapped(self, move: Callable[[float, float], tuple[float, float]]) -> Self:
        """The same in other coordinates. `move` may shift, scale and make quarter turns."""
        places = (move(atom.x, atom.y) for atom in self.atoms)
        atoms = [replace(a, x=x, y=y) for a, (x, y) in zip(self.atoms, places, strict=True)]
        if box := self.box:
            xs, ys = zip(move(box.x0, box.y0), move(box.x1, box.y1), strict=True)
            box = Box(min(xs), min(ys), max(xs), max(ys))
        return replace(self, atoms=tuple(atoms), box=box)

    def scaled(self, wider: float, taller: float) -> Self:
        return self if wider == taller == 1 else self.mapped(lambda x, y: (x * wider, y * taller))

    def _repr_html_(self) -> str:
        from molxlate.results import display  # RDKit's drawing code is slow to import

        facts = {
            "path": self.path,
            "InChI": self.inchi,
            "SMILES": self.smiles,
            "confidence": f"{self.confidence:.3f}",
            "error": self.error,
            "warning": self.warning,
        }
        return display.card_html(display.as_drawn(self.molfile, self.atoms, self.bonds), facts)
