"""The arrows on a page, each with its tails and its heads.

The detector marks them, and the ink supplies what it cannot know: the middle of a long shaft looks
like any rule. A point is a complex number, x + iy, in the page's units.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from typing import NamedTuple, Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.documents.finding.detector import STRIDE, Layout
from molxlate.documents.finding.drawings import Drawn
from molxlate.documents.reactions.strokes import Strokes
from molxlate.images.marks import Mark
from molxlate.results.reading import Box

Path: TypeAlias = NDArray[np.complex128]

REACH = 10.0  # bond lengths: how far an end may be from its structure

_MARKS = Mark.ARROW, Mark.ARROWHEAD
_LEAST_SHAFT, _LEAST_HEAD = 0.12, 0.03  # chances: of a stroke as a whole, and of some cell of it
_HEAD, _HEAVY = 0.3, 0.7  # the least score of a head, and what its weight adds to that
_SHORTEST, _SHORTEST_BRANCH, _SMALL = 0.8, 1.0, 6.0  # bond lengths
_LARGEST = 45  # square bond lengths
_MOST_ENDS = 8
_STEPS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


class End(NamedTuple):
    """A point, and the way that it faces: away from the shaft."""

    at: complex
    heading: complex

    def offset(self, point: complex) -> complex:
        """How far a point is ahead, as the real part, and to one side."""
        return (point - self.at) / self.heading


@dataclass(frozen=True, eq=False)
class Arrow:
    """A fork has several heads, and a merge several tails. The main shaft's come first."""

    tails: tuple[End, ...]
    heads: tuple[End, ...]
    points: Path
    certainty: float  # that it is one
    is_two_way: bool = False  # then it is taken from left to right, or downwards

    @property
    def box(self) -> Box:
        xs, ys = self.points.real, self.points.imag
        return Box(float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max()))

    @property
    def straightness(self) -> float:
        """The cosine of the angle by which it turns."""
        return (-self.heads[0].heading / self.tails[0].heading).real

    def gap(self, box: Box) -> float:
        return float(gaps(self.points, box).min())

    def spans(self, box: Box) -> bool:
        """Whether the middle of a box is past neither end."""
        middle = complex(*box.middle)
        return all(end.offset(middle).real < 0 for end in (self.tails[0], self.heads[0]))

    def followed_by(self, other: Self) -> Self:
        return replace(self, heads=other.heads, points=np.r_[self.points, other.points])

    def moved(self, move: Callable[[complex], complex]) -> Self:
        def ends(own: tuple[End, ...]) -> tuple[End, ...]:
            return tuple(End(move(at), move(at + way) - move(at)) for at, way in own)

        points = np.array([move(point) for point in self.points.tolist()])
        return replace(self, tails=ends(self.tails), heads=ends(self.heads), points=points)


def gaps(points: Path, box: Box) -> NDArray[np.float64]:
    """From each point to a box."""
    nearest = points.real.clip(box.x0, box.x1) + 1j * points.imag.clip(box.y0, box.y1)
    return np.asarray(abs(points - nearest))


def may_have_arrows(layout: Layout, structures: Sequence[Drawn]) -> bool:
    """At little cost: whether anything like an arrow's head is near a structure."""
    rows, columns = np.nonzero(np.isin(layout.marks, _MARKS))
    is_head = layout.chances(rows, columns, Mark.ARROWHEAD) > 0.5 * _HEAD
    heads = np.asarray((columns + 1j * rows)[is_head] * layout.cell, np.complex128)
    return any((gaps(heads, own.box) < REACH * own.region.bond_length).any() for own in structures)


def find_arrows(strokes: Strokes) -> list[Arrow]:
    layout = strokes.layout
    cells = np.isin(layout.marks, _MARKS) | strokes.covered(*_MARKS, least=_LEAST_SHAFT)
    owners = np.asarray(cv2.connectedComponents(cells.view(np.uint8))[1], np.int32)
    rows, columns = np.nonzero(cells)
    shapes, heads = owners[rows, columns], layout.chances(rows, columns, Mark.ARROWHEAD)
    return [
        arrow
        for shape in np.unique(shapes[heads > _LEAST_HEAD])
        for own in [shapes == shape]
        for arrow in _traced(columns[own] + 1j * rows[own], heads[own], strokes)
    ]


