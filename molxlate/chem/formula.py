"""Finds the bonds that a condensed formula leaves out.

In `EtO2CCH2`, as in a sentence, every branch is an unbroken run of the text. So the cheapest tree
that fills every valence can be built up from short runs to long ones, whichever way the formula
is written. Valence settles most labels; the costs below choose between the readings that remain.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import NamedTuple, TypeVar

from molxlate.chem.parts import Mark, Part

_UNWRITTEN_MULTIPLE_BOND = 0.6
_UNUSUAL_BOND = 0.6  # SO2H is a sulfinic acid, and SO2Na its salt
_PEROXIDE = 2.0
_RARE_DOUBLE_BOND = 1.5
_LEAP = 3.0  # COOEt is not a propanoate, even if its bond points at an O
_COUNTER_ION = 1.0
_OXO_AFTER = -0.5  # SOMe is a sulfoxide, and MeOCO an ester bonded through carbon
_OXO_BEFORE = 0.2
_OXO_BEFORE_MIRRORED = -0.45  # H3COCO is OCOCH3 as a drawing program flips it

_TAKES_OXO = frozenset({"C", "S", "P", "Se"})
_MOST_STEPS = 2_000_000  # a second or two; a chain of 25 atoms needs fewer

_Key = TypeVar("_Key")


class TooHardError(Exception):
    """A formula has so many readings that it can hardly be a label."""


class Tree(NamedTuple):
    """A reading of some or all of a formula."""

    cost: float = 0.0
    bonds: tuple[tuple[int, int, int], ...] = ()  # part, part, order
    places: tuple[tuple[int, int], ...] = ()  # mark, the part that it is on

    def plus(self, other: "Tree") -> "Tree":
        """Both readings together."""
        return Tree(self.cost + other.cost, self.bonds + other.bonds, self.places + other.places)


# Sets of marks are bit masks.
_Branches = dict[tuple[int, int, int], Tree]  # by head, order of the bond to its parent, marks
_Flanks = dict[tuple[tuple[int, ...], int], Tree]  # by orders of the bonds to the head, marks


@dataclass
class Formula:
    """A row of parts, with the bonds and charges that must be placed on them."""

    parts: Sequence[Part]
    marks: Sequence[Mark]
    signs: Mapping[int, int]  # the order of a bond that is written out before a part
    mirrored: bool = False
    _branches: dict[tuple[int, int], _Branches] = field(default_factory=dict)
    _flanks: dict[tuple[int, int], _Flanks] = field(default_factory=dict)
    _steps: int = 0

    def __post_init__(self) -> None:
        self._completed = cache(lambda *asked: list(self._completions(*asked)))
        self._cost_of_bond, self._cost_of_reach = cache(self._bond_cost), cache(self._reach)
        self._barred, self._stands_free = cache(self._too_far), cache(self._is_counter_ion)

    def best_tree(self) -> Tree | None:
        """The cheapest reading that uses every part and mark, if there is any."""
        every_mark = (1 << len(self.marks)) - 1
        branches = self.branches(0, len(self.parts) - 1)
        trees = [tree for (_, *rest), tree in branches.items() if rest == [0, every_mark]]
        return min(trees, default=None)

    def branches(self, first: int, last: int) -> _Branches:
        """The readings of a run of parts as one branch."""
        if (first, last) not in self._branches:
            found: _Branches = {}
            is_whole = last - first + 1 == len(self.parts)
            may_be_root = is_whole or any(mark.charge for mark in self.marks)
            for head in range(first, last + 1):
                if self.parts[head].capacity == 1 and first < last and not may_be_root:
                    continue  # it cannot hold the others and a parent too
                for orders, marks, tree in self._surroundings(head, first, last):
                    for upward, own, extra in self._completed(head, orders, marks):
                        if upward or is_whole or self._stands_free(marks | own):
                            _keep_cheaper(found, (head, upward, marks | own), tree.plus(extra))
            self._branches[first, last] = found
        return self._branches[first, last]

    def flanks(self, head: int, edge: int) -> _Flanks:
        """The readings of the parts from beside `head` out to `edge`, as branches on `head`."""
        if edge == head:
            return {((), 0): Tree()}
        if (head, edge) not in self._flanks:
            found: _Flanks = {}
            step = 1 if edge > head else -1
            for cut in range(head, edge, step):
                inner = self.flanks(head, cut)
                outer = list(self._attached(head, cut, cut + step, edge)) if inner else []
                self._spend(len(inner) * len(outer))
                for ((orders, marks), tree), (added, more, branch) in product(inner.items(), outer):
                    total = tuple(sorted(orders + added))
                    if not marks & more and sum(total) <= self.parts[head].capacity:
                        joined = tree.plus(branch)
                        if self._leaps_over_a_drawn_bond(joined):
                            joined = joined.plus(Tree(_LEAP))
                        _keep_cheaper(found, (total, marks | more), joined)
            self._flanks[head, edge] = found
        return self._flanks[head, edge]

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooHardError

    def _surroundings(
        self, head: int, first: int, last: int
    ) -> Iterator[tuple[tuple[int, ...], int, Tree]]:
        before = self.flanks(head, first)
        after = self.flanks(head, last) if before else {}
        self._spend(len(before) * len(after) * (1 << len(self.marks)))
        sides = product(before.items(), after.items())
        for ((left, left_marks), left_tree), ((right, right_marks), right_tree) in sides:
            if not left_marks & right_marks and sum(left + right) <= self.parts[head].capacity:
                yield left + right, left_marks | right_marks, left_tree.plus(right_tree)

    def _completions(
        self, head: int, orders: tuple[int, ...], taken: int
    ) -> Iterator[tuple[int, int, Tree]]:
        """The ways to fill a head's valence with marks and a bond to its parent."""
        part = self.parts[head]
        barred = taken | self._barred(head)
        for own in range(1 << len(self.marks) if part.copies == 1 else 1):
            if own & barred:
                continue
            marks = {index: mark for index, mark in enumerate(self.marks) if own >> index & 1}
            bonds = orders + tuple(mark.order for mark in marks.values() if mark.order)
            charge = sum(mark.charge for mark in marks.values())
            if sum(mark.charge != 0 for mark in marks.values()) > 1:
                continue
            for upward in range(part.copies > 1, min(3, part.capacity - sum(bonds)) + 1):
                cost = part.cost((*bonds, upward) if upward else bonds, charge)
                if cost is not None:
                    cost += sum(self._cost_of_reach(index, head) for index in marks)
                    yield upward, own, Tree(cost, places=tuple((index, head) for index in marks))

    def _attached(
        self, head: int, cut: int, near: int, far: int
    ) -> Iterator[tuple[tuple[int, ...], int, Tree]]:
        """The readings of the parts from `near` to `far` as one branch bonded to `head`."""
        written = self.signs.get(max(cut, near))
        for (child, order, marks), tree in self.branches(min(near, far), max(near, far)).items():
            if order and written in (None, order):
                cost = 0.0 if written else self._cost_of_bond(head, child, order)
                link = Tree(cost, bonds=((head, child, order),))
                yield (order,) * self.parts[child].copies, marks, tree.plus(link)
            elif not order:
                yield (), marks, tree.plus(Tree(_COUNTER_ION))

    def _leaps_over_a_drawn_bond(self, tree: Tree) -> bool:
        """Whether the newest bond passes over a part that the drawing bonds to."""
        left, right = sorted(tree.bonds[-1][:2]) if tree.bonds else (0, 0)
        return any(left < part < right for mark, part in tree.places if self.marks[mark].order)

    def _is_counter_ion(self, marks: int) -> bool:
        inside = [mark for index, mark in enumerate(self.marks) if marks >> index & 1]
        charge = sum(mark.charge for mark in inside)
        opposed = any(mark.charge * charge < 0 for mark in self.marks)
        return opposed and not any(mark.order for mark in inside)

    def _bond_cost(self, head: int, child: int, order: int) -> float:
        left, right = sorted((head, child))
        first, second = self.parts[left], self.parts[right]
        pair = {first.element, second.element}
        if pair == {"O"} or first.start == second.start:  # the O3 of SO3H is not a chain
            return _PEROXIDE
        if "H" in pair and any(part.is_skeletal for part in self.parts[left + 1 : right]):
            return _LEAP
        if first.element == "H" and left and self.parts[left - 1].element == "C":
            return 0.0 if self.mirrored else _LEAP  # the H3 of CH3CO is the first carbon's
        if order > 1 and pair in ({"N", "S"}, {"N", "P"}):
            return _RARE_DOUBLE_BOND
        if pair == {"N", "O"} and order == 2:
            oxygen = first if first.element == "O" else second
            return (
                _OXO_AFTER if oxygen.end - oxygen.start > 1 else _RARE_DOUBLE_BOND
            )  # O2 makes a nitro
        if order == 1:
            unusual = pair & {"S", "P"} and pair & {"H", "Li", "Na", "K"}
            return _UNUSUAL_BOND if unusual else 0.0
        if second.element == "O" and first.element in _TAKES_OXO:
            return _OXO_AFTER
        if first.element == "O" and second.element in _TAKES_OXO:
            ends_in_sulfur = second.element == "S" and right == len(self.parts) - 1
            return _OXO_BEFORE_MIRRORED if self.mirrored or ends_in_sulfur else _OXO_BEFORE
        return _UNWRITTEN_MULTIPLE_BOND

    def _reach(self, index: int, target: int) -> float:
        """The cost of moving a mark from the character that it points at to a part."""
        # Where two bonds point at one character, the first takes the part further left.
        return sum(self._passed(index, target)) - 1e-4 * index * target

    def _too_far(self, target: int) -> int:
        """Of many marks, each stays near where it points, or the readings would be countless."""
        many = range(len(self.marks) if len(self.marks) > 2 else 0)
        return sum(1 << index for index in many if len(self._passed(index, target)) > 2)

    def _passed(self, index: int, target: int) -> list[float]:
        place, start = self.marks[index].place, self.parts[target].start
        obstructions = {
            part.start: part.obstruction
            for part in self.parts
            if (part.end > place and part.start < start) or start < part.start <= place
        }
        return list(obstructions.values())


def _keep_cheaper(found: dict[_Key, Tree], key: _Key, tree: Tree) -> None:
    if key not in found or tree.cost < found[key].cost:
        found[key] = tree
