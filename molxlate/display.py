"""Readings as HTML, for notebooks."""

from base64 import b64encode
from html import escape

from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

from molxlate.result import Reading


def reading_html(reading: Reading) -> str:
    """The molecule, laid out as it was drawn, above a table of what is known of it."""
    facts = {
        "path": reading.path,
        "InChI": reading.inchi,
        "SMILES": reading.smiles,
        "confidence": f"{reading.confidence:.3f}",
        "error": reading.error,
        "warning": reading.warning,
    }
    rows = "".join(
        f'<tr><th>{name}</th><td style="text-align:left"><code>{escape(text)}</code></td></tr>'
        for name, text in facts.items()
        if text
    )
    return f"<div>{_molecule_html(reading.molfile)}<table>{rows}</table></div>"


def _molecule_html(molfile: str) -> str:
    molecule = Chem.MolFromMolBlock(molfile, removeHs=False) if molfile else None
    if molecule is None:
        return ""
    canvas = rdMolDraw2D.MolDraw2DSVG(420, 300)
    canvas.DrawMolecule(molecule)
    canvas.FinishDrawing()
    # Inside an <img>, no label that was read from a drawing can act as markup.
    svg = b64encode(canvas.GetDrawingText().encode()).decode()
    return f'<img alt="the molecule that was read" src="data:image/svg+xml;base64,{svg}">'
