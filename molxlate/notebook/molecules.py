"""Small molecules, put together from fragments, to draw where there is no data."""

from itertools import combinations_with_replacement
from random import Random

from molxlate.synth.pictures import picture
from molxlate.synth.styles import Style

_CORES = (
    "c1cc({})ccc1{}",
    "c1ccc({})cc1{}",
    "c1cc({})ncc1{}",
    "c1cc({})sc1{}",
    "c1cc({})oc1{}",
    "C({})CC{}",
    "C({})C#CC{}",
)
_GROUPS = ("C", "CC", "N", "O", "OC", "F", "Cl", "Br", "C#N", "C=O", "C(=O)O")


def example_molecules(count: int = 320) -> list[str]:
    """SMILES of 5 to 12 heavy atoms, always the same ones."""
    pairs = list(combinations_with_replacement(_GROUPS, 2))
    return Random(0).sample([core.format(*pair) for core in _CORES for pair in pairs], count)


def draw_png(molecule: str, style: str = Style.COMPETITION, seed: int = 0) -> tuple[bytes, str]:
    """A SMILES or InChI as a PNG file, with the wear that its style meets, and its true InChI."""
    png, truth = picture(molecule, style, Random(seed), fonts=())
    return png, truth["InChI"]
