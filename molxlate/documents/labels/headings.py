"""The "Example 12" or "Preparation 7" that heads a drawing, with the compound's name between."""

from molxlate.documents.labels.numbering import closing_number, compound_number, is_step, is_title
from molxlate.documents.labels.placement import column, is_prose
from molxlate.documents.text.page_text import Line, PageText
from molxlate.results.reading import Box

_MOST_LINES = 8  # from a heading to its drawing
_FURTHEST, _SCHEME_GAP = 24, 5  # in heights of a line: to a heading, and within a scheme


def heading(text: PageText, drawing: Box) -> tuple[Line, str] | None:
    """The line and its number. Of a scheme's drawings, it names only the last: the product."""
    unit = 1.4 * text.letter_height
    left, right = column(text, drawing)
    others = [box for box in text.drawings if box != drawing and left < box.middle[0] < right]

    def is_joined(upper: float, lower: float) -> bool:
        """Whether drawings that end and begin at these heights are of one scheme."""
        between = text.lines(Box(left, upper, right, lower)) if upper < lower else []
        return lower - upper < _SCHEME_GAP * unit and not any(map(_ends_a_scheme, between))

    for box in others:
        is_later = box.y0 > drawing.y0 if drawing.gaps(box)[1] else box.x0 > drawing.x0
        if is_later and is_joined(drawing.y1, box.y0):
            return None
    top = drawing.y0
    for box in sorted(others, key=lambda box: -box.y1):
        if box.y0 < top and is_joined(box.y1, top):
            top = box.y0
    ceiling = max([top - _FURTHEST * unit, *(box.y1 for box in others if box.y1 <= top)])
    lines = [line for line in text.lines(Box(left, ceiling, right, top)) if line.box.y1 <= top]
    is_close = bool(lines) and drawing.y0 - lines[-1].box.y1 < _SCHEME_GAP * unit
    return _opening(text, lines[::-1][:_MOST_LINES]) or (_closing(lines[-1]) if is_close else None)


def _opening(text: PageText, upwards: list[Line]) -> tuple[Line, str] | None:
    """The first line that opens with a word such as "Example" and a number."""
    for line in upwards:
        x0, y0, x1, y1 = box = line.box
        height = y1 - y0
        if is_prose(box):
            before = text.lines(Box(x0, y0 - 0.5 * height, x1, y0))
            if any(other is not line and is_prose(other.box) for other in before):
                continue  # in the middle of a paragraph, or of a name
        words = line.opening if is_prose(box) else line.words
        if (number := compound_number(words)) and number.is_named:
            return None if words[0].text[0].islower() else (line, number.text)
        if is_step(words):
            break
    return None


def _closing(line: Line) -> tuple[Line, str] | None:
    number = closing_number(line.ending)
    return (line, number) if number else None


def _ends_a_scheme(line: Line) -> bool:
    return is_prose(line.box) or is_step(line.words) or is_title(line.words)
