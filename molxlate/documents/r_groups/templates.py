"""Which Markush structure each entry of a list or a table defines.

A structure costs something for where it stands, for variables that are not the entry's, and for a
number of another series. The cheapest takes the entry, surely unless another is nearly as cheap.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from molxlate.documents.finding.detector import Layout
from molxlate.documents.labels.placement import cost_under
from molxlate.documents.r_groups.entries import Block, Entry, letters_in, stem
from molxlate.documents.text.page_text import PageText
from molxlate.results.document import Structure
from molxlate.results.reading import Box

_NO_TEMPLATE = 3.5  # the cost of giving an entry to none
_OTHER_VARIABLES, _SAME_SERIES, _OTHER_SERIES = 0.8, -1.5, 2.5
_TEMPERATURE = 0.25  # of the softmax over the costs


@dataclass(frozen=True, eq=False)
class Drawing:
    structure: Structure
    box: Box  # as the text's boxes are
    variables: frozenset[str]  # none unless it is a Markush structure


class Assigned(NamedTuple):
    template: Drawing
    entry: Entry
    certainty: float


def assign(
    block: Block, drawings: Sequence[Drawing], text: PageText, layout: Layout
) -> Iterator[Assigned]:
    places = {one: _place(block, one.box, 1.4 * text.letter_height) for one in drawings}
    for entry in block.entries:
        related = [one for one in drawings if one.variables & entry.values.keys()]
        if shared := _sharing(entry, related):
            yield from shared
            continue
        # A structure whose variable was misread must still keep its list from its neighbours.
        costs = {
            one: places[one] + _mismatch(block, entry, one)
            for one in (related if block.is_table else drawings)
        }
        best = min(costs, key=lambda one: (round(costs[one], 1), -one.box.x0), default=None)
        if best is None or best not in related or costs[best] > _NO_TEMPLATE:
            continue
        # A definition holds for both sides of a reaction.
        rivals = [one for one in related if not _is_across_a_sign(best, one, text, layout)]
        odds = (math.exp((costs[best] - costs[one]) / _TEMPERATURE) for one in rivals)
        yield Assigned(best, entry, 1 / sum(odds))


def _sharing(entry: Entry, related: Sequence[Drawing]) -> list[Assigned]:
    """An entry such as "b: R = Me" is for each structure that is numbered as "1a-c" is."""
    return [
        Assigned(one, replace(entry, label=label), 1)
        for one in related
        for label in letters_in(one.structure.label)
        if entry.label and label == stem(label) + entry.label
    ]


def _place(block: Block, drawing: Box, unit: float) -> float:
    across, down = (gap / unit for gap in drawing.gaps(block.box))
    is_over = block.box.middle[1] < drawing.y0
    if block.is_table:  # its structure is often a row or two away, and over other columns
        return 0.5 + 0.08 * down + 0.01 * across + 2 * is_over
    if not down and (across or block.box.y0 < drawing.middle[1]):
        off_middle = abs(block.box.middle[1] - drawing.middle[1]) / (drawing.y1 - drawing.y0)
        return 0.6 + 0.15 * across + off_middle + 0.3 * (block.box.middle[0] < drawing.x0)
    if is_over:
        return 1.5 + 0.4 * down + 0.5 * across
    return 0.7 * cost_under(drawing, block.box, unit)


def _mismatch(block: Block, entry: Entry, drawing: Drawing) -> float:
    cost = _OTHER_VARIABLES * (drawing.variables != entry.values.keys())
    own = drawing.structure.label.split(", ")
    is_from_block = any(other.label in own for other in block.entries)
    if own == [""] or is_from_block or entry.label == stem(entry.label):
        return cost
    return cost + (_SAME_SERIES if stem(entry.label) in map(stem, own) else _OTHER_SERIES)


def _is_across_a_sign(one: Drawing, other: Drawing, text: PageText, layout: Layout) -> bool:
    is_level = one is not other and not one.box.gaps(other.box)[1]
    return is_level and layout.has_sign_between(text.shown(one.box), text.shown(other.box))
