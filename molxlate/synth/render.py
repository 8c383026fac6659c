"""The steps that put a figure on paper, for every renderer of our own.

Unlike a toolkit's renderer they know where each character went, which the speller has to be told.
"""

import math
from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.sketch import ATTACHMENT, BRACKET, TEXT, Bond, BondKind
from molxlate.synth.drawing import Glyph
from molxlate.synth.figure import Figure, Node, unit
from molxlate.synth.labels import pull, set_label
from molxlate.synth.lettering import BALLS, Lettering
from molxlate.synth.strokes import StrokeStyle


def blank_paper(figure: Figure, lettering: Lettering, margin: float) -> NDArray[np.uint8]:
    """Blank paper that fits the figure, which is moved onto it."""
    extremes = [node.at for node in figure.nodes]
    for node in figure.nodes:
        for letters, at in set_label(node, lettering) if len(node.text) > 1 else ():
            extremes += [at + letters[0].left, at + letters[-1].right]
    xs, ys = [at.real for at in extremes], [at.imag for at in extremes]
    margin += lettering.cap_height / 2
    for node in figure.nodes:
        node.at += complex(margin - min(xs), margin - min(ys))
    return np.zeros([round(max(span) - min(span) + 2 * margin) for span in (ys, xs)], np.uint8)


def circles_lose_nothing(figure: Figure) -> bool:
    """A circle stands for three double bonds, which the ring of a pyridone does not have."""
    circled = {index for ring in figure.aromatic_rings if len(ring) == 6 for index in ring}
    doubles = [{bond.begin, bond.end} for bond in figure.bonds if bond.kind is BondKind.DOUBLE]
    return circled == set().union(*(ends for ends in doubles if ends <= circled))


def circle_aromatic_rings(
    ink: NDArray[np.uint8],
    figure: Figure,
    strokes: StrokeStyle,
    rng: Random,
    ring_sizes: tuple[int, ...] = (6,),
) -> None:
    size = rng.uniform(0.5, 0.72)
    for ring in figure.aromatic_rings:
        if len(ring) in ring_sizes:
            centre = figure.centre(ring)
            strokes.circle(ink, centre, size * min(abs(figure.nodes[i].at - centre) for i in ring))
            for bond in figure.bonds:
                if bond.begin in ring and bond.end in ring:
                    bond.kind = BondKind.AROMATIC


def draw_bonds(
    ink: NDArray[np.uint8],
    figure: Figure,
    lettering: Lettering,
    strokes: StrokeStyle,
    rng: Random,
    widest_gap: float = 0.4,
) -> None:
    """`widest_gap`, between a label and its bonds, is in cap heights."""
    around, gap = figure.neighbours(), lettering.cap_height * rng.uniform(0.08, widest_gap)
    astride = rng.random() < 0.15  # some programs centre every double bond outside a ring
    crossing = _crossing_bonds(figure) if rng.random() < 0.6 else set()
    pale = np.zeros_like(ink) if figure.pale else ink
    for place, bond in enumerate(figure.bonds):
        first, last = figure.nodes[bond.begin], figure.nodes[bond.end]
        if first.is_adjoined or last.is_adjoined:
            continue
        along, length = unit(last.at - first.at), abs(last.at - first.at)
        trims = [_clearance(first, along, lettering, gap), _clearance(last, -along, lettering, gap)]
        kept = min(1.0, 0.8 * length / (sum(trims) or 1))  # a stub always shows
        start, stop = first.at + along * trims[0] * kept, last.at - along * trims[1] * kept
        if place in crossing:
            strokes.wipe(ink, start + 0.28 * (stop - start), stop - 0.28 * (stop - start))
        side = _inner_side(figure, bond, around, astride) if bond.kind is BondKind.DOUBLE else 0
        insets = [
            not trim and len(around[end]) > 1
            for trim, end in zip(trims, (bond.begin, bond.end), strict=True)
        ]
        ends = {bond.begin, bond.end}
        paper = pale if ends & figure.pale else ink
        strokes.bond(paper, bond.kind, start, stop, side, (insets[0], insets[1]))
        if side and ends <= figure.heavy:
            strokes.bond(paper, BondKind.BOLD, start, stop, side, (False, False))
        for metal, donor, tip, heading in (last, first, stop, along), (first, last, start, -along):
            if metal.is_acceptor and donor.symbol in ("N", "P", "O", "S", TEXT):
                strokes.arrowhead(ink, tip, heading * min(0.35 * length, 2 * strokes.spacing), rng)
    if figure.pale:
        np.maximum(ink, (pale * rng.uniform(0.3, 0.7)).astype(np.uint8), out=ink)


