"""Drawings in the manner of patents and papers, which neither toolkit's renderer can imitate."""

from dataclasses import replace
from pathlib import Path
from random import Random

from molxlate.synth import clutter, colour, render
from molxlate.synth.drawing import Drawing
from molxlate.synth.figure import Figure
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
    return _drawn(figure, bond_length, lettering, strokes, rng, faithful=faithful)


def draw_like_a_journal(molfile: str, rng: Random, font: Path, *, faithful: bool) -> Drawing:
    """Around ChemDraw's ACS settings: in bond lengths, capitals 0.5, lines 0.04, hashes 0.17."""
    figure, bond_length = to_figure(molfile), rng.uniform(44, 60)
    for node in figure.nodes:
        node.at *= bond_length
    lettering = Lettering(
        font,
        round(bond_length * rng.triangular(0.36, 0.62, 0.5)),
        script_size=0.75,
        subscript_drop=rng.uniform(0.25, 0.35),
        circled_charges=rng.random() < 0.5,
        bold=rng.random() < 0.2,
    )
    width = rng.choice((1, 2, 2, 2, 3, 4))  # slides have the thickest
    spacing = max(bond_length * rng.uniform(0.16, 0.2), 1.7 * width + 3)
    strokes = replace(
        StrokeStyle.random(rng, bond_length),
        width=width,
        spacing=spacing,
        inset=0.6 * spacing,
        wedge_width=max(bond_length * rng.uniform(0.17, 0.24), 2.5 * width + 3),
        hash_step=max(bond_length * rng.uniform(0.13, 0.19), 1.5 * width + 3),
        hollow_wedges=False,
        wave_length=max(bond_length * rng.uniform(0.16, 0.3), 3 * width + 3),
    )
    return _drawn(figure, bond_length, lettering, strokes, rng, faithful=faithful, colourful=True)


def _drawn(
    figure: Figure,
    bond_length: float,
    lettering: Lettering,
    strokes: StrokeStyle,
    rng: Random,
    *,
    faithful: bool,
    colourful: bool = False,
) -> Drawing:
    if faithful:
        label_atoms(figure, rng)
    else:
        lettering = replace(
            lettering,
            hyphen_for_minus=rng.random() < 0.45,
            charge_size=rng.uniform(0.85, 1.4),
            italic_prefixes=rng.random() < 0.6,
        )
        Variations(figure, lettering, bond_length, rng).apply()

    captioned = not faithful and rng.random() < 0.3
    on_a_page = not faithful and rng.random() < 0.17
    margin = 3.6 if on_a_page else 2.4 if captioned else 1.2
    ink = render.blank_paper(figure, lettering, margin * bond_length)
    if rng.random() < 0.08 and (not faithful or render.circles_lose_nothing(figure)):
        render.circle_aromatic_rings(ink, figure, strokes, rng, (6,) if faithful else (5, 6, 7))
    render.draw_bonds(ink, figure, lettering, strokes, rng)
    glyphs = render.draw_marks(ink, figure, lettering, strokes, rng)
    glyphs += render.write_labels(ink, figure, lettering, clearing=rng.choice((0, 1, 2, 3)))
    if rng.random() < 0.08:
        clutter.add_punctuation(ink, lettering, rng)
    if not faithful and rng.random() < 0.08:
        clutter.add_annotations(ink, figure.points(), lettering, rng)
    if not faithful and rng.random() < 0.03:
        clutter.number_atoms(ink, figure.points(), lettering, rng)
    if not faithful and rng.random() < 0.05:
        clutter.name_rings(ink, [figure.centre(ring) for ring in figure.rings], lettering, rng)
    if not faithful and rng.random() < 0.04:
        clutter.add_curly_arrows(ink, figure.points(), bond_length, strokes, rng)
    if on_a_page:
        clutter.add_page_marks(ink, lettering, strokes, rng)
    if captioned:
        glyphs += clutter.add_captions(ink, lettering, strokes, rng)
    drawing = figure.drawn(ink, figure.points(), bond_length, glyphs)
    return drawing if faithful else colour.coloured(drawing, figure.rings, rng, often=colourful)
