"""Each structure's compound number and caption.

A line costs something for where it stands and for what it says, and the lines are shared among the
structures at the least cost in all. A structure that is left without one may take a heading's.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeAlias

from molxlate.documents.labels.doubts import doubt
from molxlate.documents.labels.headings import heading
from molxlate.documents.labels.numbering import compound_number, in_series, is_title
from molxlate.documents.labels.placement import cost_under, obstacles, places
from molxlate.documents.text.page_text import Line, PageText
from molxlate.documents.text.words import enclosing
from molxlate.results.reading import Box

Costs: TypeAlias = dict[Line, float]

_NO_LABEL = 2.7  # the cost of giving none
_MOST_LINES = 16  # of those near a structure, only the best placed are tried
_MARGIN = 0.8  # lines that stand this much worse than a structure's best are not read
_NAMED = 1.7  # lines that stand worse than this are not read for a structure with a name under it


@dataclass(frozen=True)
class Label:
    text: str = ""
    box: Box | None = None  # of its line or lines, on the page as it is shown


def find_labels(text: PageText) -> list[Label]:
    """The label of each of `text.drawings`. A list under one gives all its numbers: "2a, 2b"."""
    chosen = _chosen(text)
    found: list[dict[Line, str]] = []
    for index, drawing in enumerate(text.drawings):
        line = chosen.get(index)
        own = _listed(text, drawing, line, chosen.values()) if line else {}
        # An "Example 2" under a drawing that an "Example 1" heads is the next one's heading.
        is_open = not line or (line.box.y0 > drawing.y1 and is_title(line.words))
        if is_open and (head := heading(text, drawing)) and head[0] not in chosen.values():
            chosen[index], own = head[0], dict([head])
        found.append(own)
    series = {number for own in found for number in own.values()}
    return [
        Label(
            ", ".join(in_series(number, series) for number in own.values()),
            text.shown(enclosing(line.box for line in own)) if own else None,
        )
        for own in found
    ]


def caption(text: PageText, drawing: Box) -> list[Line]:
    """The lines that follow each other under one of `text.drawings`. None is read yet."""
    lines: list[Line] = []
    bottom = drawing.y1
    for line in text.lines(Box(drawing.x0, bottom - text.letter_height, drawing.x1, text.size[1])):
        unit = max(line.box.y1 - line.box.y0, 1.4 * text.letter_height)
        if line.box.y0 - bottom > (1.2 if lines else 3) * unit:
            break
        over = [other for other in text.drawings if other.middle[1] < line.box.y0]
        if drawing == min(over, key=lambda box: cost_under(box, line.box, unit), default=None):
            lines.append(line)
            bottom = max(bottom, line.box.y1)
    return lines


def _chosen(text: PageText) -> dict[int, Line]:
    """The line of each drawing that has one, by the drawing's index."""
    placed = [places(text, drawing) for drawing in text.drawings]
    least: Costs = {}
    for own in placed:
        least.update({line: min(cost, least.get(line, cost)) for line, cost in own.items()})
    # A line that stands much better to another structure is a part of that one's caption.
    shared = [
        {line: 1.7 * cost - 0.7 * least[line] for line, cost in own.items()} for own in placed
    ]
    chosen = _assigned([_read(text, *pair) for pair in zip(text.drawings, shared, strict=True)])
    for index in range(len(placed)):
        if index not in chosen:
            chosen |= _moved_down(text, placed, chosen, index)
    return chosen


def _moved_down(
    text: PageText, placed: list[Costs], chosen: dict[int, Line], index: int
) -> dict[int, Line]:
    """Give each drawing of a stack the line over it, if the last has none and the first a spare."""
    owners = {line: owner for owner, line in chosen.items()}
    moved: dict[int, Line] = {}
    while index not in moved:
        drawing = text.drawings[index]
        over = {
            line: cost
            for line, cost in placed[index].items()
            if line.box.y0 < drawing.y0 and cost < 2
        }
        costs = _read(text, drawing, over)
        line = min(costs, key=costs.__getitem__, default=None)
        if not line or costs[line] > 2:
            break
        moved[index] = line
        if line not in owners:
            return moved if len(moved) > 1 else {}
        index = owners[line]
    return {}


def _read(text: PageText, drawing: Box, placed: Costs) -> Costs:
    """Add the cost of what each line says, for as long as it could still be the label."""
    costs: Costs = {}
    limit = _NO_LABEL
    for line in sorted(placed, key=placed.__getitem__)[:_MOST_LINES]:
        if placed[line] >= limit:
            break
        if (cost := placed[line] + obstacles(text, drawing, line)) >= limit:
            continue
        if number := compound_number(line.words):
            costs[line] = cost + doubt(text, drawing, line, number)
            limit = min(limit, costs[line] + _MARGIN)
        elif cost < 0.5 and re.search("[a-z]{4}", line.text):  # it goes by a name
            limit = min(limit, _NAMED)
    return costs


def _assigned(costs: list[Costs]) -> dict[int, Line]:
    """An auction: a structure bids for its cheapest line what it would lose by taking the next."""
    prices: Costs = {}
    owners: dict[Line, int] = {}
    waiting = list(range(len(costs)))
    while waiting:
        index = waiting.pop()
        offers = {line: cost + prices.get(line, 0) for line, cost in costs[index].items()}
        best, second, *_ = sorted([*offers.values(), _NO_LABEL, _NO_LABEL])
        if best < _NO_LABEL:
            line = min(offers, key=offers.__getitem__)
            prices[line] = prices.get(line, 0) + second - best + 0.01
            waiting += [owners[line]] if line in owners else []
            owners[line] = index
    return {index: line for line, index in owners.items()}


def _listed(text: PageText, drawing: Box, chosen: Line, taken: Collection[Line]) -> dict[Line, str]:
    """The number of a line, and those of the others if it is in a list such as "2a, R = H"."""
    lines = [chosen]
    if "=" in chosen.text:
        under = caption(text, drawing)
        near = under if chosen in under else _stacked(text, chosen)
        lines = [one for one in near if one is chosen or (one not in taken and "=" in one.text)]
    return {line: number.text for line in lines if (number := compound_number(line.words))}


def _stacked(text: PageText, first: Line) -> list[Line]:
    """A definition, and those that follow each other over and under it, from the top down."""
    stack = [first]
    for line in stack:
        x0, y0, x1, y1 = line.box
        near = text.lines(Box(x0, 2 * y0 - y1, x1, 2 * y1 - y0))
        stack += [one for one in near if one not in stack and "=" in one.text]
    return sorted(stack, key=lambda line: line.box.y0)