def _clearance(node: Node, along: complex, lettering: Lettering, gap: float) -> float:
    """How far from a node its bond starts, to keep clear of the label."""
    if node.text:
        letters = lettering.set(node.text, node.anchor)
        half_width = letters[-1].right if along.real > 0 else -letters[0].left
        if node.text in BALLS:
            return half_width
    elif node.symbol == TEXT:
        half_width = 0.45 * lettering.cap_height
    else:
        return 0.0
    to_side = half_width / (abs(along.real) + 1e-6)
    to_top = 0.5 * lettering.cap_height / (abs(along.imag) + 1e-6)
    return min(to_side, to_top) + gap


def _inner_side(figure: Figure, bond: Bond, around: list[list[int]], astride: bool) -> int:
    begin, end = figure.nodes[bond.begin], figure.nodes[bond.end]
    rings = [ring for ring in figure.rings if bond.begin in ring and bond.end in ring]
    if rings:
        inward = figure.centre(max(rings, key=lambda ring: len(ring) == 6)) - begin.at
    elif astride or any(
        len(around[i]) == 1 and figure.nodes[i].text for i in (bond.begin, bond.end)
    ):
        return 0
    else:
        inward = sum(pull(figure, index, around[index]) for index in (bond.begin, bond.end))
        if abs((inward / unit(end.at - begin.at)).imag) < 0.2:  # balanced, as when trans
            inward = pull(figure, bond.begin, around[bond.begin])
    across = (inward / unit(end.at - begin.at)).imag
    return int(math.copysign(1, across)) if abs(across) > 0.2 else 0


def _crossing_bonds(figure: Figure) -> set[int]:
    """The bonds that cross one drawn before them."""
    points = figure.points()
    starts = points[[bond.begin for bond in figure.bonds]]
    stops = points[[bond.end for bond in figure.bonds]]
    along = np.conj(stops - starts)[:, None]
    splits = ((starts - starts[:, None]) * along).imag * (
        (stops - starts[:, None]) * along
    ).imag < -1
    return set(np.nonzero(np.tril(splits & splits.T))[0].tolist())


def draw_marks(
    ink: NDArray[np.uint8], figure: Figure, lettering: Lettering, strokes: StrokeStyle, rng: Random
) -> list[Glyph]:
    """Attachment marks and repeat brackets. Returns the characters of the brackets' counts."""
    size, glyphs = lettering.cap_height * rng.uniform(0.8, 1.4), []
    for index, around in enumerate(figure.neighbours()):
        node = figure.nodes[index]
        if node.symbol == ATTACHMENT and not node.text:
            along, roll = -unit(pull(figure, index, around)), rng.random()
            if roll < 0.3:
                strokes.arrowhead(ink, node.at, size * rng.uniform(0.5, 1.1) * along, rng)
                continue
            half = 1j * along * size * rng.uniform(0.7, 2)
            if roll < 0.38:
                dashed = replace(strokes, dashes_along=True)
                dashed.bond(ink, BondKind.DASHED, node.at - half, node.at + half, 0, (False, False))
                continue
            ripple = strokes.wave_length * rng.choice((1, 1, 0.6))
            replace(strokes, wave_length=ripple).wave(ink, node.at - half, node.at + half)
            strokes.line(ink, node.at, node.at + along * size * rng.choice((0, 0, 0.6, 1.5)))
        elif node.symbol == BRACKET:
            inward = 0.35 * size * (1 if node.stacked in "([" else -1)
            rises, reach = np.linspace(-1, 1, 9), size * node.stretch
            curve = node.at + 1j * reach * rises + inward * rises**2
            ends = (node.at - 1j * reach, node.at + 1j * reach)
            square = [ends[0] + inward, *ends, ends[1] + inward]
            strokes.line(ink, *(curve.tolist() if node.stacked in "()" else square))
            if inward < 0:
                small = replace(lettering, cap_height=max(6, round(0.75 * lettering.cap_height)))
                count = rng.choice((*"nnmx23456789", str(rng.randint(2, 24))))
                at = ends[1] + small.cap_height * complex(0.55, rng.uniform(-0.4, 0.3))
                if max(at.imag - len(ink), at.real - len(ink[0])) < -2 * small.cap_height:
                    glyphs += small.write(ink, small.set(count), at)
    return glyphs


def write_labels(
    ink: NDArray[np.uint8], figure: Figure, lettering: Lettering, clearing: int = 0
) -> list[Glyph]:
    return [
        glyph
        for node in figure.nodes
        if node.symbol != BRACKET
        for letters, at in set_label(node, lettering)
        for glyph in lettering.write(ink, letters, at, clearing)
    ]
