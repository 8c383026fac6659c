"""A molecule laid out in the plane and not yet drawn. Points are complex: x + iy, y down."""

import cmath
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import TEXT, Bond
from molxlate.synth.drawing import Drawing, Glyph


@dataclass(slots=True)
class Node:
    """An atom, or a character of a written label that a bond points at."""

    symbol: str
    at: complex
    charge: int = 0
    hydrogens: int = 0
    isotope: int = 0
    text: str = ""  # the label; empty on a bare vertex and on a label's second anchor
    anchor: int = 0  # the character of `text` that sits on `at`
    stacked: str = ""  # a second line, such as the H under an N
    stacked_above: bool = False
    satellites: tuple[tuple[str, complex], ...] = ()  # a charge or an H set apart, and its offset
    is_adjoined: bool = False  # written against its neighbour, with no stroke between them
    stretch: complex = 1  # of a bracket, which may be tall or lean
    is_acceptor: bool = False  # a metal, whose bonds from N, P, O and S are arrows

    @property
    def truth(self) -> str:
        """What a reader should call it: a mass number or a double charge is read as text."""
        if self.symbol == "H" and self.isotope in (2, 3):
            return "D" if self.isotope == 2 else "T"
        return TEXT if self.isotope or abs(self.charge) > 1 else self.symbol


@dataclass(slots=True)
class Figure:
    """Nodes and bonds, with what a renderer needs to know about their rings."""

    nodes: list[Node]
    bonds: list[Bond]
    rings: list[tuple[int, ...]] = field(default_factory=list)
    aromatic_rings: list[tuple[int, ...]] = field(default_factory=list)
    pale: frozenset[int] = frozenset()  # the bonds of these nodes are grey, as if further back
    heavy: frozenset[int] = frozenset()  # double bonds between these are drawn thick

    def add(self, node: Node) -> int:
        """Append a node and return its index."""
        self.nodes.append(node)
        return len(self.nodes) - 1

    def points(self) -> NDArray[np.complex128]:
        return np.array([node.at for node in self.nodes], dtype=np.complex128)

    def neighbours(self) -> list[list[int]]:
        around: list[list[int]] = [[] for _ in self.nodes]
        for bond in self.bonds:
            around[bond.begin].append(bond.end)
            around[bond.end].append(bond.begin)
        return around

    def centre(self, ring: tuple[int, ...]) -> complex:
        return sum(self.nodes[index].at for index in ring) / len(ring)

    def branch(self, root: int, first: int) -> list[int]:
        """The nodes reached from `root` through `first`; empty if the two share a ring."""
        around, reached = self.neighbours(), [first]
        seen = {first}
        for index in reached:
            for other in around[index]:
                if other == root and index != first:
                    return []
                if other != root and other not in seen:
                    seen.add(other)
                    reached.append(other)
        return reached

    def swing(self, root: int, first: int, target: complex, heading: complex) -> None:
        """Move a branch rigidly, so that `first` lands on `target`, arriving along `heading`."""
        pivot = self.nodes[first].at
        turn = cmath.rect(1, cmath.phase(heading) - cmath.phase(pivot - self.nodes[root].at))
        for index in self.branch(root, first):
            self.nodes[index].at = target + (self.nodes[index].at - pivot) * turn

    def drawn(
        self,
        ink: NDArray[np.uint8],
        pixels: NDArray[np.complex128],
        bond_length: float,
        glyphs: list[Glyph],
    ) -> Drawing:
        """Pair a renderer's ink with this figure's truth, given each node's pixel."""
        return Drawing(
            ink=ink,
            bond_length=bond_length,
            points=np.stack([pixels.real, pixels.imag], axis=1),
            symbols=[node.truth for node in self.nodes],
            charges=[node.charge for node in self.nodes],
            hydrogens=[node.hydrogens for node in self.nodes],
            bonds=self.bonds,
            glyphs=glyphs,
        )


def unit(vector: complex) -> complex:
    """The direction of a vector; rightwards if it has none."""
    return vector / abs(vector) if vector else 1 + 0j
