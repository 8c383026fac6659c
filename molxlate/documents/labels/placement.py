"""Where labels are printed, as the cost of finding one in each place."""

import math
from statistics import median

from molxlate.documents.text.page_text import Line, PageText
from molxlate.results.reading import Box

_PROSE = 20  # heights: the length of a line of it, at least


def places(text: PageText, drawing: Box) -> dict[Line, float]:
    """The cost of each line that is near enough to be a drawing's label. 1 is a fair place."""
    unit = text.letter_height
    left, right = column(text, drawing)
    around = Box(drawing.x0, drawing.y0 - 20 * unit, drawing.x1, drawing.y1 + 20 * unit)
    if sum(not any(around.gaps(other)) for other in text.drawings) > 1:
        left = 0  # a table may be wider than the prose
    near = text.lines(Box(0, drawing.y0 - 12 * unit, text.size[0], drawing.y1 + 12 * unit))
    return {
        line: _place(drawing, line.box, unit, left - unit < line.box.x1 < right + unit)
        for line in near
    }


def _place(drawing: Box, line: Box, letter_height: float, is_in_column: bool) -> float:
    unit = max(line.y1 - line.y0, 1.4 * letter_height)
    (x, y), (centre, middle) = line.middle, drawing.middle
    across, down = (gap / unit for gap in drawing.gaps(line))
    off_top, off_middle = abs(line.y0 - drawing.y0) / unit, abs(y - middle) / unit
    off_row = 3 * down + min(0.3 * off_top, 0.3 * off_middle, 0.7)
    costs = [0.9 + 0.5 * across + 0.7 * down]  # in an empty corner of its box, or close by
    if y < drawing.y0:  # over it
        costs.append(1.2 + 0.3 * down + 0.25 * across)
    if x < drawing.x0 and is_in_column:  # at the head of its row in a table
        costs.append(0.7 + 0.015 * across + off_row)
    if x > drawing.x1 and is_in_column:  # at the margin, as an equation's number is
        costs.append(1.3 + 0.025 * across + off_row)
    if x > centre and is_in_column:  # at the top right, as in American patents
        costs.append(0.9 + 0.012 * across + 0.5 * max(0, abs(line.y1 - drawing.y0) / unit - 1.5))
    under = cost_under(drawing, line, unit) if y > middle else math.inf
    small = 4 * max(0, 0.9 - (line.y1 - line.y0) / letter_height)  # as the numbers of atoms are
    length, width = (line.x1 - line.x0) / unit, (drawing.x1 - drawing.x0) / unit
    under += 0.2 * max(0, length - width - 8)
    return small + min(under, min(costs) + 0.12 * max(0, length - 8))


def cost_under(drawing: Box, line: Box, unit: float) -> float:
    width = max(drawing.x1 - drawing.x0, line.x1 - line.x0)
    off_centre = abs(line.middle[0] - drawing.middle[0]) / width
    apart = 0.3 * abs(line.y0 - drawing.y1) + 0.5 * drawing.gaps(line)[0]
    return apart / unit + off_centre + 2 * off_centre**2


def obstacles(text: PageText, drawing: Box, line: Line) -> float:
    """The cost of the drawings and the lines that stand between a drawing and a line."""
    x0, y0, x1, y1 = line.box
    across, down = drawing.gaps(line.box)
    margin = 0.6 * (y1 - y0)
    close = [
        one.box for one in text.lines(Box(x0, y0 - margin, x1, y1 + margin)) if one is not line
    ]
    if x1 - x0 > 1.3 * _PROSE * (y1 - y0) and any(map(is_prose, close)):
        return math.inf  # in a paragraph
    if across > down:
        between, each = Box(min(x1, drawing.x1), y0, max(x0, drawing.x0), y1), 0.1
    elif down:
        between, each = Box(x0, min(y1, drawing.y1), x1, max(y0, drawing.y0)), 0.3
    else:
        return 0
    drawings = [
        other for other in text.drawings if other != drawing and not any(other.gaps(between))
    ]
    lines = [other.box for other in text.lines(between) if other is not line]
    crossed = [other for other in drawings if any(other.gaps(line.box))]
    cost = 2 * len(crossed) + sum(1 if is_prose(other) else each for other in lines)
    if across > 3 * text.letter_height:  # so far off, a label stands clear of other text
        cost += sum(1.6 if is_prose(other) else 0.7 for other in close)
    return cost


def column(text: PageText, drawing: Box) -> tuple[float, float]:
    """The left and right of the prose that is nearest over or under a drawing."""
    lines = text.lines(Box(drawing.x0, 0, drawing.x1, text.size[1]))
    prose = [line.box for line in lines if is_prose(line.box)]
    near = sorted(prose, key=lambda line: drawing.gaps(line)[1])[:9]
    if len(near) < 4:
        return 0, text.size[0]
    left, right = median(line.x0 for line in near), median(line.x1 for line in near)
    return min(left, drawing.x0), max(right, drawing.x1)


def is_prose(line: Box) -> bool:
    return line.x1 - line.x0 > _PROSE * (line.y1 - line.y0)
