"""Figures, tables and prose, laid out as patents and journals do."""

import cmath
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import cv2
import numpy as np

from molxlate.synth import clutter
from molxlate.synth.lettering import FONTS, Lettering
from molxlate.synth.pages import blocks
from molxlate.synth.pages.arrows import arrow, plus
from molxlate.synth.pages.blocks import INK, Block, column, row
from molxlate.synth.pages.house_style import HouseStyle
from molxlate.synth.pages.illustrations import illustration

_WIDTH, _HEIGHT = 28, 28  # bond lengths, which a page may overrun


def draw_page(molecules: Sequence[str], fonts: Sequence[Path], rng: Random) -> Block:
    style = HouseStyle.random(molecules, fonts, rng)
    length, parts = style.bond_length, list[Block]()
    layouts = (
        _grid,
        _grid,
        _scheme,
        _scheme,
        _scheme,
        _table,
        _table,
        _prose,
        _illustrated,
        _pathway,
    )
    while sum(map(len, parts)) < _HEIGHT * length:
        parts.append(_decorated(rng.choice(layouts)(style), style, 0.15))
    return column(parts, length * rng.uniform(0.2, 1.2), rng.random())


def _compound(style: HouseStyle, *, is_small: bool = False) -> Block:
    """A structure with its number, and perhaps its yield, name or substituents."""
    rng, length = style.rng, style.bond_length
    structure = style.structure(is_small=is_small)
    if rng.random() < 0.2:
        return structure
    caption, roll = style.number(), rng.random()
    if roll < 0.3:
        caption = row([caption, style.text(f", {style.quantity()}")], 0.1 * length, 0)
    lines = (style.quantity, style.definition, lambda: style.words(2))
    if rng.random() < 0.4:
        line = rng.choice(lines)
        below = style.text(*(line() for _ in range(rng.randint(1, 3))), align=rng.choice((0, 0.5)))
        caption = below if roll > 0.8 else column([caption, below], 0.2 * length)
    gap, is_tight = length * rng.triangular(0.12, 1, 0.2), rng.random() < 0.6
    join, parts = rng.choice((column,) * 5 + (row,)), [structure, caption]
    align = rng.choice((0.5, 0.5, rng.random()))
    block = join(parts[:: 1 if rng.random() < 0.9 else -1], gap, align, tight=is_tight)
    return _decorated(block, style, 0.04)


def _filled(make: Callable[[], Block], style: HouseStyle) -> list[Block]:
    """As many as a row holds."""
    parts = [make()]
    while sum(part.shape[1] for part in parts) < 0.7 * _WIDTH * style.bond_length:
        parts.append(make())
    return parts


def _grid(style: HouseStyle) -> Block:
    rng = style.rng
    make = style.structure if rng.random() < 0.3 else lambda: _compound(style)
    gap, is_tight = style.bond_length * rng.triangular(0.15, 2, 0.3), rng.random() < 0.6
    rows = [row(_filled(make, style), gap, rng.random(), tight=is_tight) for _ in range(2)]
    return column(rows, gap, tight=is_tight)


def _step(style: HouseStyle, heading: complex) -> Block:
    """An arrow with its conditions, and at times a reactant among them."""
    rng, length = style.rng, style.bond_length
    sides = [style.text(*(style.conditions() for _ in range(rng.randint(1, 2)))) for _ in "ab"]
    if rng.random() < 0.15:
        sides[0] = _compound(style, is_small=True)
    extent = max(side.shape[int(heading.imag == 0)] for side in sides) + length * rng.uniform(0, 1)
    longest = rng.choice((3, 3, 3, 12))
    shaft = arrow(
        style, max(extent * rng.uniform(0.7, 1), length * rng.uniform(0.9, longest)), heading
    )
    parts = [sides[0]] * (rng.random() < 0.85) + [shaft] + [sides[1]] * (rng.random() < 0.6)
    join = row if heading.imag else column
    return join(parts, length * rng.uniform(0.05, 0.4), tight=True)


def _scheme(style: HouseStyle) -> Block:
    rng, heading = style.rng, style.rng.choice((1, 1, 1, -1))
    compound = partial(_compound, style, is_small=rng.random() < 0.7)
    parts = [compound()]
    while sum(part.shape[1] for part in parts) < 0.8 * _WIDTH * style.bond_length:
        is_sum = rng.random() < 0.35
        parts.append(plus(style) if is_sum else _step(style, heading))
        is_written = is_sum and rng.random() < 0.2
        parts.append(style.text(style.conditions()) if is_written else compound())
    if rng.random() < 0.3:  # it runs on to the next line
        parts.append(plus(style) if rng.random() < 0.4 else _step(style, heading))
    gap = style.bond_length * rng.triangular(0.1, 1.5, 0.3)
    return row(parts, gap, rng.uniform(0.35, 0.55), tight=rng.random() < 0.4)


def _pathway(style: HouseStyle) -> Block:
    """Arrows that go down, slant or bend."""
    rng, length = style.rng, style.bond_length

    def branch() -> Block:
        if (roll := rng.random()) < 0.1:
            link = plus(style)
        elif roll < 0.4:
            link = _step(style, rng.choice((1j, 1j, -1j)))
        else:
            heading = rng.choice((1, 1j, -1, -1j, *[cmath.rect(1, rng.uniform(0, 7))] * 4))
            bends = rng.random() < (0.2 if heading.real and heading.imag else 0.8)
            link = arrow(
                style,
                length * rng.choice((1.5, 2.5, 9)) * rng.uniform(0.6, 1) + length * bends,
                heading,
                bends=bends,
            )
        ends = [_compound(style, is_small=True) for _ in range(rng.choice((1, 2)))]
        return column([ends[0], link, *ends[1:]], length * rng.uniform(0.15, 1), tight=True)

    return row(_filled(branch, style), length * rng.uniform(0.3, 2), rng.random())


