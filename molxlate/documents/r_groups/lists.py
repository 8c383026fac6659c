"""The lists of definitions that are printed near Markush structures, such as "2a: R = H (91%)"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from molxlate.chem.definitions import Definition, combined, merged, read_definitions, tidied
from molxlate.documents.r_groups.entries import Block, Entry, Fragment, is_level, numbers_in, stem
from molxlate.documents.text.page_text import Line, PageText
from molxlate.documents.text.words import enclosing
from molxlate.results.reading import Box

_MOST_NEAR = 10  # lines that are read for a structure, besides those of a list that is found
_LONGEST = 50  # heights
_SENTENCE = re.compile(r"(?:.*\b[a-z]{2,}\b){4}")


class Row(NamedTuple):
    """A line that defines something, with the number and the fragments that go with it."""

    box: Box
    definitions: list[Definition]
    confidence: float


def find_lists(text: PageText, near: Sequence[Box], fragments: Sequence[Fragment]) -> list[Block]:
    """Each list that comes close to one of these drawings."""
    seen: set[Line] = set()
    lines = (line for drawing in near for line in _lines_near(text, drawing))
    return [_block(rows) for line in lines if (rows := _rows_from(text, line, fragments, seen))]


def _lines_near(text: PageText, drawing: Box) -> list[Line]:
    unit = text.letter_height
    x0, y0, x1, y1 = drawing
    lines = text.lines(Box(x0 - 12 * unit, y0 - 4 * unit, x1 + 16 * unit, y1 + 9 * unit))
    lines = [line for line in lines if 1.4 * _height(line.box) < _width(line.box)]
    return sorted(lines, key=lambda line: line.box.gap(drawing))[:_MOST_NEAR]


def _rows_from(
    text: PageText, first: Line, fragments: Sequence[Fragment], seen: set[Line]
) -> dict[Line, Row]:
    """A line's row, and those that can be reached from it through neighbours."""
    rows: dict[Line, Row] = {}
    waiting: list[tuple[Line, Row | None]] = [(first, None)]
    while waiting:
        line, neighbour = waiting.pop()
        if line in seen or not (row := _row(text, line, fragments, neighbour)):
            continue
        if neighbour and line.box.gaps(neighbour.box)[0] and not _runs_on(row, neighbour):
            continue  # the list of the next structure
        seen.add(line)
        rows[line] = row
        (x0, y0, x1, y1), unit = row.box, _height(line.box)
        around = text.lines(Box(x0, y0 - 1.3 * unit, x1, y1 + 1.3 * unit))
        beside = text.lines(Box(x0 - 3 * unit, y0 + unit / 3, x1 + 3 * unit, y1 - unit / 3))
        waiting += [(other, row) for other in around + beside]
    return rows


def _runs_on(one: Row, other: Row) -> bool:
    left, right = sorted((one, other), key=lambda row: row.box.x0)
    last, first = left.definitions[-1], right.definitions[0]
    is_more = not first.before and last.values.keys().isdisjoint(first.values)
    return is_more and is_level(one.box, other.box)


def _row(
    text: PageText, line: Line, fragments: Sequence[Fragment], neighbour: Row | None
) -> Row | None:
    if _width(line.box) > _LONGEST * _height(line.box):
        return None
    definitions = read_definitions(line.text) or _under(neighbour, line)
    if not definitions or _SENTENCE.match(definitions[0].before):
        return None
    row = Row(line.box, definitions, line.confidence)
    if definitions[-1].values[next(reversed(definitions[-1].values))] == ("",):
        row = _with_fragments(row, fragments)
    return _with_number(text, row, line)


