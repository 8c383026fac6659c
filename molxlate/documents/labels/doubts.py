"""Numbers near a drawing that are not its label: of panels, pages, lines, axes and atoms."""

import re

from molxlate.documents.labels.numbering import Number
from molxlate.documents.text.page_text import Line, PageText
from molxlate.results.reading import Box


def doubt(text: PageText, drawing: Box, line: Line, number: Number) -> float:
    """The cost of what a line says, given where it stands."""
    (_, y), (centre, middle) = line.box.middle, drawing.middle
    across, down = drawing.gaps(line.box)
    # Only a caption says more than the number.
    weight = 1 if y > middle and not across else 2 if across < 3 * text.letter_height else 4
    is_at_top_left = y < middle and line.box.middle[0] < centre - 2 * text.letter_height
    is_panel = not number.is_named and bool(re.fullmatch(r"\(?[A-H]\)?", number.text))
    is_other = (
        (is_at_top_left and is_panel)
        or (number.is_title and y < drawing.y0 and is_at_top_left)
        or (line.text.isdecimal() and (_numbers_the_page(text, line) or _is_on_a_scale(text, line)))
        or (max(across, down) < text.letter_height and _is_at_an_atom(text, drawing, line))
        or any(_is_over_a_name(text, one, line) for one in text.drawings)
    )
    return weight * number.form + number.spelling - 0.7 * number.is_named + 2.5 * is_other


def _numbers_the_page(text: PageText, line: Line) -> bool:
    """Whether a bare number counts the pages or the columns."""
    (width, height), (x0, y0, x1, y1) = text.size, line.box
    unit = y1 - y0
    is_outside = all(y1 < box.y0 or y0 > box.y1 + 2 * unit for box in text.drawings)
    is_centred = min(abs((x0 + x1) / 2 / width - share) for share in (0.3, 0.5, 0.7)) < 0.04
    return height > width and is_outside and is_centred and not 0.11 < y0 / height < 0.91


def _is_on_a_scale(text: PageText, line: Line) -> bool:
    """Whether it is in a row or a column of round numbers: a chart's axis, or a patent's lines."""
    (x0, y0, x1, y1), value = line.box, int(line.text)
    unit = y1 - y0
    if value % 5:
        return False

    def others(box: Box) -> set[int]:
        short = (one.text for one in text.lines(box) if one.box.x1 - one.box.x0 < 5 * unit)
        return {int(one) for one in short if one.isdecimal()} - {value}

    column = others(Box(x0, y0 - 15 * unit, x1, y1 + 15 * unit))
    row = others(Box(x0 - 25 * unit, y0, x1 + 25 * unit, y1))
    is_round = (len(own) > 1 and not any(one % 5 for one in own) for own in (column, row))
    return bool(column & {value - 5, value + 5}) or any(is_round)


def _is_at_an_atom(text: PageText, drawing: Box, line: Line) -> bool:
    """Whether a line on a drawing is an iodine, or one of several numbers that look alike."""
    if not re.fullmatch(r"\d\d?[a-c']?", line.text):
        return len(line.text) == 1 and not line.words[0].is_bold
    height = line.box.y1 - line.box.y0
    short = [one for one in text.lines(drawing) if one.box.x1 - one.box.x0 < 2 * height]
    alike = [
        one
        for one in short[:8]
        if abs(one.box.y1 - one.box.y0 - height) < 0.15 * height and one.text.isdecimal()
        if one.text != line.text
    ]
    weights = [one.words[0].is_bold for one in alike]
    return line.words[0].is_bold in weights or len(alike) > 1 + line.words[0].is_bold


def _is_over_a_name(text: PageText, drawing: Box, line: Line) -> bool:
    """Whether it is a digit within a drawing that has a name in larger print under it."""
    if drawing.gap(line.box) or line.box.middle[1] > drawing.y1 or len(line.text) > 1:
        return False
    under = text.lines(drawing._replace(y0=drawing.y1, y1=drawing.y1 + 3 * text.letter_height))
    larger = (one for one in under if 0.85 * (one.box.y1 - one.box.y0) > line.box.y1 - line.box.y0)
    return any(re.fullmatch(r"\S*[a-z]{5}", one.text) for one in larger)
