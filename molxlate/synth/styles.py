"""The styles of drawing: which layout, renderer and damage go together."""

import math
from collections.abc import Sequence
from enum import StrEnum
from itertools import filterfalse
from pathlib import Path
from random import Random

from rdkit import Chem

from molxlate.chem.sketch import BondKind
from molxlate.synth import colour, damage, exact_layouts
from molxlate.synth.cdk import cdk_layout, draw_with_cdk, has_cdk
from molxlate.synth.database import draw_like_a_database
from molxlate.synth.drawing import Drawing
from molxlate.synth.hand import draw_by_hand
from molxlate.synth.layout import indigo_layout, rdkit_layout, turned
from molxlate.synth.lettering import FONTS, HELVETICA_LIKE, is_handwriting
from molxlate.synth.molecules import UndrawableError, standard_inchi
from molxlate.synth.pen import draw_like_a_journal, draw_with_pen
from molxlate.synth.toolkits import draw_with_indigo, draw_with_rdkit


class Style(StrEnum):
    COMPETITION = "competition"
    INDIGO = "indigo"
    RDKIT = "rdkit"
    PEN = "pen"
    DATABASE = "database"
    HAND = "hand"
    JOURNAL = "journal"
    CDK = "cdk"


SHARES = {  # of the reader's training
    Style.COMPETITION: 0.16,
    Style.PEN: 0.25,
    Style.JOURNAL: 0.14,
    Style.RDKIT: 0.04,
    Style.INDIGO: 0.01,
    Style.DATABASE: 0.19,
    Style.HAND: 0.15,
    **({Style.CDK: 0.06} if has_cdk() else {}),
}
_OWN_RENDERERS = Style.PEN, Style.JOURNAL, Style.DATABASE, Style.HAND


def draw(
    molecule: Chem.Mol,
    style: Style,
    rng: Random,
    *,
    fonts: Sequence[Path] = (),
    faithful: bool = True,
) -> Drawing:
    """A clean drawing, in one of the built-in fonts or `fonts`. Raises `UndrawableError`.

    A `faithful` drawing shows exactly the molecule's InChI. Any other is true only to its own atoms
    and bonds, which is all that the reader's training needs.
    """
    style = Style(style)
    if not faithful:
        return _render(_any_layout(molecule, style, rng), style, rng, fonts, faithful=False)
    if style in _OWN_RENDERERS and exact_layouts.has_radical(molecule):
        raise UndrawableError(f"the {style} style does not draw radicals")
    inchi = standard_inchi(molecule)
    for molfile in exact_layouts.layouts(molecule, rng, competition=style is Style.COMPETITION):
        if style is not Style.COMPETITION:
            molfile = turned(molfile, _angle(rng))
        drawing = _render(molfile, style, rng, fonts, faithful=True)
        if exact_layouts.shown_inchi(molfile, drawing.bonds) == inchi:
            return drawing
    raise UndrawableError("no layout shows exactly this molecule, with its stereo and no overlap")


def _any_layout(molecule: Chem.Mol, style: Style, rng: Random) -> str:
    if style is Style.COMPETITION:
        molfile = indigo_layout(molecule, through_inchi=True)
        return turned(molfile, _angle(rng)) if rng.random() < 0.1 else molfile
    if style is Style.CDK:
        molfile = cdk_layout(molecule)
    elif rng.random() < (0.8 if style in (Style.RDKIT, Style.DATABASE) else 0.3):
        molfile = rdkit_layout(molecule, rng)
    else:
        molfile = indigo_layout(molecule, through_inchi=rng.random() < 0.1)
    return turned(molfile, _angle(rng))


def _render(
    molfile: str, style: Style, rng: Random, fonts: Sequence[Path], *, faithful: bool
) -> Drawing:
    if style is Style.COMPETITION:
        drawing = draw_with_indigo(molfile, rng, plain=True, roomy=faithful)
        return _with_undefined_double_bonds(drawing)
    if style is Style.HAND:
        return draw_by_hand(molfile, rng, list(filter(is_handwriting, fonts)), faithful=faithful)
    font = rng.choice((*FONTS, *filterfalse(is_handwriting, fonts)))
    if style in (Style.JOURNAL, Style.CDK):
        renderer = draw_with_cdk if style is Style.CDK else draw_like_a_journal
        sans = [HELVETICA_LIKE, *(own for own in fonts if "Sans" in own.name)]
        return renderer(molfile, rng, rng.choice((font, *sans)), faithful=faithful)
    if style is Style.DATABASE:
        return draw_like_a_database(molfile, rng, font, faithful=faithful)
    if style is Style.INDIGO:
        return draw_with_indigo(molfile, rng, plain=False, roomy=faithful)
    if style is Style.RDKIT:
        return draw_with_rdkit(molfile, rng, font, faithful=faithful)
    return draw_with_pen(molfile, rng, font, faithful=faithful)


def wear(drawing: Drawing, style: Style, rng: Random) -> Drawing:
    """The drawing after the kind of damage that its style meets."""
    style, roll = Style(style), rng.random()
    if style is Style.COMPETITION or (style is Style.PEN and roll < 0.02):
        return damage.like_competition(drawing, rng)
    if style is Style.DATABASE:
        return damage.like_thumbnail(drawing, rng)
    if style is Style.HAND and roll > 0.45:
        return damage.like_photo(drawing, rng)
    if roll < (0.7 if style is Style.PEN else 0.25):
        return damage.like_scan(drawing, rng)
    return damage.like_screen(drawing, rng)


def augment(drawing: Drawing, style: Style, rng: Random) -> Drawing:
    """`wear`, and at times a tilt or a camera's blur, which only training asks a reader to bear."""
    if style is not Style.COMPETITION and rng.random() < (0.3 if style is Style.HAND else 0.1):
        drawing = damage.askew(drawing, rng)
        if style is not Style.DATABASE and rng.random() < 0.3:
            return damage.like_photo(drawing, rng)
    if style is not Style.DATABASE and colour.has_washes(drawing):  # a scan would turn them black
        return damage.like_screen(drawing, rng)
    return wear(drawing, style, rng)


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
