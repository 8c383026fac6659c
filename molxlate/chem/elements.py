"""What the rest of the package needs from the periodic table."""

from functools import cache

from rdkit import Chem

_TABLE = Chem.GetPeriodicTable()

ATOMIC_NUMBERS = {_TABLE.GetElementSymbol(number): number for number in range(1, 119)}
HYDROGEN_ISOTOPES = {"D": 2, "T": 3}

# Only these gain hydrogens that were not drawn: a lone Na is sodium, not its hydride.
NONMETALS = frozenset(
    {"H", "B", "C", "N", "O", "F", "Si", "P", "S", "Cl", "Ge", "As", "Se", "Br", "Sb", "Te", "I"}
)
ALKALI_METALS = frozenset({"Li", "Na", "K", "Rb", "Cs"})

_HIGHEST_VALENCE = {"N": 5, "P": 5, "As": 5, "Sb": 5, "S": 6, "Se": 6, "Te": 6}


@cache
def valences(element: str, charge: int = 0) -> tuple[int, ...]:
    """The valences of a main-group atom, the usual one first. An ion is like its neighbour."""
    electrons = _TABLE.GetNOuterElecs(element) - charge
    shell = 2 if element == "H" else 8
    if not 0 <= electrons <= shell:
        return ()
    usual = min(electrons, shell - electrons)
    highest = _HIGHEST_VALENCE.get(element, usual) if charge == 0 else usual
    return tuple(range(usual, highest + 1, 2))


def is_plausible_mass(element: str, mass: int) -> bool:
    """Whether a superscript before an element can be one of its mass numbers."""
    return bool(_TABLE.GetMassForIsotope(element, mass) > 0)
