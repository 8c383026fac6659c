"""A view of a literal graph and its ink, with no network, to test the rules that decide."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor

from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import Atom, Bond, BondKind, Sketch
from molxlate.reader.coverage import Coverage
from molxlate.reader.crop import Crop
from molxlate.reader.fine_details import SmallLetters
from molxlate.reader.pose import Pose
from molxlate.reader.view import Guess
from molxlate.results.options import DEFAULTS

BOND, MARGIN = 40, 160
KINDS = {1: BondKind.SINGLE, 2: BondKind.DOUBLE, 3: BondKind.TRIPLE}


def sketch_of(smiles):
    molecule = Chem.MolFromSmiles(smiles)
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    rdDepictor.Compute2DCoords(molecule)
    points = molecule.GetConformer().GetPositions()[:, :2] * BOND / 1.5
    points += MARGIN - points.min(axis=0)
    atoms = [
        Atom(atom.GetSymbol(), x, y, atom.GetFormalCharge())
        for atom, (x, y) in zip(molecule.GetAtoms(), points.tolist(), strict=True)
    ]
    bonds = [
        Bond(b.GetBeginAtomIdx(), b.GetEndAtomIdx(), KINDS[int(b.GetBondTypeAsDouble())])
        for b in molecule.GetBonds()
    ]
    return Sketch(atoms, bonds)


def ink_of(sketch):
    points = np.array([(atom.x, atom.y) for atom in sketch.atoms]).round().astype(int)
    ink = np.zeros((points.max(axis=0) + MARGIN)[::-1], np.uint8)
    for bond in sketch.bonds:
        cv2.line(ink, points[bond.begin].tolist(), points[bond.end].tolist(), 255, 2)
    return ink


def with_a_word(ink):
    """A bar below the drawing, which a view's speller reads as its `text`."""
    ink[-70:-56, 150:220] = 255
    return ink


def view_of(sketch, ink=None, *, text="", probability=0.99, turns=0, repaired=False):
    crop = Crop.of(ink_of(sketch) if ink is None else ink, BOND)
    return SimpleNamespace(
        crop=crop,
        pose=Pose(BOND, turns),
        measured=Pose(BOND, turns),
        evidence=SimpleNamespace(
            bond_length=BOND, turn_costs=np.array([0.0, 9, 9, 9]), points=sketch.atoms
        ),
        letters=SmallLetters(0.0, {}),
        labels=SimpleNamespace(text_at=lambda x, y: text, line=lambda x, y: []),
        options=DEFAULTS,
        guesses=[Guess(sketch, to_molecule(sketch), probability, repaired)],
    )


def coverage_of(sketch, ink=None, **options):
    view = view_of(sketch, ink, **options)
    return Coverage(view, view.guesses[0])


def shifted(sketch, right):
    return Sketch([replace(atom, x=atom.x + right) for atom in sketch.atoms], sketch.bonds)
