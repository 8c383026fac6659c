"""Each structure's compound number and caption.

A line costs something for where it stands and for what it says, and the lines are shared among the
structures at the least cost in all. A structure that is left without one may take a heading's.
"""

from dataclasses import dataclass
from itertools import takewhile

from molxlate.documents.numbering import compound_number, is_step
from molxlate.documents.text import Line, PageText, enclosing
from molxlate.results.reading import Box

_NO_LABEL = 3.0  # the cost of giving none
_MARGIN = 1.0  # lines that stand this much worse than a structure's best are not read
_LONGEST = 32  # heights: a longer line is prose
_MOST_TITLE_LINES = 7  # from a heading to its structure


@dataclass(frozen=True)
class Label:
    text: str = ""
    box: Box | None = None  # of its line, on the page as it is shown


def find_labels(text: PageText) -> list[Label]:
    """The label of each of `text.drawings`. A list under one gives all its numbers: "2a, 2b"."""
    costs = [_candidates(text, box) for box in text.drawings]
    lines = _assigned(costs)
    labels = [_label(text, index, lines) for index in range(len(costs))]
    taken = set(lines.values())
    for index, box in enumerate(text.drawings):
        if index not in lines and (heading := _heading(text, box)) and heading[0] not in taken:
            labels[index] = Label(heading[1], text.shown(heading[0].box))
            taken.add(heading[0])
    return labels


def caption(text: PageText, box: Box) -> list[Line]:
    """The lines that follow each other under one of `text.drawings`. None is read yet."""
    lines: list[Line] = []
    for line in text.lines(Box(box.x0, box.y1 - text.letter_height, box.x1, text.size[1])):
        height, last = _height(line.box), lines[-1].box if lines else box
        if line.box.y0 - last.y1 > (1.2 if lines else 4) * max(height, text.letter_height):
            break
        above = [other for other in text.drawings if _middle(other)[1] < line.box.y0]
        if box == min(above, key=lambda other: _under(other, line.box, height), default=None):
            lines.append(line)
    return lines


def _candidates(text: PageText, box: Box) -> dict[Line, float]:
    """What each line would cost as a structure's label. The best placed are read first."""
    places = {line: _place(box, line.box, text.letter_height) for line in text.lines()}
    costs: dict[Line, float] = {}
    for line in sorted(places, key=places.__getitem__):
        limit = min(_NO_LABEL, min(costs.values(), default=_NO_LABEL) + _MARGIN)
        if places[line] >= limit:
            break
        cost = places[line] + _obstacles(text, box, line)
        if cost < limit and (number := compound_number(line.words)):
            is_mark = (
                number.text.isdigit() and len(line.words) == 1 and _numbers_the_page(text, line)
            )
            costs[line] = cost + number.cost + 2.5 * is_mark - 0.7 * number.is_named
    return {line: cost for line, cost in costs.items() if cost < _NO_LABEL}


def _place(box: Box, line: Box, letter_height: float) -> float:
    """The cost of the nearest of the places where labels are printed."""
    unit = max(_height(line), 1.4 * letter_height)
    if line.x1 - line.x0 > _LONGEST * unit:
        return _NO_LABEL
    (x, y), (_, middle) = _middle(line), _middle(box)
    across, down = (gap / unit for gap in _gaps(box, line))
    small = 4 * max(0, 1 - _height(line) / letter_height)  # as atoms' numbers are
    off_top, off_middle = abs(line.y0 - box.y0) / unit, abs(y - middle) / unit
    off_row = 3 * down + min(0.3 * off_top, 0.3 * off_middle, 0.7)
    costs = [0.9 + 0.5 * across + 0.7 * down]  # in its box, or close by
    if y > middle:
        costs.append(_under(box, line, unit))
    if y < box.y0:  # over it
        costs.append(1.2 + 0.3 * down + 0.25 * across)
    if x < box.x0:  # at the head of its row in a table
        costs.append(0.7 + 0.015 * across + off_row)
    if x > box.x1:  # at the margin, as an equation's number is
        costs.append(1.4 + 0.03 * across + off_row)
    if x > _middle(box)[0]:  # at its top right, as in American patents
        costs.append(0.9 + 0.025 * across + 0.5 * max(0, abs(line.y1 - box.y0) / unit - 1.5))
    return min(costs) + small


def _under(box: Box, line: Box, unit: float) -> float:
    drop = (line.y0 - box.y1) / unit
    off_centre = abs(_middle(line)[0] - _middle(box)[0]) / max(box.x1 - box.x0, line.x1 - line.x0)
    return 0.3 * abs(drop) + 1.2 * off_centre + 0.5 * _gaps(box, line)[0] / unit


