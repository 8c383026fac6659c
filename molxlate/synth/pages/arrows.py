"""Reaction arrows and plus signs."""

import cmath
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.marks import Mark
from molxlate.synth.figure import unit
from molxlate.synth.pages import blocks
from molxlate.synth.pages.blocks import Block
from molxlate.synth.pages.house_style import HouseStyle


def plus(style: HouseStyle) -> Block:
    size = round(style.lettering.cap_height * style.rng.uniform(0.9, 1.8))
    sign = style.text("+", lettering=replace(style.lettering, cap_height=size))
    sign = blocks.padded(sign, 2, 2)
    sign[..., blocks.MARK] = Mark.PLUS
    return sign


def arrow(style: HouseStyle, length: float, heading: complex = 1, *, bends: bool = False) -> Block:
    """Straight, or else an elbow or an arc. A retrosynthetic arrow is drawn too, but not marked."""
    rng, strokes = style.rng, style.strokes
    path = np.linspace(0, length, 41).astype(complex)
    if bends and rng.random() < 0.5:
        corner = rng.randint(8, 30)
        path[:corner] = path[corner] + (path[:corner] - path[corner]) * rng.choice((1j, -1j))
    elif bends:
        sweep = rng.uniform(0.6, 2.6) * rng.choice((1, -1))
        path = length / sweep * np.exp(1j * sweep * np.linspace(0, 1, 41))
    path, edge = path * heading, style.bond_length
    path += complex(edge - path.real.min(), edge - path.imag.min())
    ink = np.zeros((round(path.imag.max() + edge), round(path.real.max() + edge)), np.uint8)
    marks, along = np.zeros_like(ink), unit(complex(path[-1] - path[-2]))
    head = along * edge * rng.uniform(0.25, 0.7)
    strokes = replace(strokes, width=max(strokes.width, rng.choice((1, 1, 1, 2, 2, 3, 5))))
    roll, tips = rng.random(), [(complex(path[-1]), head)]
    if roll < 0.05:
        for side in (1j, -1j):
            strokes.line(ink, *(path[:-2] + side * along * 0.1 * edge).tolist())
            strokes.line(ink, path[-1], path[-1] - 0.4 * edge * along * (1 + side))
        return blocks.trimmed(blocks.block_of(ink))
    if roll < 0.12:
        for start in range(0, 40, step := rng.choice((3, 5))):
            strokes.line(ink, path[start], path[min(40, start + step - 1 - step // 4)])
    else:
        strokes.line(ink, *path[:-1].tolist())
    if roll > 0.95 and not bends:  # an equilibrium
        back = path + 0.16j * edge * along
        strokes.line(ink, back[0], back[-1])
        tips.append((complex(back[0]), -head))
    cv2.polylines(marks, [_pixels(path)], False, Mark.ARROW, round(0.3 * edge))
    spread, is_open = rng.uniform(0.12, 0.5), rng.random() < 0.15
    for tip, step in tips:
        barbs = [tip - step * cmath.rect(1, side * spread) for side in (1, -1)]
        strokes.line(ink, barbs[0], tip, barbs[1])
        if not is_open:
            outline = np.array([tip, barbs[0], tip - step * rng.uniform(0.65, 0.95), barbs[1]])
            cv2.fillPoly(ink, [_pixels(outline)], 255, cv2.LINE_AA)
        middle = _pixels(np.array([tip - step / 2]))[0].tolist()
        cv2.circle(marks, middle, round(max(0.24 * edge, abs(step) / 2)), Mark.ARROWHEAD, -1)
    return blocks.trimmed(blocks.block_of(ink, marks))


def _pixels(points: NDArray[np.complex128]) -> NDArray[np.int32]:
    return np.stack([points.real, points.imag], axis=1).round().astype(np.int32)
