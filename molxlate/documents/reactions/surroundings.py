"""What lies ahead of an arrow's end or beside a plus sign, on the same line or on the next.

The page is turned as its text is. Distances are in bond lengths, unless they are a box's.
"""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from molxlate.documents.finding.order import find_gutter
from molxlate.documents.reactions.arrows import REACH, Arrow, End, find_arrows, gaps
from molxlate.documents.reactions.strokes import Strokes
from molxlate.documents.text.page_text import PageText
from molxlate.documents.text.words import enclosing
from molxlate.images.geometry import turn_points
from molxlate.results.reading import Box

_ASIDE = 3.0  # a step to the side costs as much as so many ahead
_PROSE = 38  # letter heights: the width of a line of it, at least
_COLUMN_HEIGHTS = 0.3, 0.75  # of the page's, at least: with prose, and without


class Target(NamedTuple):
    cost: float
    item: int  # its index in `Surroundings.boxes`


class Surroundings:
    """`boxes` are the structures' and then the plus signs'."""

    def __init__(self, text: PageText, strokes: Strokes) -> None:
        self.text, self._layout = text, strokes.layout
        self.unit = strokes.unit / strokes.layout.scale
        self.arrows = self._chained([arrow.moved(self._upright) for arrow in find_arrows(strokes)])
        points = map(self._upright, strokes.pluses()) if self.arrows else ()
        self.boxes = [*text.drawings, *(Box(*(at.real, at.imag) * 2) for at in points)]
        self.structures = range(len(text.drawings))
        self.pluses = range(len(text.drawings), len(self.boxes))

    def ahead(self, end: End, among: Collection[int]) -> Target | None:
        """What an end points at, unless another arrow, a gutter or a paragraph comes first."""
        found = sorted(
            Target(self._cost(end, self.boxes[item]), item)
            for item in among
            if end.offset(complex(*self.boxes[item].middle)).real > 0
        )
        if not found or found[0].cost > min(REACH, self._to_next_arrow(end)):
            return None
        middle = complex(*self.boxes[found[0].item].middle)
        is_centred = abs(end.offset(middle).imag) < self.unit and found[0].cost < 4
        if (
            self._column(middle) * self._column(end.at - self.unit * end.heading) < 0
            and not is_centred
        ):
            return None
        return None if self.has_prose(_between(end.at, middle)) else found[0]

    def run_on(self, end: End, among: Collection[int]) -> int | None:
        """If a line ends here, what begins the next. If one begins, what ended the last."""
        way = round(end.heading.real)
        if abs(end.heading.imag) > 0.2 or self._to_next_arrow(end) < REACH:
            return None
        if not self._is_clear(end, end.at + 2.5 * self.unit * way):
            return None
        column, y = self._column(end.at - self.unit * way), end.at.imag
        boxes = {item: self.boxes[item] for item in among}
        own = {i: box for i, box in boxes.items() if self._column(complex(*box.middle)) == column}
        if any(box.y0 < y < box.y1 and way * (box.x0 - end.at.real) > 0 for box in own.values()):
            return None
        edge = 1 if way > 0 else 3
        beyond = {item: box for item, box in own.items() if way * (box[edge] - y) > 0}
        left, right = self._span(column)
        if not beyond and column == -way:  # it goes on in the other column
            rest = _between(complex(left, y), complex(right, self._far_edge(way)))
            if self.has_prose(rest) or not self.has_prose(Box(0, 0, *self.text.size)):
                return None
            beyond = {item: box for item, box in boxes.items() if item not in own}
            (left, right), y = self._span(way), self._far_edge(-way)
        if not beyond:
            return None
        nearest = min(beyond.values(), key=lambda box: way * box.middle[1])
        if self.has_prose(_between(complex(left, y), complex(right, nearest[edge]))):
            return None
        level = [item for item, box in beyond.items() if is_level(box, nearest)]
        return min(level, key=lambda item: way * boxes[item].middle[0])

    def has_prose(self, box: Box) -> bool:
        """Whether three long lines follow each other there, flush on one side."""
        unit, boxes = self.text.letter_height, (line.box for line in self.text.lines(box))
        long = np.reshape([own for own in boxes if own.x1 - own.x0 > _PROSE * unit], (-1, 4))
        left, down, right, _ = np.moveaxis(long[:, None] - long, -1, 0) / unit
        follows = (down > 1) & (down < 4.5) & (np.minimum(abs(left), abs(right)) < 1)
        return bool((follows.any(axis=0) & follows.any(axis=1)).any())

    def upright(self, box: Box) -> Box:
        """Where a box of the page as it is shown is here."""
        return _between(self._upright(complex(*box[:2])), self._upright(complex(*box[2:])))

    def _cost(self, end: End, box: Box) -> float:
        ahead = np.arange(0, REACH + 0.1, 0.25)
        aside = gaps(end.at + ahead * self.unit * end.heading, box) / self.unit
        return float((ahead + _ASIDE * aside).min())

    def _to_next_arrow(self, end: End) -> float:
        """To the nearest end of another arrow that faces this one."""
        offsets = [
            end.offset(other.at) / self.unit
            for arrow in self.arrows
            for other in (*arrow.tails, *arrow.heads)
            if (other.heading / end.heading).real < -0.8
        ]
        return min((at.real for at in offsets if at.real > 0 and abs(at.imag) < 1), default=np.inf)

    def _chained(self, arrows: list[Arrow]) -> list[Arrow]:
        """Arrows in a row with nothing between them are one."""
        for first in arrows:
            for second in arrows:
                head, tail = first.heads[0], second.tails[0]
                step = head.offset(tail.at) / self.unit
                is_next = -0.5 < step.real < 2 and abs(step.imag) < 0.5 and first is not second
                if (
                    is_next
                    and (tail.heading / head.heading).real < -0.8
                    and self._is_clear(head, tail.at)
                ):
                    others = [arrow for arrow in arrows if arrow not in (first, second)]
                    return self._chained([first.followed_by(second), *others])
        return arrows

    def _is_clear(self, end: End, stop: complex) -> bool:
        """Whether the paper is blank from just past an end to just short of a point."""
        margin = 0.45 * self.unit
        if end.offset(stop).real < 2 * margin:
            return True
        way = _between(end.at + margin * end.heading, stop - margin * end.heading)
        x0, y0, x1, y1 = (np.multiply(self.text.shown(way), self._layout.scale)).astype(int)
        ink = self._layout.ink[max(y0 - 2, 0) : max(y1 + 3, 0), max(x0 - 2, 0) : max(x1 + 3, 0)]
        # A frame or a line's number leaves less ink than a word does.
        return not ink.size or bool(
            (ink - ink.min() > 80).sum() < 0.8 * self.unit * self._layout.scale
        )

    @cached_property
    def _gutter(self) -> tuple[float, float, float]:
        """Its x, top and bottom. A short gap with no prose beside it is only a figure's."""
        x, top, bottom = find_gutter(self._layout, _COLUMN_HEIGHTS[0])
        width, height = self.text.size
        is_long = bottom - top > max(_COLUMN_HEIGHTS[1] * height, width)
        is_real = is_long or self.has_prose(Box(0, top, width, bottom))
        return (x, top, bottom) if is_real and not self.text.turns else (0, 0, 0)

    def _column(self, point: complex) -> int:
        """-1 for the left one, 1 for the right one, and 0 where the page is not parted."""
        x, top, bottom = self._gutter
        return (1 if point.real > x else -1) if top < point.imag < bottom else 0

    def _span(self, column: int) -> tuple[float, float]:
        x, width = self._gutter[0], self.text.size[0]
        return x if column > 0 else 0, x if column < 0 else width

    def _far_edge(self, way: int) -> float:
        """The bottom of the columns, or their top."""
        return self._gutter[2 if way > 0 else 1]

    def _upright(self, point: complex) -> complex:
        shape = self.text.size if self.text.turns else self.text.size[::-1]
        return complex(
            *turn_points(np.array([(point.real, point.imag)]), shape, self.text.turns)[0]
        )


def is_level(one: Box, other: Box) -> bool:
    return one.y0 < other.middle[1] < one.y1 or other.y0 < one.middle[1] < other.y1


def _between(one: complex, other: complex) -> Box:
    return enclosing(Box(*(at.real, at.imag) * 2) for at in (one, other))