def _obstacles(text: PageText, box: Box, line: Line) -> float:
    """The cost of the drawings and the lines that stand between a structure and a line."""
    x0, y0, x1, y1 = line.box
    if x0 > box.x1 or x1 < box.x0:
        between, each = Box(min(x1, box.x1), y0, max(x0, box.x0), y1), 0.1
    elif y0 > box.y1 or y1 < box.y0:
        between, each = Box(x0, min(y1, box.y1), x1, max(y0, box.y0)), 0.3
    else:
        between, each = line.box, 0.0
    drawings = [
        other for other in text.drawings if other != box and _gaps(other, between) == (0, 0)
    ]
    others = [other.box for other in text.lines(between) if other is not line]
    prose = [other for other in others if _is_prose(other)]
    return (2.0 if each else 0.3) * len(drawings) + each * len(others) + 1.0 * len(prose)


def _numbers_the_page(text: PageText, line: Line) -> bool:
    """Whether a bare number counts the pages or the columns, or every fifth line of a patent."""
    (width, height), (x0, y0, x1, y1) = text.size, line.box
    is_outside = all(y1 < box.y0 or y0 > box.y1 + 2 * (y1 - y0) for box in text.drawings)
    is_centred = min(abs((x0 + x1) / 2 / width - place) for place in (0.3, 0.5, 0.7)) < 0.04
    if height > width and is_outside and is_centred and not 0.11 < y0 / height < 0.91:
        return True
    if not line.text.isdecimal() or int(line.text) % 5:
        return False
    column = text.lines(Box(x0, y0 - 15 * (y1 - y0), x1, y1 + 15 * (y1 - y0)))
    short = [other.text for other in column if other.box.x1 - other.box.x0 < 2.5 * (y1 - y0)]
    return not {str(int(line.text) + step) for step in (-5, 5)}.isdisjoint(short)


def _assigned(costs: list[dict[Line, float]]) -> dict[int, Line]:
    """An auction: a structure bids for its cheapest line what it would lose by taking the next."""
    prices: dict[Line, float] = {}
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


def _label(text: PageText, index: int, lines: dict[int, Line]) -> Label:
    if not (line := lines.get(index)):
        return Label()
    under = caption(text, text.drawings[index])
    rest = under[under.index(line) + 1 :] if line in under and "=" in line.text else []
    listed = [
        line,
        *takewhile(lambda other: "=" in other.text and other not in lines.values(), rest),
    ]
    numbers = [number.text for other in listed if (number := compound_number(other.words))]
    return Label(", ".join(numbers), text.shown(enclosing(other.box for other in listed)))


def _heading(text: PageText, box: Box) -> tuple[Line, str] | None:
    """The "Example 12" over a structure, unless a later one in its scheme is the product."""
    unit = 1.4 * text.letter_height
    left, right = _column(text, box)
    column = [other for other in text.drawings if other != box and left < _middle(other)[0] < right]
    below = text.lines(Box(left, box.y1, right, text.size[1]))
    end = next((line.box.y0 for line in below if _is_prose(line.box)), text.size[1])
    top, is_last = box.y0, True
    for other in sorted(column, key=lambda other: -other.y1):
        if _gaps(box, other)[1] == 0:
            is_last &= other.x0 < box.x0
        elif other.y0 > box.y0:
            is_last &= other.y0 > end or other.y0 - box.y1 > 5 * unit
        if other.y0 < top and top - other.y1 < 5 * unit:
            top = other.y0
    ceiling = max([top - 24 * unit, *(other.y1 for other in column if other.y1 <= top)])
    above = [line for line in text.lines(Box(left, ceiling, right, top)) if line.box.y1 <= top]
    for line in above[::-1][: _MOST_TITLE_LINES * is_last]:
        x0, y0, x1, y1 = line.box
        words = line.words if x1 - x0 < 16 * unit else text.read(Box(x0, y0, x0 + 14 * unit, y1))
        if (number := compound_number(words)) and number.is_named:
            return (line, number.text) if not words[0].text[0].islower() else None
        if is_step(words):
            break
    return None


def _column(text: PageText, box: Box) -> tuple[float, float]:
    """The left and right of the nearest prose over or under a structure."""
    lines = text.lines(Box(box.x0, 0, box.x1, text.size[1]))
    prose = sorted(
        (line.box for line in lines if _is_prose(line.box)), key=lambda line: _gaps(box, line)[1]
    )
    return enclosing([box, *prose[:4]])[::2] if prose else (0, text.size[0])


def _is_prose(line: Box) -> bool:
    return line.x1 - line.x0 > 20 * _height(line)


def _height(box: Box) -> float:
    return box.y1 - box.y0


def _middle(box: Box) -> tuple[float, float]:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2


def _gaps(one: Box, other: Box) -> tuple[float, float]:
    """How far apart two boxes are, across the page and down it."""
    return (
        max(one.x0 - other.x1, other.x0 - one.x1, 0),
        max(one.y0 - other.y1, other.y0 - one.y1, 0),
    )
