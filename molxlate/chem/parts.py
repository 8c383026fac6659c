"""The atoms and groups of a condensed formula, and the bonds that each will accept."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from molxlate.chem.elements import ALKALI_METALS, NONMETALS, valences
from molxlate.chem.groups import port_orders

_ODD_METAL_VALENCE = 1.5  # NiPr2 is an amine, not a nickel compound
_ODD_ION = 2.0
_GUESSED_HYDROGEN = 1.0
_MOST_BONDS_TO_A_METAL = 12


class Mark(NamedTuple):
    """A drawn bond or a written charge, at a character. It belongs to some part nearby."""

    place: int
    order: int = 0
    charge: int = 0


@dataclass(frozen=True)
class Part:
    """An atom or a ready-made group, written as the characters `start` up to `end`."""

    start: int
    end: int
    element: str = ""
    isotope: int = 0
    group: str = ""
    copies: int = 1  # all on the same neighbour, as the H3 of CH3 are
    spare: int = 0  # how many hydrogens may have been left unwritten

    @cached_property
    def capacity(self) -> int:
        """The most valence that the part can have, whatever its charge."""
        if self.group:
            return sum(port_orders(self.group))
        if self.element in ("H", "F", *ALKALI_METALS) or self.copies > 1:
            return 1
        if self.element in NONMETALS:
            return max(max(valences(self.element, charge)) for charge in (-1, 0, 1))
        return _MOST_BONDS_TO_A_METAL

    @cached_property
    def is_skeletal(self) -> bool:
        """Whether the part is an atom that the hydrogens written beside it would belong to."""
        return self.element in ("B", "C", "N", "Si", "P", "S")

    @cached_property
    def obstruction(self) -> float:
        """How unlikely a bond that points at this part is to be meant for one beyond it."""
        if self.capacity == 1 or self.element in ("Cl", "Br", "I"):
            return 0.05
        return 0.3 if self.element == "O" or self.group.endswith("=O") else 0.7

    def cost(self, orders: tuple[int, ...], charge: int) -> float | None:
        """How odd the part is with these bonds and this charge; None if it is impossible."""
        if self.group:
            return 0.0 if not charge and tuple(sorted(orders)) == port_orders(self.group) else None
        if self.element == "N" and sum(orders) == 5 and orders.count(2) < 2:
            return None  # only a nitro group is written with five bonds to nitrogen
        hydrogens = self.hydrogens(orders, charge)
        if hydrogens is not None:
            is_odd_ion = (self.element, charge) in (("C", 1), ("C", -1), ("O", 1))
            return hydrogens * _GUESSED_HYDROGEN + is_odd_ion * _ODD_ION
        if self.element in NONMETALS or (self.element in ALKALI_METALS and (orders or charge)):
            return None
        return _ODD_METAL_VALENCE

    def hydrogens(self, orders: tuple[int, ...], charge: int) -> int | None:
        """How many unwritten hydrogens would fill the atom's valence, if any number would."""
        allowed = valences(self.element, charge)
        # Without a double bond, a higher valence is more likely a misreading than a sulfurane.
        for valence in allowed if 2 in orders else allowed[:1]:
            if 0 <= valence - sum(orders) <= self.spare:
                return valence - sum(orders)
        return None

    def smiles(self, orders: tuple[int, ...], charge: int) -> str:
        """The part as a group, with a port for each of these bonds."""
        if self.group:
            return self.group
        hydrogens = self.hydrogens(orders, charge) or 0
        atom = f"[{self.isotope or ''}{self.element}H{hydrogens}{charge:+d}]"
        return atom + "".join(f"({'-=#'[order - 1]}*)" for order in orders)
