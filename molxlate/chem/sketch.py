"""A molecule as it is drawn: labelled points joined by strokes, before any chemistry is applied."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple


class BondKind(StrEnum):
    """How a bond is drawn."""

    SINGLE = "single"
    DOUBLE = "double"
    TRIPLE = "triple"
    AROMATIC = "aromatic"  # a side of a ring that holds a circle
    WEDGE = "wedge"  # solid, narrow at `begin`
    HASH = "hash"  # hashed, narrow at `begin`
    BOLD = "bold"  # solid and of even width, so either end may be the stereocentre
    DASHED = "dashed"  # hashed or dashed and of even width, likewise
    WAVY = "wavy"  # a single bond that leaves stereo undefined
    CROSSED = "crossed"  # a double bond that leaves stereo undefined

    @property
    def order(self) -> int:
        """The valence that the bond takes from each end, before rings are kekulised."""
        return _ORDERS.get(self, 1)


_ORDERS = {BondKind.DOUBLE: 2, BondKind.CROSSED: 2, BondKind.TRIPLE: 3}

# Symbols that are not elements.
TEXT = "text"  # a written label, held in `Atom.text`
ATTACHMENT = "attachment"  # the end of a bond that a wavy line crosses
ANYWHERE = "anywhere"  # the end of a bond that points into a ring's centre
BRACKET = "bracket"  # one side of a pair of repeat brackets; it has no bonds


@dataclass(slots=True)
class Atom:
    """A point that bonds may end at, in pixels, with y pointing down.

    A written label gives one `Atom` for each character that a bond points at: `-SO2NH-` gives two,
    with the same `text` and `label_id`, and `anchor` 0 and 3. In `text`, subscripts are plain
    digits and superscripts are Unicode's: `CO2⁻`, `¹³CH3`, `R¹`.

    A closing bracket's `text` is its number of repeats. A carbon has a `text` only to say that it
    is written out, as `C` or `CH3`, and is not a bare corner or end.
    """

    symbol: str  # an element, "D", "T", or one of the four symbols above
    x: float
    y: float
    charge: int = 0
    text: str = ""
    anchor: int = 0
    label_id: int | None = None
    confidence: float = 1.0

    @property
    def is_cation(self) -> bool:
        return self.charge > 0 or "⁺" in self.text


@dataclass(slots=True)
class Bond:
    """A stroke between two atoms, given by their places in `Sketch.atoms`."""

    begin: int
    end: int
    kind: BondKind = BondKind.SINGLE
    confidence: float = 1.0


class Note(NamedTuple):
    """Text written beside the structure, or beside the atom at this place in `Sketch.atoms`."""

    text: str
    atom: int | None = None


@dataclass(slots=True)
class Sketch:
    """The atoms and bonds of one drawing, and the notes that change its meaning."""

    atoms: list[Atom] = field(default_factory=list)
    bonds: list[Bond] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def bonds_by_atom(self) -> list[list[Bond]]:
        touching: list[list[Bond]] = [[] for _ in self.atoms]
        for bond in self.bonds:
            touching[bond.begin].append(bond)
            touching[bond.end].append(bond)
        return touching

    def without(self, dropped: set[int]) -> "Sketch":
        """The same sketch less some atoms, their bonds and the notes on them."""
        if not dropped:
            return self
        kept = [index for index in range(len(self.atoms)) if index not in dropped]
        place = {index: new for new, index in enumerate(kept)}
        bonds = [
            replace(bond, begin=place[bond.begin], end=place[bond.end])
            for bond in self.bonds
            if dropped.isdisjoint((bond.begin, bond.end))
        ]
        notes = [
            note if note.atom is None else Note(note.text, place[note.atom])
            for note in self.notes
            if note.atom not in dropped
        ]
        return Sketch([self.atoms[index] for index in kept], bonds, notes)
