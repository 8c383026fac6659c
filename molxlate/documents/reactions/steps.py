"""The structures on each side of each arrow."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from molxlate.documents.reactions.arrows import Arrow, End
from molxlate.documents.reactions.surroundings import Surroundings, Target
from molxlate.documents.text.words import enclosing
from molxlate.results.reading import Box

_NEAR = 3.0  # bond lengths, like the rest: what is no further from an end is surely meant
_FADING, _FROM_PLUS = 30.0, 7.0  # beyond that its certainty fades; how far a plus sign reaches
_BESIDE = 1.5, 5.0  # from a shaft: for any structure, and for one level with those at its ends
_SURE = 0.9  # the certainty of an arrow whose sides may be far off, or on another line
_RUN_ON = 0.9  # the certainty of a side on another line


class Side(NamedTuple):
    """Structures and plus signs, by their indices in `Surroundings.boxes`."""

    items: frozenset[int]
    certainty: float


@dataclass(frozen=True)
class Step:
    arrow: Arrow
    before: Side
    beside: frozenset[int]  # the structures over or under the arrow
    after: Side

    @property
    def is_far(self) -> bool:
        """Whether a side is on another line, or as doubtful for its distance."""
        return min(self.before.certainty, self.after.certainty) <= _RUN_ON

    @property
    def certainty(self) -> float:
        return self.arrow.certainty * self.before.certainty * self.after.certainty


def find_steps(page: Surroundings) -> list[Step]:
    """One for each head that has a structure before it. Its tails may have none."""
    arrows = [arrow for arrow in page.arrows if _may_be_a_step(arrow, page)]
    pluses = [
        plus
        for plus in page.pluses
        if not any(_is_beside(page.boxes[plus], arrow, 2.5 * page.unit) for arrow in arrows)
    ]
    pluses = [plus for plus in pluses if not _is_charge(plus, page)]
    items = [*page.structures, *pluses]
    targets = {end: page.ahead(end, items) for a in arrows for end in (*a.tails, *a.heads)}
    joints = {plus: _joined_by(plus, items, page) for plus in pluses}
    taken = _group({target.item for target in targets.values() if target}, joints)
    free = [item for item in page.structures if item not in taken]
    beside = _beside_each(arrows, free, targets, page)
    in_line = set(page.structures).difference(*beside.values())
    for plus, own in joints.items():
        if len(own) == 1:
            way = 1 if page.boxes[min(own)].x0 < page.boxes[plus].x0 else -1
            found = page.run_on(_end_of(plus, way, page), in_line)
            own |= set() if found is None else {found}

    def sides(ends: tuple[End, ...], *, way: int) -> list[Side]:
        found = sorted(target for end in ends if (target := targets[end]))
        if not found and ends[0].heading.real * way > 0:
            item = page.run_on(ends[0], in_line)
            return [] if item is None else [Side(_group({item}, joints), _RUN_ON)]
        # A branch that is far from any structure is a cofactor's.
        return [
            Side(_group({item}, joints), math.exp(-max(cost - _NEAR, 0) / _FADING))
            for cost, item in found
            if cost < max(2.5, found[0].cost + 1.5)
        ]

    steps = []
    for arrow in arrows:
        tails = sides(arrow.tails, way=-1)
        before = Side(
            frozenset().union(*(side.items for side in tails)),
            min((side.certainty for side in tails), default=1),
        )
        steps += [
            Step(arrow, before, beside[arrow], after)
            for after in sides(arrow.heads, way=1)
            if after.items.isdisjoint(before.items) and min(after.items) in page.structures
        ]
    return steps


def _may_be_a_step(arrow: Arrow, page: Surroundings) -> bool:
    """Unlike a pointer or an axis, it has something at both ends, or lies in a line of a scheme."""
    if _is_curly(arrow, page):
        return False
    items = range(len(page.boxes))
    reach = math.inf if arrow.certainty > _SURE else 2 * _NEAR
    sides = [
        any((target := page.ahead(end, items)) and target.cost < reach for end in own)
        for own in (arrow.tails, arrow.heads)
    ]
    if all(sides) or arrow.certainty < _SURE or arrow.heads[0].heading.real < 0.95:
        return all(sides)
    return any(sides) or any(arrow.gap(box) < _NEAR * page.unit for box in page.text.drawings)


def _is_curly(arrow: Arrow, page: Surroundings) -> bool:
    """A mechanism's arrow is a short curve that touches its atoms."""
    start, stop = arrow.tails[0].at, arrow.heads[0].at
    if arrow.straightness > 0.6 or abs(stop - start) > 3.5 * page.unit:
        return False
    return any(arrow.gap(page.boxes[item]) < 0.2 * page.unit for item in page.structures)


def _is_charge(plus: int, page: Surroundings) -> bool:
    """Whether it clings to a structure's top or bottom corner, rather than standing level."""
    sign = page.boxes[plus]
    close = [box for box in page.text.drawings if box.gap(sign) < 0.6 * page.unit]
    return bool(close) and all(
        abs(sign.y0 - box.middle[1]) > 0.35 * (box.y1 - box.y0) + 0.3 * page.unit
        and abs(sign.x0 - box.middle[0]) > 0.25 * (box.x1 - box.x0)
        for box in close
    )


def _end_of(plus: int, heading: complex, page: Surroundings) -> End:
    return End(complex(*page.boxes[plus].middle), heading)


def _joined_by(plus: int, items: Collection[int], page: Surroundings) -> set[int]:
    """What is to its left and right, or else what is over and under it."""
    left, right, up, down = (
        page.ahead(_end_of(plus, way, page), items) for way in (-1, 1, -1j, 1j)
    )
    across = [target for target in (left, right) if target and target.cost < _FROM_PLUS]
    nearest = min((target.cost for target in across), default=math.inf)
    if up and down and max(up.cost, down.cost) < min(2 * nearest, 4):
        return {up.item, down.item}
    return {target.item for target in across}


def _group(items: set[int], joints: dict[int, set[int]]) -> frozenset[int]:
    """These, and all that plus signs join to them."""
    grown = items.union(*({plus, *own} for plus, own in joints.items() if items & {plus, *own}))
    return frozenset(items) if grown == items else _group(grown, joints)


def _is_beside(box: Box, arrow: Arrow, reach: float) -> bool:
    return arrow.spans(box) and arrow.gap(box) < reach


def _beside_each(
    arrows: list[Arrow], free: list[int], targets: dict[End, Target | None], page: Surroundings
) -> dict[Arrow, frozenset[int]]:
    def owners(box: Box) -> Iterator[Arrow]:
        for arrow in arrows:
            ends = [targets[end] for end in (arrow.tails[0], arrow.heads[0])]
            row = enclosing([arrow.box, *(page.boxes[end.item] for end in ends if end)])
            is_in_row = not any(row.gaps(box))
            is_next_line = not ends[1] and box.y0 > arrow.box.y1 and box.middle[1] > row.y1
            if not is_next_line and _is_beside(box, arrow, _BESIDE[is_in_row] * page.unit):
                yield arrow

    owner = {
        item: min(owners(box), key=lambda arrow: arrow.gap(box), default=None)
        for item in free
        for box in [page.boxes[item]]
    }
    return {arrow: frozenset(i for i in free if owner[i] is arrow) for arrow in arrows}
