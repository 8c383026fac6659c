"""Drawings as chemical databases show them: small, coloured, and with every N-H and O-H drawn.

Such a picture has a fixed size. Its lines stay a pixel wide and its letters legible, so both grow
against the bonds as the molecule does.
"""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import Bond, BondKind
from molxlate.images.geometry import rescaled
from molxlate.synth import colour, render
from molxlate.synth.drawing import Drawing
from molxlate.synth.figure import Figure, Node, unit
from molxlate.synth.labels import free_direction
from molxlate.synth.layout import to_figure
from molxlate.synth.lettering import BOLD_SANS, Lettering, raised
from molxlate.synth.strokes import StrokeStyle
from molxlate.synth.variations import Variations

_BOND_LENGTH = 56  # pixels, while it is drawn


def draw_like_a_database(molfile: str, rng: Random, font: Path, *, faithful: bool) -> Drawing:
    figure, final_length = to_figure(molfile), rng.triangular(9, 44, 17)
    pixel = _BOND_LENGTH / final_length  # of the finished picture
    for node in figure.nodes:
        node.at *= _BOND_LENGTH
    height = _BOND_LENGTH * rng.uniform(0.24, 0.36) * (30 / final_length) ** rng.uniform(0.2, 0.55)
    lettering = Lettering(
        rng.choice((font, BOLD_SANS, BOLD_SANS)), round(height), script_size=rng.uniform(0.5, 0.9)
    )
    lettering = replace(
        lettering,
        hyphen_for_minus=rng.random() < 0.6,
        bold=lettering.font != BOLD_SANS and rng.random() < 0.6,
    )
    width = max(1, round(pixel * rng.uniform(0.8, 1.25) - 0.8))
    spacing = max(_BOND_LENGTH * rng.uniform(0.11, 0.2), 2 * pixel)
    strokes = replace(
        StrokeStyle.random(rng, _BOND_LENGTH),
        width=width,
        spacing=spacing,
        inset=spacing * rng.uniform(0.5, 1.2),
        wedge_width=max(_BOND_LENGTH * rng.uniform(0.14, 0.24), pixel * rng.uniform(3.5, 6)),
        hash_step=max(_BOND_LENGTH * rng.uniform(0.09, 0.16), pixel * rng.uniform(2.3, 3.2)),
        rung_width=round(width + pixel * rng.uniform(0, 0.6)),
        hollow_wedges=False,
    )
    if not faithful:
        Variations(figure, lettering, _BOND_LENGTH, rng).crowd()
        _draw_out_stereo_hydrogens(figure, rng)
        if rng.random() < 0.7:
            _draw_out_vinyl_hydrogens(figure, rng)
    _label(figure, lettering, rng, 1.45 if faithful else 1.8)
    ink = render.blank_paper(figure, lettering, 1.2 * _BOND_LENGTH)
    hydrogens, shades = np.zeros_like(ink), colour.palette(rng)
    _draw_hydrogens(hydrogens, figure, lettering, strokes, faithful or rng.random() < 0.7)
    render.draw_bonds(ink, figure, lettering, strokes, rng)
    glyphs = render.write_labels(ink, figure, lettering, clearing=rng.choice((0, 1, 2)))
    drawing = colour.tinted(figure.drawn(ink, figure.points(), _BOND_LENGTH, glyphs), shades, 0.42)
    ink = np.where(hydrogens > 0, hydrogens * shades["H"], drawing.ink).astype(np.uint8)
    return drawing.resized(rescaled(ink, 1 / pixel))


