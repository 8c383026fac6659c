"""The tables near Markush structures that have a column for each variable."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from molxlate.chem.definitions import NAMES, names_in, read_definitions, tidied
from molxlate.documents.finding.detector import Layout
from molxlate.documents.labels.placement import is_prose
from molxlate.documents.r_groups.entries import (
    MOST_COMPOUNDS,
    Block,
    Entry,
    Fragment,
    is_level,
    numbers_in,
)
from molxlate.documents.text.page_text import Line, PageText
from molxlate.documents.text.words import enclosing
from molxlate.results.reading import Box

_VARIABLES = re.compile(rf"({NAMES})(?: ?\([^()]*\)| ?\[[a-h]\]|:)?")  # R, "R (1)" or "R1/R2"
_NUMBERS = re.compile(r"(?i)product|compound|co?m?pd|example|(?:comp|no|ex|id)\b|#")
_ENTRIES = re.compile(r"(?i)entr|run")
_MOST_NEAR = 20  # short lines that are read in search of a table's head
# In letters' heights: from a structure to its table, between two rows, from a column's heading to
# the middle of its cells, and from a row's number to its first value.
_REACH, _WIDEST_GAP, _OFF_CENTRE, _NUMBER_REACH = 30, 20, 10, 20


class Cell(NamedTuple):
    box: Box
    text: str  # or a fragment's SMILES
    confidence: float = 1


@dataclass(frozen=True)
class TableReader:
    text: PageText
    layout: Layout
    variables: Collection[str]  # those of the page's structures
    fragments: Sequence[Fragment]

    def tables(self, near: Sequence[Box]) -> list[Block]:
        """Each table under or beside one of these drawings."""
        tables: list[Block] = []
        for line in (line for drawing in near for line in self._short_lines(drawing)):
            is_new = all(line.box.gap(table.box) for table in tables)
            if is_new and any(map(self._names, self._headings(line))):
                tables += self._tables_at(line.box.middle[1])
        return tables

    def _short_lines(self, drawing: Box) -> list[Line]:
        """Those that may head a column: not the atoms of a drawing, nor the cells far down one."""
        text, unit = self.text, self.text.letter_height
        around = Box(0, drawing.y0 - 2 * unit, text.size[0], drawing.y1 + _REACH * unit)
        short = [
            line
            for line in text.lines(around)
            if line.box.x1 - line.box.x0 < 8 * (line.box.y1 - line.box.y0)
            and all(line.box.gap(other) > unit / 2 for other in text.drawings)
        ]
        over = {
            line: set(text.lines(line.box._replace(y0=line.box.y0 - 5 * unit, y1=line.box.y0)))
            for line in short
        }
        tops = [line for line in short if len(over[line] & over.keys()) < 2]
        return sorted(tops, key=lambda line: line.box.gap(drawing))[:_MOST_NEAR]

    def _headings(self, line: Line) -> list[Cell]:
        """Narrow columns may have run together, as "R1 R2 R3"."""
        words = [Cell(word.box, tidied(word.text)) for word in line.words]
        whole = Cell(line.box, tidied(line.text))
        is_several = not self._names(whole) and "=" not in whole.text
        return words if is_several and any(map(self._names, words)) else [whole]

    def _names(self, heading: Cell) -> list[str]:
        """A heading such as L or E/Z is no variable unless a structure has it."""
        names = names_in(found[1]) if (found := _VARIABLES.fullmatch(heading.text)) else []
        return names if all(re.match(r"R\d", n) or n in self.variables for n in names) else []

    def _tables_at(self, y: float) -> Iterator[Block]:
        """The tables whose heads are at one height. Another begins where a variable comes again."""
        level = sorted(self.text.lines(Box(0, y, self.text.size[0], y)), key=lambda one: one.box)
        head = [cell for line in level if not is_prose(line.box) for cell in self._headings(line)]
        runs: list[list[Cell]] = []
        for heading in filter(self._names, head):
            if not runs or any(self._names(heading) == self._names(one) for one in runs[-1]):
                runs.append([])
            runs[-1].append(heading)
        for run, left in zip(runs, [0, *(run[-1].box.x1 for run in runs)], strict=False):
            columns = [self._column(heading, head) for heading in run]
            entries = []
            for cell in max(columns, key=len):
                row = [_level_with(cell.box, column) for column in columns]
                entries.append(self._entry(run, row, self._number(cell.box, run[0], head, left)))
            if len(entries) > 1:
                boxes = [cell.box for column in (run, *columns) for cell in column]
                yield Block(enclosing(boxes), entries, is_table=True)

    def _column(self, heading: Cell, head: Sequence[Cell]) -> list[Cell]:
        """The cells under a heading, down to prose, a structure, a gap or another heading."""
        drawn = {fragment.box: fragment.smiles for fragment in self.fragments}
        cells, bottom = list[Cell](), heading.box.y1
        for box, line in self._under(heading, head):
            is_end = is_prose(box) and len(line.words) > 1 if line else box not in drawn
            if is_end or box.y0 - bottom > _WIDEST_GAP * self.text.letter_height:
                break
            cell = self._cell(line, heading, head) if line else Cell(box, drawn[box])
            if self._names(cell) or len(cells) > MOST_COMPOUNDS:
                break
            if cells and re.search(r"\w[-(,]$", cells[-1].text):  # a name that is wrapped
                start = cells.pop()
                cell = cell._replace(box=enclosing([start.box, box]), text=start.text + cell.text)
            cells.append(cell)
            bottom = box.y1
        return cells

    def _under(self, heading: Cell, head: Sequence[Cell]) -> list[tuple[Box, Line | None]]:
        """Lines and drawings from the top down. A heading may stand left of its cells."""
        text, (x0, _, x1, y1) = self.text, heading.box
        reach = _OFF_CENTRE * text.letter_height
        strip = Box(x0, y1, x1 + reach, text.size[1])
        found: list[tuple[Box, Line | None]] = [(box, None) for box in text.drawings]
        found += [
            (line.box, line)
            for line in text.lines(strip)
            if all(Box(*line.box.middle * 2).gap(box) for box in text.drawings)
        ]
        found = [(box, line) for box, line in found if box.middle[1] > y1 and not box.gap(strip)]
        plumb = [box for box, _ in found if box.x0 < x1]
        return [
            (box, line)
            for box, line in sorted(found, key=lambda pair: pair[0].middle[1])
            if box.x0 < x1
            or (_nearest(head, box) is heading and not any(is_level(box, one) for one in plumb))
        ]

    def _cell(self, line: Line, heading: Cell, head: Sequence[Cell]) -> Cell:
        if self.layout.has_structure(self.text.shown(line.box)):  # that could not be read
            return Cell(line.box, "")
        over = [one for one in head if not line.box.gaps(one.box)[0]] or [heading]
        own = [word.text for word in line.words if _nearest(over, word.box) is heading]
        return Cell(line.box, tidied(" ".join(own)), line.confidence)

    def _entry(self, run: Sequence[Cell], row: Sequence[Cell], number: str) -> Entry:
        values: dict[str, tuple[str, ...]] = {}
        for names, cell in zip(map(self._names, run), row, strict=True):
            is_drawn = any(cell.box == fragment.box for fragment in self.fragments)
            found = [] if is_drawn else read_definitions(f"{', '.join(names)} = {cell.text}")
            values |= {name: found[0].values[name] if found else (cell.text,) for name in names}
        return Entry(number, values, min(cell.confidence for cell in row))

    def _number(self, row: Box, first: Cell, head: Sequence[Cell], left: float) -> str:
        """A row's compound number: under a heading that says so, or else before its values."""
        unit = self.text.letter_height
        named = [one.box for one in head if one.box.x0 > left and _NUMBERS.match(one.text)]
        before = max(left + unit, first.box.x0 - _NUMBER_REACH * unit), first.box.x0
        x0, x1 = (named[0].x0, named[0].x1) if named else before
        lines = self.text.lines(Box(x0, row.y0, x1, row.y1))
        for line in sorted(lines, key=lambda one: -one.box.x0):
            over = [one.text for one in head if not one.box.gaps(line.box)[0]]
            is_other = first.text in over or any(map(_ENTRIES.match, over))
            words = line.words if is_level(line.box, row) and not is_other else []
            if words and (numbers := numbers_in(words[0].text)):
                return numbers[0]
        return ""


def _nearest(head: Sequence[Cell], box: Box) -> Cell:
    return min(head, key=lambda heading: abs(heading.box.middle[0] - box.middle[0]))


def _level_with(box: Box, column: Sequence[Cell]) -> Cell:
    found = [cell for cell in column if is_level(cell.box, box)]
    return found[0] if len(found) == 1 else Cell(box._replace(x1=box.x0), "")
