"""Drawings in the manner of patents and papers, which neither toolkit's renderer can imitate."""

from dataclasses import replace
from pathlib import Path
from random import Random

from molxlate.synth import clutter, colour, render
from molxlate.synth.drawing import Drawing
from molxlate.synth.labels import label_atoms
from molxlate.synth.layout import to_figure
from molxlate.synth.lettering import Lettering
from molxlate.synth.strokes import StrokeStyle
from molxlate.synth.variations import Variations


def draw_with_pen(molfile: str, rng: Random, font: Path, *, faithful: bool) -> Drawing:
    """Unless `faithful`, the drawing has random variations and may show another molecule."""
    figure, bond_length = to_figure(molfile), rng.uniform(42, 66)
    lettering = Lettering.random(rng, font, bond_length * rng.triangular(0.22, 0.62, 0.34))
    strokes = StrokeStyle.random(rng, bond_length)
    squash, tremor = (rng.uniform(0.8, 1.2), 0.04) if rng.random() < 0.15 else (1, 0)
    tremor *= not faithful  # it could tip a nearly straight stereocentre over
    for node in figure.nodes:
        shake = complex(rng.gauss(0, tremor), rng.gauss(0, tremor))
        node.at = bond_length * (complex(node.at.real * squash, node.at.imag / squash) + shake)
    if faithful:
        label_atoms(figure, rng)
    else:
        lettering = replace(lettering, hyphen_for_minus=rng.random() < 0.3)
        Variations(figure, lettering, bond_length, rng).apply()

    captioned = not faithful and rng.random() < 0.3
    on_a_page = not faithful and rng.random() < 0.17
    margin = 3.6 if on_a_page else 2.4 if captioned else 1.2
    ink = render.blank_paper(figure, lettering, margin * bond_length)
    if rng.random() < 0.08 and (not faithful or render.circles_lose_nothing(figure)):
        render.circle_aromatic_rings(ink, figure, strokes, rng)
    render.draw_bonds(ink, figure, lettering, strokes, rng)
    render.draw_marks(ink, figure, lettering, strokes, rng)
    glyphs = render.write_labels(ink, figure, lettering, clearing=rng.choice((0, 1, 2, 3)))
    if rng.random() < 0.08:
        clutter.add_punctuation(ink, lettering, rng)
    if not faithful and rng.random() < 0.08:
        clutter.add_annotations(ink, figure.points(), lettering, rng)
    if not faithful and rng.random() < 0.03:
        clutter.number_atoms(ink, figure.points(), lettering, rng)
    if on_a_page:
        clutter.add_page_marks(ink, lettering, strokes, rng)
    if captioned:
        glyphs += clutter.add_captions(ink, lettering, strokes, rng)
    drawing = figure.drawn(ink, figure.points(), bond_length, glyphs)
    return drawing if faithful else colour.coloured(drawing, figure.rings, rng)