def _traced(cells: Path, heads: NDArray[np.float32], strokes: Strokes) -> Iterator[Arrow]:
    """The arrow that some cells make, if any. `heads` are their chances of being in one."""
    unit, side = strokes.unit / STRIDE, strokes.layout.cell
    if len(cells) > _LARGEST * unit**2 or abs(cells - cells[0]).max() < 0.5 * unit:
        return
    if _is_retrosynthetic(strokes.points(cells), strokes.unit):
        return
    shape = dict(zip(cells.tolist(), heads.tolist(), strict=True))
    ends, chances, weights = [], [], []
    for tip in _tips(shape, unit):
        steps = _steps(shape, [tip], limit=1.4 * unit)
        last = max(steps.values())
        near = [cell for cell, count in steps.items() if count <= 0.4 * unit]
        far = [cell for cell, count in steps.items() if count > last - 0.3 * unit]
        way = complex(np.mean(near) - np.mean(far))
        if last < _SHORTEST * unit or not way:
            return
        at = complex(np.mean(near)) + 0.2 * unit * way / abs(way)
        ends.append(End((at + 0.5 + 0.5j) * side, way / abs(way)))
        chances.append(max(shape[cell] for cell, count in steps.items() if count < 0.6 * unit))
        weights.append(strokes.weight(cell for cell, count in steps.items() if count < 0.55 * unit))
    # A head is heavier than a tail, which settles a small arrow that the detector is unsure of.
    heavy = _HEAVY * (abs(cells - cells[0]).max() < _SMALL * unit)
    scores = np.add(chances, heavy * (np.divide(weights, min(weights) + 1) - 1.15).clip(0, 0.5))
    certainty, points = 0.7 + 0.3 * min(float(scores.max()), 1), (cells + 0.5 + 0.5j) * side
    is_head = scores > max(_HEAD, 0.5 * scores.max())
    tails, pointed = (list(compress(ends, own)) for own in (~is_head, is_head))
    if tails and pointed:
        tail, head = max(
            product(tails, pointed),
            key=lambda pair: -pair[0].offset(pair[1].at).real - pair[1].offset(pair[0].at).real,
        )
        yield Arrow(_first(tail, tails), _first(head, pointed), points, certainty)
    elif len(pointed) == 2:
        tail, head = sorted(pointed, key=lambda end: 2 * end.at.real + end.at.imag)
        certainty *= min(2 * scores.min() ** 2, 1)  # two faint heads may be one, at either end
        arrow = Arrow((tail,), (head,), points, certainty, is_two_way=True)
        if arrow.straightness > 0.9:
            yield arrow


def _is_retrosynthetic(ink: Path, unit: float) -> bool:
    """Whether a tip lies between two lines, rather than on one. Lengths are in pixels."""
    if not len(ink):
        return False
    ink = ink - ink.mean()
    level = ink / np.exp(0.5j * np.angle((ink**2).sum()))  # along its longest axis
    for way in level, -level:
        start, tip = way.real.min(), way.real.max()
        across = way.imag - way[way.real > tip - 1].imag.mean()
        aside = across[abs(way.real - 0.7 * start - 0.3 * tip) < 0.15 * (tip - start)]
        sides = ((own > 1) & (own < 0.5 * unit) for own in (aside, -aside))
        is_between = all(side.sum() > 0.3 * len(aside) for side in sides)
        # Two arrows side by side, which stand for several steps, seldom begin level.
        starts = [
            way.real[(own > 1) & (own < 0.5 * unit)].min(initial=tip) for own in (across, -across)
        ]
        if is_between and (abs(aside) > 0.7).all() and abs(starts[0] - starts[1]) < 0.2 * unit:
            return True
    return False


def _first(main: End, ends: list[End]) -> tuple[End, ...]:
    return main, *(end for end in ends if end != main)


def _tips(cells: Collection[complex], unit: float) -> list[complex]:
    """The two cells that are furthest apart along a shape, and then the ends of its branches."""
    steps = _steps(cells, [min(cells, key=lambda cell: (cell.real, cell.imag))])
    tips = [max(steps, key=steps.__getitem__)]
    trunk = list(tips)
    while len(tips) < _MOST_ENDS:
        steps = _steps(cells, trunk)
        cell = max(steps, key=steps.__getitem__)
        if len(tips) > 1 and steps[cell] < _SHORTEST_BRANCH * unit:
            break
        tips.append(cell)
        while steps[cell]:
            trunk.append(cell)
            cell = min(
                (cell + step for step in _STEPS if cell + step in steps), key=steps.__getitem__
            )
    return tips


def _steps(
    cells: Collection[complex], starts: Iterable[complex], limit: float = np.inf
) -> dict[complex, float]:
    """How far each cell is from the nearest start, within the shape."""
    steps = dict.fromkeys(starts, 0.0)
    queue = list(steps)
    for cell in queue:
        for step in _STEPS if steps[cell] < limit else ():
            if (other := cell + step) in cells and other not in steps:
                steps[other] = steps[cell] + abs(step)
                queue.append(other)
    return steps
