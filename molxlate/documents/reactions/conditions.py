"""The text that belongs to an arrow: its conditions, and the reactants that are only written."""

import re
from collections.abc import Collection, Iterator, Mapping

from molxlate.chem.definitions import tidied
from molxlate.chem.reactants import read_written, written
from molxlate.chem.substitution import variables_of
from molxlate.documents.reactions.steps import Step
from molxlate.documents.reactions.surroundings import Surroundings
from molxlate.documents.text.page_text import Line
from molxlate.documents.text.words import plain
from molxlate.results.reading import Box, Reading

_AROUND = 8  # bond lengths, like the next two
_BY_SHAFT, _BY_PLUS = 1.1, 2.2
_FORMULA_CONFIDENCE = 0.95


def conditions_of(step: Step, page: Surroundings, labels: Collection[Box]) -> str:
    """The lines by the shaft, and those stacked on them or on a structure there, from the top."""
    arrow, unit, shaft = step.arrow, page.unit, step.arrow.box
    longest = max(shaft.x1 - shaft.x0 + _AROUND * unit, 1.5 * _AROUND * unit)
    near = [
        line
        for line in page.text.lines(shaft.grown(_AROUND * unit))
        if arrow.spans(line.box) and line.box.x1 - line.box.x0 < longest
        if not any(label.gap(Box(*line.box.middle * 2)) == 0 for label in labels)
        if not any(
            other.spans(line.box) and other.gap(line.box) < arrow.gap(line.box)
            for other in page.arrows
        )
    ]
    reach = max(_BY_SHAFT * unit, 2.2 * page.text.letter_height)
    found = [line for line in near if arrow.gap(line.box) < reach]
    stack = [*(line.box for line in found), *(page.boxes[item] for item in step.beside)]
    for box in stack:
        for line in near:
            height = line.box.y1 - line.box.y0
            across, down = box.gaps(line.box)
            is_next = down < 1.3 * height if not across else not down and across < 2 * height
            if is_next and line not in found:
                found.append(line)
                stack.append(line.box)
    texts = (
        plain(line.text).rstrip(",;") for line in sorted(found, key=lambda own: _place(own, found))
    )
    return "; ".join(filter(None, texts))


def written_reactants(
    step: Step, page: Surroundings, conditions: str, wanted: set[str], groups: Mapping[str, str]
) -> tuple[Reading, ...]:
    """Formulas in line with the reactants, and those on the arrow that have a wanted variable."""
    in_line, found, wanted = list(_in_line(step, page)), [], set(wanted)
    for word in dict.fromkeys(in_line + re.split(r"[;,]? ", conditions) * bool(wanted)):
        if formula := _read(word, groups):
            names = variables_of(formula.sketch, groups)
            if word in in_line or not wanted.isdisjoint(names):
                found.append(formula)
                wanted.difference_update(names)
    return tuple(found)


def _read(word: str, groups: Mapping[str, str]) -> Reading | None:
    """Without serifs, the I of ArI is an l. OCR knows no sign for a triple bond."""
    word = re.sub(r"(?<![AC])l$", "I", tidied(word))
    for formula in dict.fromkeys((word, word.replace("=", "≡"))):
        if formula and (own := read_written(formula, groups)):
            atoms = tuple(written(formula).atoms)
            return Reading(own.inchi, own.smiles, own.molfile, _FORMULA_CONFIDENCE, atoms=atoms)
    return None


def _in_line(step: Step, page: Surroundings) -> Iterator[str]:
    tail = step.arrow.tails[0]
    signs = [page.boxes[item] for item in sorted(step.before.items) if item in page.pluses]
    if abs(tail.heading.imag) < 0.2:
        signs.append(Box(*(tail.at.real, tail.at.imag) * 2))
    for sign in signs:
        for line in page.text.lines(sign.grown(_BY_PLUS * page.unit, 0.1 * page.unit)):
            is_sign = line.box.x1 - line.box.x0 < 1.2 * (line.box.y1 - line.box.y0)
            is_before = tail.offset(complex(*line.box.middle)).real > 0
            if is_before and not is_sign:
                terms = (term.split() for term in line.text.split("+"))
                yield from (words[0] for words in terms if words)


def _place(line: Line, lines: list[Line]) -> tuple[float, float]:
    """Lines that are level go from left to right."""
    y = line.box.middle[1]
    return min(other.box.y0 for other in lines if other.box.y0 <= y <= other.box.y1), line.box.x0
