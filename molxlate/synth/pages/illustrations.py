"""What shares a figure with structures and is none: charts, spectra, trees and 3D models."""

import cmath
from collections.abc import Callable

import cv2
import numpy as np

from molxlate.images.ink import Pixels
from molxlate.synth import clutter
from molxlate.synth.pages import blocks
from molxlate.synth.pages.blocks import Block
from molxlate.synth.pages.house_style import HouseStyle


def illustration(style: HouseStyle) -> Block:
    rng = style.rng
    height, width = (round(style.bond_length * rng.uniform(3, side)) for side in (9, 14))
    ink = np.zeros((height, width), np.uint8)
    if rng.random() < 0.4:
        simple = clutter.picture, clutter.picture, clutter.flow_chart, clutter.line_chart
        rng.choice(simple)(ink, style.lettering, style.strokes, rng)
        return blocks.block_of(ink)
    painters: tuple[Callable[[Pixels, HouseStyle], None], ...]
    painters = _spectrum, _curves, _tree, _ball_and_stick, _ribbon, _badges
    (paint := rng.choice(painters))(ink, style)
    block = blocks.block_of(ink)
    for _ in range(rng.choice((0, 2, 6))):
        note = style.text(rng.choice((style.words(1), style.conditions())))
        block = blocks.overlaid(block, note, rng.randrange(width), rng.randrange(height))
    if paint in (_spectrum, _curves):
        ticks = style.text((" " * rng.randint(3, 9)).join(map(str, range(0, 60, 10))))
        block = blocks.column([block, ticks], 0.2 * style.bond_length)
    return block


def _axes(ink: Pixels, style: HouseStyle) -> None:
    (height, width), tick = ink.shape, 0.2 * style.bond_length
    style.strokes.line(ink, tick, complex(tick, height - tick), complex(width, height - tick))
    step = style.rng.randint(20, 90)
    for x in range(step, width, step):
        style.strokes.line(ink, complex(x, height - tick), complex(x, height))
    for y in range(step, height, step):
        style.strokes.line(ink, complex(0, y), complex(tick, y))


def _spectrum(ink: Pixels, style: HouseStyle) -> None:
    (height, width), rng = ink.shape, style.rng
    _axes(ink, style)
    x, sharpness = np.arange(10.0, width), rng.choice((0.6, 2, 8, 30))
    for base in np.linspace(height - 12, 0, rng.choice((1, 1, 3)), endpoint=False):
        peaks = [(rng.uniform(0, width), rng.random() ** 2) for _ in range(rng.randint(2, 20))]
        y = sum(size / (1 + ((x - at) / sharpness) ** 2) for at, size in peaks)
        style.strokes.line(ink, *(x + 1j * base * (1 - 0.9 * y / np.max(y))).tolist())


def _curves(ink: Pixels, style: HouseStyle) -> None:
    """Joined points with error bars, which zigzag as a chain of carbons does."""
    (height, width), rng = ink.shape, style.rng
    _axes(ink, style)
    for _ in range(rng.randint(1, 4)):
        y, radius, bar = rng.uniform(0, height), rng.choice((0, 3, 6)), rng.choice((0, 10j))
        points = []
        for x in range(20, width, rng.randint(25, 70)):
            points.append(at := complex(x, y := min(height - 9, abs(y + rng.gauss(0, 25)))))
            cv2.circle(ink, (x, round(y)), radius, 255, rng.choice((-1, -1, 1)))
            style.strokes.line(ink, at - bar, at + bar)
        style.strokes.line(ink, *points)


def _tree(ink: Pixels, style: HouseStyle) -> None:
    (height, width), rng = ink.shape, style.rng
    is_square = rng.random() < 0.7

    def branch(root: complex, top: float, bottom: float) -> None:
        if bottom - top > 1.2 * style.bond_length:
            split = top + (bottom - top) * rng.uniform(0.2, 0.8)
            for low, high in ((top, split), (split, bottom)):
                tip = complex(root.real + width * rng.uniform(0.02, 0.25), (low + high) / 2)
                elbow = complex(root.real, tip.imag) if is_square else tip
                style.strokes.line(ink, root, elbow, tip)
                branch(tip, low, high)

    branch(complex(5, height / 2), 0, height)


def _ball_and_stick(ink: Pixels, style: HouseStyle) -> None:
    rng, length = style.rng, style.bond_length
    balls, radius = [complex(*ink.shape[::-1]) / 2], length * rng.uniform(0.15, 0.4)
    stick = round(length * rng.uniform(0.08, 0.25))
    for _ in range(rng.randint(12, 50)):
        start = rng.choice(balls[-4:])
        balls.append(stop := start + cmath.rect(length * rng.uniform(0.5, 1.2), rng.uniform(0, 7)))
        cv2.line(ink, _pixel(start), _pixel(stop), rng.randint(110, 255), stick, cv2.LINE_AA)
    for ball in balls:
        size = round(radius * rng.choice((0.5, 1, 1)))
        cv2.circle(ink, _pixel(ball), size, rng.randint(60, 250), -1, cv2.LINE_AA)
        cv2.circle(ink, _pixel(ball), size, 230, 1, cv2.LINE_AA)


def _ribbon(ink: Pixels, style: HouseStyle) -> None:
    rng, at = style.rng, complex(*ink.shape[::-1]) / 2
    for _ in range(rng.randint(3, 25)):
        turns, coil = np.linspace(0, rng.uniform(3, 25), 80), rng.uniform(3, 25)
        path = at + cmath.rect(rng.uniform(2, 9), rng.uniform(0, 7)) * turns
        path += coil * (np.exp(1j * turns) - 1)
        points = np.array([_pixel(point) for point in path], np.int32)
        cv2.polylines(ink, [points], False, rng.randint(60, 255), rng.choice((2, 3, 12)))
        at = complex(path[-1].real % len(ink[0]), path[-1].imag % len(ink))


def _badges(ink: Pixels, style: HouseStyle) -> None:
    """Rows of discs and polygons, as in a logo, a gene cluster or a chain of domains."""
    rng = style.rng
    radius, sides = style.bond_length * rng.uniform(0.3, 1.2), rng.choice((3, 4, 30, 30, 30))
    for y in np.arange(radius + 2, len(ink) - radius, radius * rng.uniform(2.2, 5)):
        for x in np.arange(radius + 2, len(ink[0]) - radius, radius * rng.uniform(1.9, 3)):
            corners = complex(x, y) + radius * np.exp(2j * np.pi * np.arange(sides + 1) / sides)
            cv2.fillPoly(ink, [np.array([_pixel(at) for at in corners])], rng.randint(0, 255))
            style.strokes.line(ink, *corners.tolist())


def _pixel(at: complex) -> tuple[int, int]:
    return round(at.real), round(at.imag)
