"""The "Example 12" or "Preparation 7" that heads a drawing, with the compound's name between."""

from molxlate.documents.numbering import compound_number, is_step
from molxlate.documents.placement import column, gaps, is_prose, middle_of
from molxlate.documents.text import Line, PageText
from molxlate.results.reading import Box

_MOST_LINES = 8  # from a heading to its drawing
_FURTHEST, _SCHEME_GAP, _OPENING = 24, 5, 14  # in heights of a line


def heading(text: PageText, drawing: Box) -> tuple[Line, str] | None:
    """The line and its number. Of a scheme's drawings, it names only the last: the product."""
    unit = 1.4 * text.letter_height
    left, right = column(text, drawing)
    others = [box for box in text.drawings if box != drawing and left < middle_of(box)[0] < right]
    below = text.lines(Box(left, drawing.y1, right, drawing.y1 + _SCHEME_GAP * unit))
    ends = [line.box.y0 for line in below if is_prose(line.box)]
    end = min(ends, default=drawing.y1 + _SCHEME_GAP * unit)
    if any(
        box.x0 > drawing.x0 if not gaps(drawing, box)[1] else drawing.y1 < box.y0 < end
        for box in others
    ):
        return None
    top = drawing.y0
    for box in sorted(others, key=lambda box: -box.y1):
        between = text.lines(Box(left, box.y1, right, top))
        if top - box.y1 < _SCHEME_GAP * unit and not any(is_prose(line.box) for line in between):
            top = min(top, box.y0)
    ceiling = max([top - _FURTHEST * unit, *(box.y1 for box in others if box.y1 <= top)])
    above = [line for line in text.lines(Box(left, ceiling, right, top)) if line.box.y1 <= top]
    for line in above[::-1][:_MOST_LINES]:
        x0, y0, x1, y1 = line.box
        before = text.lines(Box(x0, y0 - 0.6 * unit, x1, y0 - 0.1 * unit))
        if is_prose(line.box) and any(is_prose(other.box) for other in before):
            continue  # in the middle of a paragraph, or of a name
        words = text.read(Box(x0, y0, x0 + _OPENING * unit, y1) if is_prose(line.box) else line.box)
        if (number := compound_number(words)) and number.is_named:
            return None if words[0].text[0].islower() else (line, number.text)
        if is_step(words):
            break
    return None
