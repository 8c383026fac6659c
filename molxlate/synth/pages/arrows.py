"""Reaction arrows and plus signs."""

import cmath
from dataclasses import replace
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark
from molxlate.synth.figure import unit
from molxlate.synth.pages import blocks
from molxlate.synth.pages.blocks import Block
from molxlate.synth.pages.house_style import HouseStyle

Path: TypeAlias = NDArray[np.complex128]  # points about a pixel apart
Shafts: TypeAlias = list[tuple[Path, bool]]  # each with whether it ends in a head


def plus(style: HouseStyle) -> Block:
    size = round(style.lettering.cap_height * style.rng.uniform(0.7, 1.8))
    sign = style.text("+", lettering=replace(style.lettering, cap_height=size))
    sign = blocks.padded(sign, 2, 2)
    sign[..., blocks.MARK] = Mark.PLUS
    return sign


def arrow(style: HouseStyle, length: float, heading: complex = 1, *, bends: bool = False) -> Block:
    """Straight, or else bent or branched. A retrosynthetic arrow is drawn too, but not marked."""
    rng, edge = style.rng, style.bond_length
    is_retro = not bends and rng.random() < 0.05
    shafts = _retrosynthetic(length, edge) if is_retro else _shafts(style, length, bends)
    points = np.concatenate([path for path, _ in shafts]) * heading
    shift = complex(edge - points.real.min(), edge - points.imag.min())
    ink = np.zeros(np.ptp(_pixels(points), axis=0)[::-1] + round(2 * edge), np.uint8)
    marks = np.zeros_like(ink)
    width = max(style.strokes.width, 1 if is_retro else rng.choice((1, 1, 1, 1, 2, 2, 3, 5)))
    style = replace(style, strokes=replace(style.strokes, width=width))
    dash = round(edge * rng.uniform(0.08, 0.35)) if rng.random() < 0.12 else 0
    paths = [path * heading + shift for path, _ in shafts]
    for path in paths:
        pieces = range(0, len(path) - 4, round(1.6 * dash) + width) if dash else ()
        for piece in [path[at : at + dash] for at in pieces] or [path[:-3]]:
            style.strokes.line(ink, *piece[::3].tolist(), piece[-1])
        cv2.polylines(marks, [_pixels(path)], False, Mark.ARROW, round(0.3 * edge))
    _add_heads(ink, marks, [p for p, own in zip(paths, shafts, strict=True) if own[1]], style)
    ink = (ink * rng.choice((1, 1, 1, 1, rng.uniform(0.4, 1)))).astype(np.uint8)
    return blocks.trimmed(blocks.block_of(ink, None if is_retro else marks))


def _shafts(style: HouseStyle, length: float, bends: bool) -> Shafts:
    rng, edge, roll = style.rng, style.bond_length, style.rng.random()
    straight, side = _through(0, length), rng.choice((1j, -1j))
    if not bends:
        if roll < 0.07:  # an equilibrium
            return [(straight, True), (straight[::-1] + 0.16j * edge, True)]
        if roll < 0.12:  # several steps, side by side
            return [(straight, True), (straight + edge * complex(rng.uniform(0, 0.4), 0.35), True)]
        if roll < 0.18 and length > 2.5 * edge:  # several steps
            first = _through(0, 0.45 * length)
            return [(first, True), (first + 0.55 * length + rng.choice((0, 0.3j)) * edge, True)]
        if roll < 0.32:  # a cofactor comes and goes
            radius = length * rng.uniform(0.2, 0.45)
            arc = length / 2 + radius * side * (1 - np.exp(side * np.linspace(-1.4, 1.4, 90)))
            ways = [(arc, True), (arc, True), (arc[45:], True), (arc[:45], False)]
            opposite = [(arc[45:].conjugate(), True)] * (roll < 0.22)
            return [(straight, True), rng.choice(ways), *opposite]
        return [(straight, True)]
    corner, reach = length * rng.uniform(0.2, 0.7), side * edge * rng.uniform(1, 4)
    if roll < 0.3:
        sweep = side * rng.uniform(0.6, 2.6)
        return [(length / abs(sweep) * np.exp(sweep * np.linspace(0, 1, round(length))), True)]
    if roll < 0.55:
        return [(_through(corner + reach, corner, length), True)]
    if roll < 0.65:
        return [(_through(0, corner, corner + reach, rng.choice((0, length)) + reach), True)]
    if roll < 0.85:  # a fork
        bend = rng.choice((corner, corner, length))
        return [(_through(0, corner, bend + way, length + way), True) for way in (reach, -reach)]
    bend = rng.choice((corner, corner, 0))
    return [(_through(way, bend + way, corner, length), True) for way in (reach, -reach)]


def _retrosynthetic(length: float, edge: float) -> Shafts:
    lines = [_through(0, length - 0.05 * edge) + side * 0.1 * edge for side in (1j, -1j)]
    barbs = _through(*(length - 0.4 * edge * np.array([1 + 1j, 0, 1 - 1j])))
    return [(path, False) for path in (*lines, barbs)]


def _through(*corners: complex) -> Path:
    distances = np.r_[0, np.cumsum(abs(np.diff(corners)))]
    return np.asarray(np.interp(np.arange(distances[-1]), distances, corners), complex)


def _add_heads(ink: Pixels, marks: Pixels, paths: list[Path], style: HouseStyle) -> None:
    """Solid or open. An equilibrium's may be halves."""
    rng, edge = style.rng, style.bond_length
    size, spread = edge * rng.triangular(0.17, 0.8, 0.35), rng.uniform(0.12, 0.5)
    is_open, notch = rng.random() < 0.15, rng.uniform(0.65, 1)
    is_half = len(paths) == 2 and abs(paths[0][0] - paths[1][-1]) < 0.2 * edge and notch < 0.9
    for path in paths:
        tip = complex(path[-1])
        step = size * unit(tip - complex(path[-4]))
        barbs = [tip - step * cmath.rect(1, side * spread) for side in (1, is_half - 1)]
        style.strokes.line(ink, barbs[0], tip, barbs[1])
        if not is_open:
            outline = np.array([tip, barbs[0], tip - step * notch, barbs[1]])
            cv2.fillPoly(ink, [_pixels(outline)], 255, cv2.LINE_AA)
        middle = _pixels(np.array([tip - step / 2]))[0].tolist()
        cv2.circle(marks, middle, round(max(0.24 * edge, size / 2)), Mark.ARROWHEAD, -1)


def _pixels(points: Path) -> NDArray[np.int32]:
    return np.stack([points.real, points.imag], axis=1).round().astype(np.int32)