def _table(style: HouseStyle) -> Block:
    rng, length = style.rng, style.bond_length
    is_of_fragments = rng.random() < 0.65
    kinds: list[Callable[[], Block]] = [
        lambda: style.structure(is_fragment=is_of_fragments),
        lambda: style.text(style.quantity()),
        lambda: style.text(*(style.words(2) for _ in range(rng.randint(1, 4))), align=0),
        lambda: style.text(style.definition().rpartition(" ")[2]),
    ]
    makers = [style.number, *rng.sample(kinds, rng.randint(2, 4))]
    makers += [kinds[0]] * (rng.random() < 0.5)
    cells = [[make() for make in makers] for _ in range(4 if is_of_fragments else 2)]
    pad, is_ruled = length * rng.triangular(-0.15, 0.8, 0.1), rng.random() < 0.6
    pad = pad if is_ruled else max(pad, 0)
    tops = np.cumsum([length, *(max(map(len, line)) + 2 * pad for line in cells)]).astype(int)
    widths = (max(cell.shape[1] for cell in own) + 2 * pad for own in zip(*cells, strict=True))
    lefts = np.cumsum([length, *widths]).astype(int)
    table = np.zeros((tops[-1] + round(length), lefts[-1] + round(length), 3), np.uint8)
    for line, top, bottom in zip(cells, tops, tops[1:], strict=False):
        for cell, left, right in zip(line, lefts, lefts[1:], strict=False):
            y, x = (top + bottom - len(cell)) // 2, (left + right - cell.shape[1]) // 2
            place = table[y : y + len(cell), x : x + cell.shape[1]]
            np.maximum(place, cell, out=place)
    weight = rng.randint(1, 4)
    for y in tops if is_ruled else tops[[0, -1]]:
        table[y : y + weight, lefts[0] : lefts[-1], INK] = 255
    for x in lefts if is_ruled and rng.random() < 0.8 else ():
        table[tops[0] : tops[-1], x : x + weight, INK] = 255
    return blocks.trimmed(table)


def _prose(style: HouseStyle) -> Block:
    """A few lines, up to several bonds tall, and at times a structure within them."""
    rng, length = style.rng, style.bond_length
    size = round(length * rng.triangular(0.25, 1.6, 0.5))
    lettering = Lettering(rng.choice(FONTS), size, bold=rng.random() < 0.15)
    if rng.random() < 0.25:
        lines = [np.zeros((2 * size, round(_WIDTH * length)), np.uint8) for _ in range(3)]
        for line in lines * 2:
            clutter.ideographs(line, lettering, style.strokes, rng)
        return blocks.block_of(np.vstack(lines))
    count = round(_WIDTH * length / (4.5 * size))
    lines_of_text = (style.words(count) for _ in range(rng.randint(1, 4)))
    prose = style.text(*lines_of_text, align=0, lettering=lettering)
    if rng.random() < 0.15:  # underlined
        rule = blocks.block_of(np.full((rng.randint(1, 3), prose.shape[1]), 255, np.uint8))
        prose = column([prose, rule], size * rng.uniform(0, 0.2))
    if rng.random() < 0.3:
        before, after = (style.text(style.words(3), lettering=lettering) for _ in "ab")
        inline = style.structure(is_fragment=rng.random() < 0.5, is_small=True)
        middle = row([before, inline, after], length * rng.uniform(0.1, 0.6), rng.choice((0.5, 1)))
        prose = column([middle, prose], 0.5 * size, 0)
    return prose


def _cycle(style: HouseStyle) -> Block:
    """Two curved arrows that meet, with words at their ends, as for a cofactor."""
    length = style.bond_length * style.rng.uniform(2, 4)
    curves = [arrow(style, length, style.rng.choice((1j, -1j, 1)), bends=True) for _ in "ab"]
    above, below = (style.text(style.conditions()) for _ in "ab")
    return column([above, row(curves, 0, tight=True), below], 0.15 * style.bond_length)


def _illustrated(style: HouseStyle) -> Block:
    rng = style.rng

    def panel() -> Block:
        roll = rng.random()
        return (_compound if roll < 0.25 else _cycle if roll < 0.35 else illustration)(style)

    return row(_filled(panel, style), style.bond_length * rng.uniform(0.2, 1.5), tight=True)


def _decorated(block: Block, style: HouseStyle, probability: float) -> Block:
    """At times in a frame or brackets, under a rule, or on a shaded panel."""
    rng = style.rng
    if rng.random() > probability:
        return block
    room = style.bond_length * rng.uniform(0.15, 0.8)
    block = blocks.padded(block, room, room)
    (height, width), roll = block.shape[:2], rng.random()
    lines = np.zeros((height, width), np.uint8)
    if roll < 0.3:
        shade = rng.randint(12, 110)
        block[..., INK] = shade + block[..., INK] * (1 - shade / 255)
        return block
    corners = 2 + 2j, complex(width - 3, 2), complex(width - 3, height - 3), complex(2, height - 3)
    outline = corners[:2] if roll < 0.5 else (*corners, corners[0])
    replace(style.strokes, width=rng.randint(1, 3)).line(lines, *outline)
    if roll > 0.88:
        lines[:, 12:-12] = 0
    elif rng.random() < 0.4:
        dash = rng.randint(3, 14)
        lines[np.add.outer(np.arange(height), np.arange(width)) // dash % 2 == 0] = 0
    block[..., INK] = cv2.max(block[..., INK], lines)
    return block
