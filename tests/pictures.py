"""Drawings by RDKit's plain renderer, which shares no code with the training data's truth."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D


def inchi(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


def drawing(smiles, labels=(), scale=30, colour=False):
    """`labels` are written on the `*` atoms, in order. A bond is 1.5 * `scale` pixels."""
    molecule = Chem.MolFromSmiles(smiles)
    rdDepictor.Compute2DCoords(molecule)
    stars = [atom for atom in molecule.GetAtoms() if not atom.GetAtomicNum()]
    for atom, label in zip(stars, labels, strict=True):
        atom.SetProp("_displayLabel", label)
    canvas = rdMolDraw2D.MolDraw2DCairo(-1, -1)
    options = canvas.drawOptions()
    options.scalingFactor, options.bondLineWidth = scale, max(1, scale / 16)
    options.maxFontSize = options.minFontSize = -1
    if not colour:
        options.useBWAtomPalette()
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, molecule)
    canvas.FinishDrawing()
    return Image.open(BytesIO(canvas.GetDrawingText())).convert("RGB")


def captioned(picture, text):
    page = Image.new("RGB", (max(picture.width, 12 * len(text)), picture.height + 70), "white")
    page.paste(picture)
    where = page.width / 2, picture.height + 35
    ImageDraw.Draw(page).text(where, text, "black", ImageFont.load_default(20), anchor="mm")
    return page


def side_by_side(*pictures):
    size = sum(picture.width + 60 for picture in pictures), max(p.height for p in pictures)
    page, left = Image.new("RGB", size, "white"), 0
    for picture in pictures:
        page.paste(picture, (left, 0))
        left += picture.width + 60
    return page
