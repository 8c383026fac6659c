"""A page like a journal's, to try `extract` on.

`python -m molxlate.notebook.paper examples/paper.pdf` makes the checkout's copy.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline
from rdkit import Chem
from rdkit.Chem import Descriptors, rdMolDescriptors
from rdkit.Chem.Draw import rdMolDraw2D

from molxlate.core.paths import StrPath

FIGURE = {
    "1": "CC(=O)Oc1ccccc1C(=O)O",
    "2": "CC(=O)Nc1ccc(O)cc1",
    "3": "COc1ccc2cc([C@H](C)C(=O)O)ccc2c1",
    "4": "Cc1ccc(-c2cc(C(F)(F)F)nn2-c2ccc(S(N)(=O)=O)cc2)cc1",
}
TABLE = {
    "5a": ("caffeine", "Cn1c(=O)c2c(ncn2C)n(C)c1=O"),
    "5b": ("theophylline", "Cn1c(=O)c2[nH]cnc2n(C)c1=O"),
    "5c": ("theobromine", "Cn1cnc2c1c(=O)[nH]c(=O)n2C"),
}
_COLUMNS = (
    "Few medicines are as widely used as the painkillers in Figure 1. Aspirin (1) acetylates "
    "cyclooxygenase, and so stops it from making prostaglandins. Paracetamol (2) relieves pain "
    "and fever, but does little against inflammation. Naproxen (3) is sold as its S enantiomer, "
    "and celecoxib (4) is selective for the second form of the enzyme.",
    "Caffeine (5a) is often added to such tablets. It is one of the three methylxanthines in "
    "Table 1, which differ only in the number and the places of their methyl groups. Theophylline "
    "(5b) is used against asthma, and theobromine (5c) is the chief alkaloid of cocoa. The last "
    "two are isomers, so their formula cannot tell them apart.",
)
_WIDTH, _HEIGHT, _MARGIN = 595, 842, 56  # A4, in points from the top left
_CODES = {"M": Outline.MOVETO, "L": Outline.LINETO, "Q": Outline.CURVE3, "C": Outline.CURVE4}


def write_example_paper(path: StrPath) -> Path:
    """Write a PDF of running text, a figure and a table, with seven numbered drugs as vectors."""
    with blank_page(path) as page:
        page.text(_MARGIN, 76, "Seven familiar drugs", size=20, weight="bold")
        page.text(_MARGIN, 95, "A sample page, made by molxlate")
        for x, text in zip((_MARGIN, 306), _COLUMNS, strict=True):
            page.text(x, 116, fill(text, 56), va="top", linespacing=1.3)
        for x, (label, smiles) in zip((96, 198, 326, 470), FIGURE.items(), strict=True):
            bottom = draw_structure(page, smiles, x, 290)
            page.text(x, bottom + 14, label, weight="bold", ha="center")
        page.text(_MARGIN, 385, "Figure 1. Four painkillers.")
        _table(page, 450)
    return Path(path)


@contextmanager
def blank_page(
    path: StrPath, size: tuple[float, float] = (_WIDTH, _HEIGHT), font: str = "STIXGeneral"
) -> Iterator[Axes]:
    """To draw on in points from the top left. It is saved as a PDF when the block ends."""
    with mpl.rc_context(
        {"font.family": font, "font.size": 10, "pdf.fonttype": 42, "savefig.bbox": None}
    ):
        figure = Figure((size[0] / 72, size[1] / 72))
        page = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(size[1], 0))
        page.set_axis_off()
        yield page
        figure.savefig(path, format="pdf", metadata={"CreationDate": None})


def _table(page: Axes, top: float) -> None:
    def cells(y: float, *texts: str, weight: str = "normal") -> None:
        for x, text in zip((300, 395, 485), texts, strict=True):
            page.text(x, y, text, weight=weight)

    page.text(_MARGIN, top - 8, "Table 1. Three methylxanthines.")
    page.hlines([top, top + 22, top + 298], _MARGIN, _WIDTH - _MARGIN, "black", linewidth=0.6)
    page.text(_MARGIN + 4, top + 15, "Compound", weight="bold")
    page.text(200, top + 15, "Structure", weight="bold", ha="center")
    cells(top + 15, "Name", "Formula", "M (g/mol)", weight="bold")
    for row, (label, (name, smiles)) in enumerate(TABLE.items()):
        y, molecule = top + 70 + 90 * row, Chem.MolFromSmiles(smiles)
        page.text(_MARGIN + 22, y, label, weight="bold")
        draw_structure(page, smiles, 200, y)
        formula = re.sub(r"\d+", r"_{\g<0>}", rdMolDescriptors.CalcMolFormula(molecule))
        cells(y, name, rf"$\mathregular{{{formula}}}$", f"{Descriptors.MolWt(molecule):.2f}")


def draw_structure(page: Axes, smiles: str, x: float, y: float) -> float:
    """Draw a molecule about a point in the style of ACS journals, and give its lower edge."""
    canvas = rdMolDraw2D.MolDraw2DSVG(-1, -1)
    molecule = rdMolDraw2D.PrepareMolForDrawing(Chem.MolFromSmiles(smiles), addChiralHs=False)
    rdMolDraw2D.DrawMoleculeACS1996(canvas, molecule)
    canvas.FinishDrawing()
    corner = x - canvas.Width() / 2, y - canvas.Height() / 2
    for element in ElementTree.fromstring(canvas.GetDrawingText()).iterfind("{*}path"):
        steps = [
            (point, _CODES[command])
            for command, numbers in re.findall(r"([MLQC])([^A-Z]+)", element.attrib["d"])
            for point in np.array(numbers.replace(",", " ").split(), float).reshape(-1, 2) + corner
        ]
        style = element.get("style", "")  # a letter has none: it is only filled
        outline, is_line = Outline(*zip(*steps, strict=True)), "fill:none" in style
        page.add_artist(PathPatch(outline, fill=not is_line, color="black", lw=0.6 * bool(style)))
    return float(y + canvas.Height() / 2)


if __name__ == "__main__":
    write_example_paper(sys.argv[1])
