"""Each structure's compound number and caption.

A line costs something for where it stands and for what it says, and the lines are shared among the
structures at the least cost in all. A structure that is left without one may take a heading's.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeAlias

from molxlate.documents.headings import heading
from molxlate.documents.numbering import compound_number, in_series
from molxlate.documents.placement import Place, cost_under, gaps, middle_of, obstacles, places
from molxlate.documents.text import Line, PageText
from molxlate.documents.words import enclosing
from molxlate.results.reading import Box

Costs: TypeAlias = dict[Line, float]

_NO_LABEL = 2.7  # the cost of giving none
_MARGIN = 0.8  # lines that stand this much worse than a structure's best are not read
_NOT_PREFERRED = 1.2  # what a line under a drawing costs more, if those over it are as likely


@dataclass(frozen=True)
class Label:
    text: str = ""
    box: Box | None = None  # of its line or lines, on the page as it is shown


def find_labels(text: PageText) -> list[Label]:
    """The label of each of `text.drawings`. A list under one gives all its numbers: "2a, 2b"."""
    placed = [places(text, drawing) for drawing in text.drawings]
    chosen = _chosen(text, placed, 0)
    if 0 < len(chosen) < len(placed):  # between two drawings, a label may be the lower one's
        chosen = max(chosen, _chosen(text, placed, _NOT_PREFERRED), key=len)
    found: list[dict[Line, str]] = []
    for index, drawing in enumerate(text.drawings):
        line = chosen.get(index)
        own = _listed(text, drawing, line, chosen.values()) if line else {}
        # An "Example 2" under a drawing that an "Example 1" heads is the next one's heading.
        is_open = not line or (line.box.y0 > drawing.y1 and _is_title(line))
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
        over = [other for other in text.drawings if middle_of(other)[1] < line.box.y0]
        if drawing == min(over, key=lambda box: cost_under(box, line.box, unit), default=None):
            lines.append(line)
            bottom = max(bottom, line.box.y1)
    return lines


def _chosen(text: PageText, placed: list[dict[Line, Place]], handicap: float) -> dict[int, Line]:
    """The line of each structure that has one. `handicap` is added to lines under a drawing."""
    costs = [
        {line: min(under + handicap, elsewhere) for line, (under, elsewhere) in own.items()}
        for own in placed
    ]
    least: Costs = {}
    for own in costs:
        least.update({line: min(cost, least.get(line, cost)) for line, cost in own.items()})
    # A line that stands much better to another structure is a part of that one's caption.
    costs = [{line: 1.7 * cost - 0.7 * least[line] for line, cost in own.items()} for own in costs]
    return _assigned([_read(text, *pair) for pair in zip(text.drawings, costs, strict=True)])


def _read(text: PageText, drawing: Box, placed: Costs) -> Costs:
    """Add the cost of what each line says, for as long as it could still be the label."""
    costs: Costs = {}
    for line in sorted(placed, key=placed.__getitem__):
        limit = min(_NO_LABEL, min(costs.values(), default=_NO_LABEL) + _MARGIN)
        if placed[line] >= limit:
            break
        cost = placed[line] + obstacles(text, drawing, line)
        if cost >= limit or not (number := compound_number(line.words)):
            continue
        (x, y), (centre, middle) = middle_of(line.box), middle_of(drawing)
        is_under = y > middle and not gaps(drawing, line.box)[0]
        cost += number.cost * (1 if is_under else 2) - 0.7 * number.is_named
        is_letter = len(number.text.strip("()")) == 1 and not number.text.strip("()").isdigit()
        is_panel = is_letter and not number.is_named
        if (
            (is_panel or number.is_title)
            and y < middle
            and line.box.x0 < centre - 0.5 * (line.box.x1 - line.box.x0) - 2 * text.letter_height
        ):
            cost += 2  # a panel's letter, or a heading, at the top left
        cost += 2.5 * _numbers_the_page(text, line)
        costs[line] = cost
    return costs


def _is_title(line: Line) -> bool:
    number = compound_number(line.words)
    return number is not None and number.is_title


def _numbers_the_page(text: PageText, line: Line) -> bool:
    """Whether a bare number counts the pages or the columns, or every fifth line of a patent."""
    if not line.text.isdecimal():
        return False
    (width, height), (x0, y0, x1, y1) = text.size, line.box
    unit = y1 - y0
    is_outside = all(y1 < box.y0 or y0 > box.y1 + 2 * unit for box in text.drawings)
    is_centred = min(abs((x0 + x1) / 2 / width - share) for share in (0.3, 0.5, 0.7)) < 0.04
    if height > width and is_outside and is_centred and not 0.11 < y0 / height < 0.91:
        return True
    if int(line.text) % 5:
        return False
    column = text.lines(Box(x0, y0 - 15 * unit, x1, y1 + 15 * unit))
    short = [other.text for other in column if other.box.x1 - other.box.x0 < 2.5 * unit]
    return any(str(int(line.text) + step) in short for step in (-5, 5))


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
    under = caption(text, drawing) if "=" in chosen.text else []
    lines = [chosen]
    if chosen in under:
        lines = [
            line for line in under if line is chosen or (line not in taken and "=" in line.text)
        ]
    return {line: number.text for line in lines if (number := compound_number(line.words))}
