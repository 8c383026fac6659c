"""The styles of drawing: which layout, renderer and damage go together."""

import math
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from random import Random

from rdkit import Chem

from molxlate.chem.sketch import BondKind
from molxlate.synth import damage
from molxlate.synth.drawing import Drawing
from molxlate.synth.layout import indigo_layout, rdkit_layout, turned
from molxlate.synth.lettering import FONTS
from molxlate.synth.pen import draw_with_pen
from molxlate.synth.toolkits import draw_with_indigo, draw_with_rdkit


class Style(StrEnum):
    COMPETITION = "competition"
    INDIGO = "indigo"
    RDKIT = "rdkit"
    PEN = "pen"


def draw(
    molecule: Chem.Mol,
    style: Style,
    rng: Random,
    *,
    fonts: Sequence[Path] = (),
    faithful: bool = True,
) -> Drawing:
    """A clean drawing, in one of the built-in fonts or `fonts`. Raises `Undrawable`."""
    if style is Style.COMPETITION:
        molfile = indigo_layout(molecule, through_inchi=True)
        if not faithful and rng.random() < 0.1:
            molfile = turned(molfile, _angle(rng))
        return _with_undefined_double_bonds(draw_with_indigo(molfile, rng, plain=True))
    # Only RDKit crosses a double bond of unknown geometry, as a faithful drawing must.
    if faithful or rng.random() < (0.8 if style is Style.RDKIT else 0.3):
        molfile = rdkit_layout(molecule, rng)
    else:
        molfile = indigo_layout(molecule, through_inchi=rng.random() < 0.1)
    molfile = turned(molfile, _angle(rng))
    font = rng.choice((*FONTS, *fonts))
    if style is Style.INDIGO:
        return draw_with_indigo(molfile, rng, plain=False)
    if style is Style.RDKIT:
        return draw_with_rdkit(molfile, rng, font)
    return draw_with_pen(molfile, rng, font, faithful=faithful)


def wear(drawing: Drawing, style: Style, rng: Random) -> Drawing:
    """The drawing after the kind of damage that its style meets."""
    roll = rng.random()
    if style is Style.COMPETITION or (style is Style.PEN and roll < 0.02):
        return damage.like_competition(drawing, rng)
    if roll < (0.7 if style is Style.PEN else 0.25):
        return damage.like_scan(drawing, rng)
    return damage.like_screen(drawing, rng)


def _with_undefined_double_bonds(drawing: Drawing) -> Drawing:
    """In the competition's style, a double bond has a geometry only if its hydrogens are drawn."""
    graph = Chem.RWMol()
    for _ in drawing.symbols:
        graph.AddAtom(Chem.Atom(0))
    for bond in drawing.bonds:
        graph.AddBond(bond.begin, bond.end, Chem.BondType.SINGLE)
    Chem.GetSymmSSSR(graph)
    for index, bond in enumerate(drawing.bonds):
        ends = bond.begin, bond.end
        if (
            bond.kind is BondKind.DOUBLE
            and not 0 < graph.GetRingInfo().MinBondRingSize(index) < 8
            and all(graph.GetAtomWithIdx(end).GetDegree() > 1 for end in ends)
            and any((drawing.symbols[end], drawing.hydrogens[end]) == ("C", 1) for end in ends)
        ):
            bond.kind = BondKind.CROSSED
    return drawing


def _angle(rng: Random) -> float:
    """Most drawings keep their bonds on a 30 degree grid."""
    grid = rng.randrange(12) * math.pi / 6
    return rng.choice((0, 0, math.pi, math.pi, grid, grid, rng.uniform(0, math.tau)))
