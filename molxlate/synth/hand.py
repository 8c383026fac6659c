"""Drawings as if by hand."""

import cmath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from molxlate.synth import clutter, render
from molxlate.synth.drawing import Drawing
from molxlate.synth.figure import Figure
from molxlate.synth.handwriting import HandStrokeStyle, Handwriting
from molxlate.synth.labels import label_atoms
from molxlate.synth.layout import to_figure
from molxlate.synth.lettering import DEJAVU_SANS, HELVETICA_LIKE
from molxlate.synth.variations import Variations


def draw_by_hand(molfile: str, rng: Random, fonts: Sequence[Path], *, faithful: bool) -> Drawing:
    """Without handwriting `fonts`, the letters follow those of two plain ones."""
    figure, bond_length = to_figure(molfile), rng.uniform(52, 76)
    shakiness, fonts = rng.uniform(0.3, 1.4), fonts or (DEJAVU_SANS, HELVETICA_LIKE)
    width = rng.choice((1, 1, 1, 1, 2, 2, 3))
    strokes = replace(
        HandStrokeStyle.random(rng, bond_length),
        width=width,
        spacing=max(bond_length * rng.uniform(0.1, 0.24), 2 * width + 4),
        inset=bond_length * rng.uniform(0.03, 0.22),
        rng=rng,
        shakiness=shakiness,
    )
    height = max(bond_length * rng.triangular(0.18, 0.6, 0.3), 7 * strokes.width)
    lettering = replace(
        Handwriting.random(rng, rng.choice(fonts), height),
        script_size=rng.uniform(0.55, 1),
        subscript_drop=rng.uniform(0.15, 0.75),
        tracking=height * rng.triangular(-0.05, 0.5, 0.05),
        bold=False,
        rng=rng,
        fonts=fonts,
        width=min(strokes.width + 0.5, height / 6),
        slant=rng.gauss(0.08, 0.14),
        breadth=rng.uniform(0.8, 1.25),
    )

    # A large shake could tip a nearly straight stereocentre over.
    _distort(figure, bond_length, 0.2 if faithful else shakiness, rng)
    if faithful:
        label_atoms(figure, rng)
    else:
        lettering = replace(lettering, tilt=rng.choice((0, rng.gauss(0.1, 0.3))))
        variations = Variations(figure, lettering, bond_length, rng)
        (variations.apply if rng.random() < 0.2 else variations.apply_few)()
        _loosen_anchors(figure, rng)
    ink = render.blank_paper(figure, lettering, 1.3 * bond_length)
    if rng.random() < 0.2 and (not faithful or render.circles_lose_nothing(figure)):
        render.circle_aromatic_rings(ink, figure, strokes, rng)
    render.draw_bonds(ink, figure, lettering, strokes, rng, widest_gap=0.75)
    glyphs = render.draw_marks(ink, figure, lettering, strokes, rng)
    glyphs += render.write_labels(ink, figure, lettering)
    if rng.random() < 0.15:
        clutter.rule_paper(ink, bond_length, rng)
    return figure.drawn(ink, figure.points(), bond_length, glyphs)


def _distort(figure: Figure, bond_length: float, shakiness: float, rng: Random) -> None:
    """To pixels, with a slow warp of the whole, and a small slip of each atom."""
    shear = cmath.rect(rng.uniform(0, 0.14) * shakiness, rng.uniform(0, 6.3))
    heading, push = (cmath.rect(size, rng.uniform(0, 6.3)) for size in (0.9, 0.22 * shakiness))
    for node in figure.nodes:
        warp = shear * node.at.conjugate() + push * cmath.sin((node.at * heading).real)
        slip = complex(rng.gauss(0, 0.065), rng.gauss(0, 0.065)) * shakiness
        node.at = bond_length * (node.at + warp + slip)


def _loosen_anchors(figure: Figure, rng: Random) -> None:
    """A hand's bond that comes from above or below may point at any letter of its label."""
    for node, around in zip(figure.nodes, figure.neighbours(), strict=True):
        if len(around) == 1 and 1 < len(node.text) < 5 and rng.random() < 0.3:
            step = node.at - figure.nodes[around[0]].at
            if abs(step.imag) > abs(step.real):
                node.anchor = rng.choice([i for i, c in enumerate(node.text) if c.isalpha()])
