"""Molecules, put together from fragments, to draw where there is no data."""

from itertools import combinations_with_replacement, product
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
# A drug-like molecule is one of each, written in this order.
_HEADS = (
    *("COc1ccc(cc1)", "Fc1ccccc1", "Clc1cc(Cl)ccc1", "FC(F)(F)c1cccc(c1)", "Cc1cc(C)n(n1)"),
    *("N#Cc1ccc(nc1)", "c1ccc2occ(c2c1)", "CC(C)(C)", "O1CCN(CC1)C", "Brc1ccc(s1)", "C1CC1"),
)
_LINKERS = "C(=O)N", "CC(=O)N", "S(=O)(=O)N", "CO", "CCN(C)", "C[C@H](O)C", "C(=O)"
_MIDDLES = "c1ccc(cc1)", "c1cnc(nc1)", "c1nc(cs1)", "C1CCN(CC1)", "c1cc(F)c(cc1)", "c1nnc(o1)"
_TAILS = (
    *("C(=O)OCC", "C(=O)N1CCCC1", "c1ccncc1", "CCN1CCN(C)CC1", "S(C)(=O)=O", "Cc1ccccc1"),
    *("c1nc2ccccc2n1C", "C(C)C", "CC1CCOCC1", "C(=O)c1ccco1"),
)


def example_molecules(count: int = 320) -> list[str]:
    """SMILES of 5 to 12 heavy atoms, always the same ones."""
    pairs = list(combinations_with_replacement(_GROUPS, 2))
    return Random(0).sample([core.format(*pair) for core in _CORES for pair in pairs], count)


def example_drugs(count: int = 400) -> list[str]:
    """SMILES of the size of the competition's, always the same ones. They are no real drugs."""
    choices = list(product(_HEADS, _LINKERS, _MIDDLES, _TAILS))
    return list(map("".join, Random(0).sample(choices, count)))


def draw_png(molecule: str, style: str = Style.COMPETITION, seed: int = 0) -> tuple[bytes, str]:
    """A SMILES or InChI as a PNG file, with the wear that its style meets, and its true InChI."""
    png, truth = picture(molecule, style, Random(seed), fonts=())
    return png, truth["InChI"]
