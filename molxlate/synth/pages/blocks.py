"""Rectangles of a page with their truth, and the ways to put them together.

A block is an array of bytes, (height, width, 3): the ink, the `Mark`, and on a structure its bond
length in pixels. Blocks are laid over one another by taking the maximum.
"""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.images.marks import Mark

Block: TypeAlias = NDArray[np.uint8]
INK, MARK, BOND_LENGTH = range(3)

# Truths that are no `Mark`.
MARGIN = len(Mark)  # `Mark.OTHER` around a structure. It overrules a neighbour, to keep them apart
UNKNOWN = MARGIN + 1
NO_STRUCTURE = MARGIN + 2  # on a real page, where nothing is known of arrows and ions


def block_of(ink: Pixels, marks: Pixels | None = None) -> Block:
    block = np.zeros((*ink.shape, 3), np.uint8)
    block[..., INK], block[..., MARK] = ink, Mark.OTHER if marks is None else marks
    return block


def structure_block(
    ink: Pixels, points: NDArray[np.float64], bonds: Sequence[tuple[int, int]], bond_length: float
) -> Block:
    """A drawing alone, marked as one solid shape: its strokes, its labels and its rings."""
    shape, spots = (ink > 40).astype(np.uint8), points.astype(np.int32)
    lines = [spots[list(bond)] for bond in bonds]
    cv2.polylines(shape, lines, False, 1, max(2, round(0.24 * bond_length)))
    closed = cv2.morphologyEx(shape, cv2.MORPH_CLOSE, _square(0.35 * bond_length))
    outlines, _ = cv2.findContours(closed, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        if cv2.contourArea(outline) < 4 * bond_length**2:  # a macrocycle may hold its own label
            cv2.fillPoly(closed, [outline], 1)
    count, found = cv2.connectedComponents(closed)
    pieces = np.asarray(found, np.int32)
    columns, rows = spots.clip(0, np.subtract(ink.shape[::-1], 1)).T
    # A piece with no atom, such as an atom's number, may go either way.
    kinds = np.full(count, UNKNOWN, np.uint8)
    kinds[pieces[rows, columns]] = Mark.ION
    kinds[pieces[rows, columns][np.ravel(bonds).astype(int)]] = Mark.STRUCTURE
    kinds[0] = Mark.OTHER
    marks = kinds[pieces]
    is_structure = marks == Mark.STRUCTURE
    around = cv2.dilate(is_structure.view(np.uint8), _square(0.4 * bond_length)) > 0
    marks[around & (marks == Mark.OTHER)] = MARGIN
    block = block_of(ink, marks)
    block[is_structure, BOND_LENGTH] = min(255, round(bond_length))
    return block


def _square(side: float) -> Pixels:
    return np.ones((round(side) | 1,) * 2, np.uint8)


def trimmed(block: Block) -> Block:
    left, top, width, height = cv2.boundingRect(block[..., INK] | block[..., MARK])
    return block[top : top + max(1, height), left : left + max(1, width)]


def padded(block: Block, wider: float, taller: float) -> Block:
    """With so many blank pixels on each side."""
    across, down = max(0, round(wider)), max(0, round(taller))
    sides = down, down, across, across
    return np.asarray(cv2.copyMakeBorder(block, *sides, cv2.BORDER_CONSTANT), np.uint8)


def overlaid(base: Block, other: Block, left: int, top: int) -> Block:
    """Both, on paper that holds them. `left` and `top` place the other, and may be negative."""
    (height, width), (tall, wide) = base.shape[:2], other.shape[:2]
    x, y = max(0, -left), max(0, -top)
    both = np.zeros((y + max(height, top + tall), x + max(width, left + wide), 3), np.uint8)
    both[y : y + height, x : x + width] = base
    place = both[y + top : y + top + tall, x + left : x + left + wide]
    np.maximum(place, other, out=place)
    return both


def column(
    blocks: Sequence[Block], gap: float, align: float = 0.5, *, tight: bool = False
) -> Block:
    """`align` is 0 for the left and 1 for the right. A `tight` gap is from ink to ink."""

    def above(upper: Block, lower: Block) -> Block:
        left, top = round(align * (upper.shape[1] - lower.shape[1])), len(upper)
        if tight:
            top -= min(_slack(upper, lower, left, round(gap)), len(upper) // 2)
        return overlaid(upper, lower, left, top + round(gap))

    return reduce(above, blocks)


def row(blocks: Sequence[Block], gap: float, align: float = 0.5, *, tight: bool = False) -> Block:
    return transposed(column(list(map(transposed, blocks)), gap, align, tight=tight))


def transposed(block: Block) -> Block:
    return np.asarray(cv2.transpose(block), np.uint8)


def _slack(upper: Block, lower: Block, left: int, reach: int) -> int:
    """How far the lower block could rise before its ink came within reach of the upper's."""
    below, over = _blank_rows(upper[::-1]), _blank_rows(lower)
    below = np.asarray(cv2.erode(below[None], np.ones((1, 2 * max(reach, 2) + 1), np.uint8)))[0]
    below, over = below[max(left, 0) :], over[max(-left, 0) :]
    shared = min(len(below), len(over))
    return int((below[:shared] + over[:shared]).min())


def _blank_rows(block: Block) -> NDArray[np.float32]:
    """In each column, from the top."""
    inked = block[..., INK] > 40
    return np.where(inked.any(axis=0), inked.argmax(axis=0), len(block)).astype(np.float32)
