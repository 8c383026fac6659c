"""Which atoms the pen labels and how, and whether the labels leave each other room."""

import cmath
import math
from itertools import pairwise
from random import Random

import numpy as np

from molxlate.synth.figure import Figure, Node, unit
from molxlate.synth.lettering import Lettering, PlacedLetter, raised

_HYDROGEN_FIRST = {"O", "S", "F", "Cl", "Br", "I"}  # alone: H2O, and HCl more often than ClH


def pull(figure: Figure, index: int, around: list[int]) -> complex:
    """The side on which an atom's bonds lie; its label goes the other way."""
    return sum((unit(figure.nodes[other].at - figure.nodes[index].at) for other in around), 0j)


def label_atoms(figure: Figure, rng: Random, *, chain_carbons: bool = False) -> None:
    """Give text to every plain atom that is not a bare vertex, in one house style."""
    methyls = rng.choice((1, 1, 0.7) if chain_carbons else (0, 0, 0, 0, 0, 1, 1, 1, 0.6))
    all_carbons, mirrored, stacking = rng.random() < 0.015, rng.random() < 0.85, rng.random() < 0.8
    hide_hydrogens, heavy_hydrogen_letters = rng.random() < 0.1, rng.random() < 0.8
    in_ring = {index for ring in figure.rings for index in ring}
    for index, around in enumerate(figure.neighbours()):
        node = figure.nodes[index]
        if node.text or not node.symbol[0].isupper():
            continue
        if node.symbol == "C" and around and not (node.charge or node.isotope or all_carbons):
            in_chain = 0 if index in in_ring else 1 if chain_carbons else 0.02
            if rng.random() >= (methyls if len(around) == 1 else in_chain):
                continue
        if node.truth in ("D", "T") and heavy_hydrogen_letters:
            node.text = node.truth
            continue
        bonds_lie = pull(figure, index, around)
        hydrogen_first = node.symbol in _HYDROGEN_FIRST and (
            node.symbol == "O" or rng.random() < 0.6
        )
        leftwards = bonds_lie.real > 0.2 if around else hydrogen_first
        upright = len(around) > 1 and abs(bonds_lie.imag) > 1.5 * abs(bonds_lie.real) + 0.1
        in_row = len(around) > 1 and abs(bonds_lie) < 0.1 and rng.random() < 0.15
        shown = 0 if hide_hydrogens and around and node.symbol != "C" else node.hydrogens
        _write(
            node, shown, leftwards=leftwards and mirrored, stack=(stacking and upright) or in_row
        )
        node.stacked_above = bonds_lie.imag > 0
        if leftwards and len(around) == 1 and not (node.charge or node.isotope):
            # The bond meets whichever end of the text is nearest.
            node.anchor = len(node.text) - 1 if bonds_lie.real > 0.6 else node.anchor


def _write(node: Node, hydrogens: int, *, leftwards: bool, stack: bool) -> None:
    tail = "H" * (hydrogens > 0) + str(hydrogens) * (hydrogens > 1)
    mass = raised(node.isotope) if node.isotope else ""
    charge = raised(abs(node.charge)) * (abs(node.charge) > 1)
    charge += "⁺" if node.charge > 0 else "⁻" if node.charge else ""
    if stack:
        before, after, node.stacked = "", charge, tail
    elif leftwards and node.charge < 0 and not tail:
        before, after = charge, ""
    else:
        before, after = (tail, charge) if leftwards else ("", tail + charge)
    node.text, node.anchor = before + mass + node.symbol + after, len(before + mass)


def set_label(node: Node, lettering: Lettering) -> list[tuple[list[PlacedLetter], complex]]:
    """A node's lines of text, each with the point that it is centred on."""
    lines = [(lettering.set(node.text, node.anchor), node.at)] if node.text else []
    if node.stacked:
        drop = 1.2 * lettering.cap_height
        if node.stacked_above:
            drop = -drop - 0.25 * lettering.cap_height * (len(node.stacked) > 1)
        lines.append((lettering.set(node.stacked), node.at + 1j * drop))
    for text, offset in node.satellites:
        # A raised sign is lowered again, so that it is centred on its place.
        lift = 1j * (lettering.superscript_rise + 0.35) * lettering.cap_height * (text != "H")
        lines.append((lettering.set(text), node.at + offset + lift))
    return lines


def free_direction(figure: Figure, index: int, around: list[int], rng: Random) -> complex:
    """The middle of the widest gap among an atom's bonds and satellites, or the next zigzag."""
    node = figure.nodes[index]
    steps = [figure.nodes[other].at - node.at for other in around]
    angles = sorted(map(cmath.phase, steps + [offset for _, offset in node.satellites]))
    if len(angles) < 2:
        return cmath.rect(1, sum(angles) + rng.choice((-1, 1)) * math.tau / 3)
    gaps = [(after - before, before) for before, after in pairwise([*angles, angles[0] + math.tau])]
    gap, start = max(gaps, key=lambda gap: gap[0] + rng.gauss(0, 0.01))
    return cmath.rect(1, start + gap / 2)


def crowding(figure: Figure, lettering: Lettering, bond_length: float) -> int:
    """How many atoms and bond middles lie under some other atom or its label."""
    points = figure.points()
    ends = np.array([(bond.begin, bond.end) for bond in figure.bonds], int).reshape(-1, 2)
    count = int((abs(points[:, None] - points) < 0.3 * bond_length).sum()) - len(points)
    marks = np.concatenate([points, points[ends].mean(axis=1)])
    margin = 0.15 * bond_length
    unwritten = [
        i for i, node in enumerate(figure.nodes) if node.symbol.islower() and not node.text
    ]
    for index, node in enumerate(figure.nodes):
        if len(node.text) > 1:
            letters, offsets = lettering.set(node.text, node.anchor), marks - node.at
            covered = (
                (offsets.real > letters[0].left - margin)
                & (offsets.real < letters[-1].right + margin)
                & (abs(offsets.imag) < 0.6 * lettering.cap_height + margin)
            )
            second_anchors = sum(
                figure.nodes[other].symbol == node.symbol and covered[other] for other in unwritten
            )
            own_bonds = covered[len(points) :][(ends == index).any(axis=1)]
            crossed = own_bonds.sum() if len(node.text) > 3 else 0
            count += int(covered.sum() - own_bonds.sum() + crossed) - 1 - second_anchors
    return count