def _draw_out_stereo_hydrogens(figure: Figure, rng: Random) -> None:
    """Give a ring's stereocentre an H on a wedge, in the place of a wedge within the ring."""
    around, in_ring = figure.neighbours(), {index for ring in figure.rings for index in ring}
    for bond in list(figure.bonds):
        centre = figure.nodes[bond.begin]
        is_fusion = sum(other in in_ring for other in around[bond.begin]) > 2
        is_wedged = bond.kind in (BondKind.WEDGE, BondKind.HASH) and centre.hydrogens == 1
        if is_wedged and rng.random() < (
            0.9 if is_fusion or {bond.begin, bond.end} <= in_ring else 0.1
        ):
            step = free_direction(figure, bond.begin, around[bond.begin], rng) * _BOND_LENGTH
            figure.bonds.append(
                Bond(bond.begin, figure.add(Node("H", centre.at + step)), bond.kind)
            )
            bond.kind, centre.hydrogens = BondKind.SINGLE, 0


def _draw_out_vinyl_hydrogens(figure: Figure, rng: Random) -> None:
    around, in_ring = (
        figure.neighbours(),
        {i for ring in figure.rings if len(ring) < 8 for i in ring},
    )
    for bond in list(figure.bonds):
        ends = bond.begin, bond.end
        if bond.kind is BondKind.DOUBLE and min(len(around[end]) for end in ends) > 1:
            for end in ends:
                node = figure.nodes[end]
                if (node.symbol, node.hydrogens) == ("C", 1) and end not in in_ring:
                    step = free_direction(figure, end, around[end], rng) * _BOND_LENGTH
                    figure.bonds.append(Bond(end, figure.add(Node("H", node.at + step))))
                    node.hydrogens = 0


def _label(figure: Figure, lettering: Lettering, rng: Random, furthest_charge: float) -> None:
    """A heteroatom's hydrogens are marks beside it, like the H of an OH, and not atoms."""
    reach = max(_BOND_LENGTH * rng.uniform(0.55, 0.7), lettering.cap_height * rng.uniform(1, 1.4))
    stereo_reach, neighbours = rng.triangular(0.55, 1, 0.7), figure.neighbours()
    for index, around in enumerate(neighbours):
        if figure.nodes[index].symbol == "H" and len(around) == 1:
            node, holder = figure.nodes[index], figure.nodes[around[0]]
            node.at = holder.at + unit(node.at - holder.at) * max(
                stereo_reach * _BOND_LENGTH, reach
            )
    for index, around in enumerate(neighbours):
        node = figure.nodes[index]
        steps = [unit(figure.nodes[other].at - node.at) for other in around]
        is_linear = len(steps) == 2 and abs(sum(steps)) < 0.1
        if node.symbol == "C" and around and not (node.charge or node.isotope or is_linear):
            continue
        if node.symbol == "C" and is_linear and rng.random() < 0.2:
            continue
        mass = raised(node.isotope) if node.isotope and node.truth not in ("D", "T") else ""
        node.text, node.anchor = (
            mass + (node.symbol if mass or not node.isotope else node.truth),
            len(mass),
        )
        sign = "⁺" if node.charge > 0 else "⁻"
        if abs(node.charge) > 1 or (node.charge and (not around or mass or rng.random() < 0.2)):
            node.text += raised(abs(node.charge)) * (abs(node.charge) > 1) + sign
        for _ in range(node.hydrogens):
            node.satellites += (("H", free_direction(figure, index, around, rng) * reach),)
        if node.charge and not node.text.endswith(sign):
            side = free_direction(figure, index, around, rng)
            offset = (1 if side.real > -0.4 and rng.random() < 0.5 else side) * lettering.cap_height
            node.satellites += ((sign, offset * rng.uniform(0.9, furthest_charge)),)


def _draw_hydrogens(
    ink: NDArray[np.uint8], figure: Figure, lettering: Lettering, strokes: StrokeStyle, bonded: bool
) -> None:
    """Each H, and what little of its bond the two letters leave, if it is `bonded` at all."""
    for node in figure.nodes:
        for text, offset in node.satellites:
            if text == "H":
                lettering.write(ink, lettering.set(text), node.at + offset)
                clearance = unit(offset) * 0.8 * lettering.cap_height
                if bonded and abs(offset) > 2 * abs(clearance):
                    strokes.line(ink, node.at + clearance, node.at + offset - clearance)