def _under(over: Row | None, line: Line) -> list[Definition]:
    """A line such as "3b, Me, 70%" under "3a, R = H, 85%", which does not repeat the name."""
    if not over or line.box.y0 < over.box.y1 - _height(line.box) / 2:
        return []
    model = over.definitions[0]
    parts = re.fullmatch(r"([^ ,:;]+)[ ,:;=]+(.+)", tidied(line.text))
    if len(model.values) > 1 or not parts:
        return []
    name, is_leading = next(iter(model.values)), bool(numbers_in(model.before))
    written = f"{parts[1]}, {name} = {parts[2]}" if is_leading else f"{name} = {parts[0]}"
    found = read_definitions(written.replace("= =", "="))
    own, others = _numbers(found[0]) if found else [], _numbers(model)
    is_next = own and others and stem(own[0]) == stem(others[0]) != own[0]
    return found if is_next and own[0] != others[0] and "-" not in own[0] else []


def _with_fragments(row: Row, fragments: Sequence[Fragment]) -> Row:
    """Those that follow "R =", and any others with numbers of the same series."""
    chain, box, reach = list[Fragment](), row.box, 4 * _height(row.box)
    for fragment in sorted(fragments, key=lambda fragment: fragment.box.x0):
        across, down = box.gaps(fragment.box)
        if fragment.box.middle[0] > box.x1 and across < reach and not down:
            chain.append(fragment)
            box = box._replace(x1=fragment.box.x1)
    *others, last = row.definitions
    is_numbered = bool(numbers_in(last.before))
    chain = chain[:1] if is_numbered else chain
    if not chain:
        return row
    series = {stem(each.label) for each in chain if each.label != stem(each.label)}
    chain += [
        f for f in fragments if not is_numbered and f not in chain and stem(f.label) in series
    ]
    names = [name for name, values in last.values.items() if values == ("",)]
    drawn = [
        replace(last, values=last.values | dict.fromkeys(names, (each.smiles,)), after=each.label)
        for each in chain
    ]
    return row._replace(box=enclosing([row.box, chain[0].box]), definitions=[*others, *drawn])


def _with_number(text: PageText, row: Row, line: Line) -> Row:
    """A wide space makes a line of its own of the number before a row, or after it."""
    if _numbers(row.definitions[0]) or row.definitions[0].before:
        return row
    (x0, _, x1, _), y, unit = row.box, line.box.middle[1], _height(line.box)
    for other in reversed(text.lines(Box(x0 - 3 * unit, y, x0, y))):
        if other is not line and "=" not in other.text and numbers_in(other.text):
            first = replace(row.definitions[0], before=tidied(other.text))
            return row._replace(
                box=enclosing([row.box, other.box]), definitions=[first, *row.definitions[1:]]
            )
    for other in text.lines(Box(x1, y, x1 + 4 * unit, y)):
        if other is not line and "=" not in other.text and numbers_in(other.text):
            last = replace(row.definitions[-1], after=tidied(other.text))
            return row._replace(definitions=[*row.definitions[:-1], last])
    return row


def _block(found: Mapping[Line, Row]) -> Block:
    rows = [found[line] for line in _in_order(list(found))]
    parts = [(definition, row) for row in rows for definition in row.definitions]
    entries = []
    for indices in combined([definition for definition, _ in parts]):
        own = [parts[index][1] for index in indices]
        definition = merged(parts[index][0] for index in indices)
        confidence = min(row.confidence for row in own)
        entries += [
            Entry(label, definition.values, confidence) for label in _numbers(definition) or [""]
        ]
    return Block(enclosing(row.box for row in rows), entries)


def _in_order(lines: list[Line]) -> Iterator[Line]:
    while lines:
        top = min(lines, key=lambda line: line.box.y0)
        level = [line for line in lines if is_level(line.box, top.box)]
        lines = [line for line in lines if line not in level]
        yield from sorted(level, key=lambda line: line.box.x0)


def _numbers(definition: Definition) -> list[str]:
    return numbers_in(definition.before) or numbers_in(definition.after)[:1]


def _width(box: Box) -> float:
    return box.x1 - box.x0


def _height(box: Box) -> float:
    return box.y1 - box.y0
