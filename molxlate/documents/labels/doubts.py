"""Numbers near a drawing that are not its label: of panels, pages, lines and atoms."""

import re

from molxlate.documents.labels.numbering import Number
from molxlate.documents.labels.placement import gaps, middle_of
from molxlate.documents.text.page_text import Line, PageText
from molxlate.results.reading import Box


def doubt(text: PageText, drawing: Box, line: Line, number: Number) -> float:
    """The cost of what a line says, given where it stands."""
    (_, y), (centre, middle) = middle_of(line.box), middle_of(drawing)
    across, down = gaps(drawing, line.box)
    # Only a caption says more than the number.
    weight = 1 if y > middle and not across else 2 if across < 3 * text.letter_height else 4
    is_at_top_left = y < middle and middle_of(line.box)[0] < centre - 2 * text.letter_height
    is_panel = not number.is_named and bool(re.fullmatch(r"\(?[A-H]\)?", number.text))
    is_other = (
        (is_at_top_left and is_panel)
        or (number.is_title and y < drawing.y0 and is_at_top_left)
        or (line.text.isdecimal() and _numbers_the_page(text, line))
        or (max(across, down) < text.letter_height and _is_at_an_atom(text, drawing, line))
    )
    return weight * number.form + number.spelling - 0.7 * number.is_named + 2.5 * is_other


def _numbers_the_page(text: PageText, line: Line) -> bool:
    """Whether a bare number counts the pages or the columns, or every fifth line of a patent."""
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
    return line.words[0].is_bold in weights or (len(alike) > 1 and not line.words[0].is_bold)
