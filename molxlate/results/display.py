"""Molecules laid out as they were drawn, for notebooks, the report and the app."""

from base64 import b64encode
from cmath import phase
from collections.abc import Mapping, Sequence
from html import escape
from io import BytesIO
from math import pi
from statistics import mode
from typing import Any

from PIL import Image
from rdkit import Chem, rdBase
from rdkit.Chem import rdChemReactions
from rdkit.Chem.Draw import rdMolDraw2D

from molxlate.chem.sketch import Atom, Bond

WIDTH, HEIGHT = 460, 300  # of a picture on a page
LONGEST_BOND = 45  # in pixels: ethanol should not fill the picture

_KEEP_KEKULE = Chem.SANITIZE_ALL ^ Chem.SANITIZE_SETAROMATICITY
_DARKER = {9: (0, 0.55, 0.6), 16: (0.65, 0.55, 0), 17: (0, 0.55, 0)}  # F, S and Cl


def card_html(molecule: Chem.Mol | None, facts: Mapping[str, str]) -> str:
    """A molecule above a table of what is known of it."""
    rows = "".join(
        f'<tr><th>{name}</th><td style="text-align:left"><code>{escape(text)}</code></td></tr>'
        for name, text in facts.items()
        if text
    )
    return f"<div>{molecule_html(molecule)}<table>{rows}</table></div>"


def from_molfile(molfile: str) -> Chem.Mol | None:
    """A molecule that keeps a molfile's own hydrogens, double bonds, wedges and labels."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromMolBlock(molfile, sanitize=False, removeHs=False)
        if not molecule or not molecule.GetNumAtoms():
            return None
        if Chem.SanitizeMol(molecule, _KEEP_KEKULE, catchErrors=True):
            return None
    Chem.ReapplyMolBlockWedging(molecule)
    for atom in molecule.GetAtoms():
        for name in ("molFileAlias", "molFileValue"):  # an R group's name is in its value
            if atom.HasProp(name):
                atom.SetProp("_displayLabel", atom.GetProp(name))
    return molecule


def as_drawn(molfile: str, atoms: Sequence[Atom], bonds: Sequence[Bond]) -> Chem.Mol | None:
    """A reading's molecule. Its molfile is upright, so it is turned back as the picture lies."""
    molecule = from_molfile(molfile)
    if molecule is None or not bonds:
        return molecule
    conformer = molecule.GetConformer()
    points = conformer.GetPositions()  # (atoms, 3), with y pointing up
    upright = points[:, 0] + 1j * points[:, 1]
    ends = [(atoms[bond.begin], atoms[bond.end]) for bond in bonds]
    # A molfile lists the drawn bonds first and in order, less those that lie within one label.
    drawn = [
        complex(end.x - begin.x, begin.y - end.y)
        for begin, end in ends
        if begin.label_id is None or begin.label_id != end.label_id
    ]
    written = [
        upright[bond.GetEndAtomIdx()] - upright[bond.GetBeginAtomIdx()]
        for bond in molecule.GetBonds()
    ]
    # To the nearest quarter turn: in pixels that are not square, the drawn angles are skewed.
    turns = [phase(a * b.conjugate()) / (pi / 2) for a, b in zip(drawn, written, strict=False)]
    turned = upright * 1j ** mode([round(turn) % 4 for turn in turns] or [0])
    points[:, 0], points[:, 1] = turned.real, turned.imag
    conformer.SetPositions(points)
    return molecule


def molecule_svg(molecule: Chem.Mol, marked: Sequence[int] = ()) -> str:
    """A picture of a molecule from `from_molfile`, with some of its atoms highlighted."""
    return str(_drawn(molecule, rdMolDraw2D.MolDraw2DSVG(WIDTH, HEIGHT), marked))


def molecule_png(molecule: Chem.Mol) -> bytes:
    canvas = rdMolDraw2D.MolDraw2DCairo(WIDTH, HEIGHT)
    canvas.drawOptions().includeMetadata = False
    return bytes(_drawn(molecule, canvas))


def molecule_html(molecule: Chem.Mol | None) -> str:
    if molecule is None:
        return ""
    # Inside an <img>, no label that was read from a drawing can act as markup.
    return image_html(molecule_svg(molecule).encode(), "svg+xml", "the molecule")


def reaction_png(smiles: str) -> bytes:
    """A picture of a reaction's SMILES. Raises `ValueError` if it is none."""
    with rdBase.BlockLogs():
        reaction = rdChemReactions.ReactionFromSmiles(smiles)
        canvas = rdMolDraw2D.MolDraw2DCairo(-1, -1)  # as large as it needs
        options = canvas.drawOptions()
        options.includeMetadata, options.scalingFactor, options.bondLineWidth = False, 20, 1.5
        options.updateAtomPalette(_DARKER)
        canvas.DrawReaction(reaction)
    canvas.FinishDrawing()
    return in_few_colours(canvas.GetDrawingText())


def in_few_colours(png: bytes) -> bytes:
    """A line drawing at a fraction of its size, for a page that stores many."""
    image = Image.open(BytesIO(png)).convert("RGB").quantize(16, Image.Quantize.MAXCOVERAGE)
    image.save(smaller := BytesIO(), "PNG", optimize=True)
    return smaller.getvalue()


def image_html(contents: bytes, subtype: str, alt: str) -> str:
    source = f"data:image/{subtype};base64,{b64encode(contents).decode()}"
    return f'<img alt="{alt}" src="{source}" style="max-width:100%">'


def _drawn(molecule: Chem.Mol, canvas: rdMolDraw2D.MolDraw2D, marked: Sequence[int] = ()) -> Any:
    options = canvas.drawOptions()
    options.prepareMolsBeforeDrawing = False  # it would choose wedges and double bonds afresh
    options.fixedBondLength, options.bondLineWidth = LONGEST_BOND / 1.5, 1.5
    options.updateAtomPalette(_DARKER)
    options.setHighlightColour((1, 0.82, 0.35))
    options.highlightRadius = 0.45
    canvas.DrawMolecule(molecule, highlightAtoms=list(marked))
    canvas.FinishDrawing()
    return canvas.GetDrawingText()
