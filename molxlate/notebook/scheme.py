"""A scope figure like a journal's, to try the reading of reactions on."""

from itertools import pairwise
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from molxlate.core.paths import StrPath
from molxlate.notebook.paper import blank_page, draw_structure

AMIDES = {
    "3a": "O=C(NCc1ccccc1)c1ccccc1",
    "3b": "O=C(NC1CCCCC1)c1ccc(Cl)cc1",
    "3c": "CC(C)NC(=O)c1ccco1",
}


def write_example_scheme(path: StrPath) -> Path:
    """Write a PDF of a general reaction over three of its products, with made-up yields."""
    with blank_page(path, (460, 230), "DejaVu Sans") as page:
        page.text(20, 24, "Scheme 1. Amides from acid chlorides.")
        draw_structure(page, "*C(=O)Cl |$R;;;$|", 70, 68)
        page.text(116, 74, "+", size=12, ha="center")
        page.text(140, 74, "R'NH2", size=9)
        draw_arrow(page, 195 + 70j, 290 + 70j)
        page.text(242, 64, "pyridine", size=8, ha="center")
        page.text(242, 82, "20 °C, 2 h", size=8, ha="center")
        draw_structure(page, "*C(=O)N* |$R;;;;R'$|", 345, 68)
        for x, label in (70, "1"), (154, "2"), (345, "3"):
            page.text(x, 106, label, size=9, weight="bold", ha="center")
        page.hlines(118, 20, 440, "black", linewidth=0.6)
        for x, amount, (label, smiles) in zip(
            (90, 240, 380), (92, 85, 78), AMIDES.items(), strict=True
        ):
            draw_structure(page, smiles, x, 162)
            page.text(x, 210, f"{label}, {amount}%", size=9, ha="center")
    return Path(path)


def draw_arrow(page: Axes, *corners: complex) -> None:
    """Through some points, each x + iy."""
    *_, (before, tip) = pairwise(corners)
    step = 8 * (tip - before) / abs(tip - before)
    shaft = [*corners[:-1], tip - step / 2]
    page.plot([at.real for at in shaft], [at.imag for at in shaft], "black", linewidth=0.7)
    head = (tip - step * part for part in (0, 1 + 0.27j, 0.85, 1 - 0.27j))
    page.add_artist(Polygon([(at.real, at.imag) for at in head], color="black", linewidth=0))
