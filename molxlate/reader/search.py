"""The most probable graphs that obey valence.

The networks' first choices nearly always agree with chemistry. A best-first search changes one
choice at a time: those that touch a fault, and those that the networks were unsure of.
"""

import heapq
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from molxlate.chem.ligands import DONORS
from molxlate.chem.sketch import BRACKET, Atom, Bond, BondKind, Sketch
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import Evidence
from molxlate.reader.vocabulary import LINK_ORDERS

_VALENCES = {
    **{(symbol, 0): (1,) for symbol in ("H", "D", "T", "F", "Cl", "Br")},
    **{(symbol, -1): (0,) for symbol in ("H", "F", "Cl", "Br", "I")},
    **{(symbol, 0): (2,) for symbol in ("O", *words.STACKED_GROUPS)},
    **{(symbol, 0): (2, 4, 6) for symbol in ("S", "Se")},
    **{(symbol, 0): (4,) for symbol in ("C", "Si")},
    **{(symbol, 1): (4,) for symbol in ("N", "P")},
    **{(symbol, 1): (3, 5) for symbol in ("S", "Se")},
    **{(symbol, -1): (1,) for symbol in ("O", "S", "Se")},
    ("C", 1): (3,),
    ("C", -1): (3,),
    ("N", 0): (3,),
    ("N", -1): (2,),
    ("O", 1): (3,),
    ("B", 0): (3,),
    ("B", -1): (4,),
    ("P", 0): (3, 5),
    ("P", -1): (6,),
    ("H", 1): (0,),
    ("I", 0): (1, 3, 5),
    ("I", 1): (2,),
}
_OLD_FASHIONED = {("N", 0, 5), ("Cl", 0, 7)}  # nitro and perchlorate, drawn without charges
_AROMATIC = words.LINKS.index((BondKind.AROMATIC, False))

# Penalties, on the scale of the networks' own costs.
IMPOSSIBLE = 20.0
_UNUSUAL = 2.0
_STRAY_ATOM = 5.0
_HYDROGEN_WEIGHT, _WORST_HYDROGENS = 0.5, 8.0  # the count of hydrogens is not independent evidence
_FAULT = 0.4  # a penalty above this is worth searching around
_MAX_OPTION_COST = 10.0  # dropping a bond never costs more, so a repair is always there
_RUNNER_UP = 4.5  # how much more than the best a graph may cost and still be of interest
_MOST_UNCERTAIN = 10
_BRANCHES = 24  # changes tried on one graph
_BUDGET = 200  # graphs scored

# For each point a symbol, then for each a charge, then a lost methyl; then a link for each pair.
Choices = tuple[int, ...]


class _Score(NamedTuple):
    cost: float  # of the choices, by the networks
    penalty: float  # for the chemistry
    suspects: set[int]  # the choices that might lower the penalty

    @property
    def total(self) -> float:
        return self.cost + self.penalty


@dataclass(frozen=True)
class Graph:
    sketch: Sketch
    probability: float  # among the graphs that chemistry allows
    repaired: bool  # an atom or bond that was clearly drawn had to be dropped or weakened


class Search:
    """With `one_molecule`, a second fragment or a net charge is nearly as bad as bad valence.

    A bond to one of the points that are `metals` may be dative, and take none of a donor's valence.
    """

    def __init__(
        self, evidence: Evidence, *, one_molecule: bool = False, metals: Collection[int] = ()
    ) -> None:
        self._evidence, self._count, self._metals = evidence, len(evidence.points), metals
        tables = [evidence.symbol_costs, evidence.charge_costs, evidence.lost_methyl_costs]
        tables.append(evidence.link_costs)
        self._first = tuple(np.concatenate([table.argmin(axis=1) for table in tables]).tolist())
        self._costs: list[list[float]] = [row for table in tables for row in table.tolist()]
        for row in self._costs[3 * self._count :]:
            row[0] = min(row[0], _MAX_OPTION_COST)
        chosen_costs = self._costs_of(self._first)
        uncertain = [place for place, cost in enumerate(chosen_costs) if cost > 0.01]
        self._uncertain = set(
            heapq.nlargest(_MOST_UNCERTAIN, uncertain, key=chosen_costs.__getitem__)
        )
        self._hydrogen_costs: list[list[float]] = evidence.hydrogen_costs.tolist()
        self._pairs = list(enumerate(evidence.pairs.tolist(), start=3 * self._count))
        self._fragment_penalty, self._charge_penalty = (8.0, 5.0) if one_molecule else (1.5, 0.5)

    def graphs(self) -> Iterator[Graph]:
        """The graphs that were scored, best first."""
        scored = self._explore()
        ranked = sorted(scored, key=lambda choices: scored[choices].total)
        least = scored[ranked[0]].penalty
        allowed = {c: math.exp(min(0, least - score.penalty)) for c, score in scored.items()}
        # The others share what chemistry forbids, but not all: it is also a sign of error.
        forbidden = sum(math.exp(-scored[c].cost) * (1 - allowed[c]) for c in scored)
        left = 1 - 0.9 * min(forbidden, 1)
        for choices in ranked:
            probability = math.exp(-scored[choices].cost) * allowed[choices] / left
            yield Graph(self._sketch(choices), probability, self._is_repaired(choices))

    def _explore(self) -> dict[Choices, _Score]:
        scored = {self._first: self._score(self._first)}
        best = scored[self._first].total
        frontier = [(best, self._first)]
        while frontier and len(scored) < _BUDGET:
            total, choices = heapq.heappop(frontier)
            places = scored[choices].suspects | (self._uncertain if total <= best else set())
            cost = scored[choices].cost
            changes = self._changes(choices, places, best + _RUNNER_UP - cost)
            for extra, place, option in sorted(changes)[:_BRANCHES]:
                changed = (*choices[:place], option, *choices[place + 1 :])
                if cost + extra < best + _RUNNER_UP and changed not in scored:
                    scored[changed] = score = self._score(changed)
                    best = min(best, score.total)
                    heapq.heappush(frontier, (score.total, changed))
        return scored

    def _changes(
        self, choices: Choices, places: set[int], most: float
    ) -> Iterator[tuple[float, int, int]]:
        """What it adds to the cost, if `most` at most, to take another option in these places."""
        for place in places:
            chosen, costs = choices[place], self._costs[place]
            dearest = min(costs[chosen] + most, _MAX_OPTION_COST)
            for option, cost in enumerate(costs):
                if cost <= dearest and option != chosen and self._counts(place, choices):
                    yield cost - costs[chosen], place, option

    def _counts(self, place: int, choices: Choices) -> bool:
        """Only its symbol matters about a point that is not an atom."""
        if place < 3 * self._count:
            return place < self._count or bool(choices[place % self._count])
        return all(choices[point] for point in self._pairs[place - 3 * self._count][1])

    def _score(self, choices: Choices) -> _Score:
        count, costs = self._count, self._costs
        cost = sum(self._costs_of(choices[:count]))
        used = [int(lost > 0) for lost in choices[2 * count : 3 * count]]
        aromatic, donors = set[int](), set[int]()
        fragment = [[point] for point in range(count)]  # the points of a fragment share one list
        for place, (first, second) in self._pairs:
            if choices[first] and choices[second]:
                link = choices[place]
                cost += costs[place][link]
                if link:
                    used[first] += LINK_ORDERS[link]
                    used[second] += LINK_ORDERS[link]
                    _join(fragment, first, second)
                    if link == _AROMATIC:
                        aromatic.update((first, second))
                    elif first in self._metals or second in self._metals:
                        donors.update((first, second))

        penalty, faulty, net_charge, fragments = 0.0, set(), 0, set()
        for point in range(count):
            if choices[point]:
                symbol, charge = self._identity(point, choices)
                cost += costs[count + point][choices[count + point]]
                cost += costs[2 * count + point][choices[2 * count + point]]
                fault = self._fault(point, symbol, charge, used[point], point in aromatic)
                if point in donors and symbol in DONORS and not charge:
                    fault = min(fault, self._fault(point, symbol, 0, used[point] - 1, False))
                penalty, net_charge = penalty + fault, net_charge + charge
                if fault > _FAULT:
                    faulty.add(point)
                if symbol != BRACKET:
                    fragments.add(fragment[point][0])
        penalty += self._fragment_penalty * (len(fragments) - 1) if fragments else IMPOSSIBLE
        penalty += self._charge_penalty * abs(net_charge)

        suspects = {point + shift for point in faulty for shift in (0, count, 2 * count)}
        if net_charge:
            suspects.update(range(count, 2 * count))
        if len(fragments) != 1:
            suspects.update(point for point in range(count) if not used[point])
        for place, (first, second) in self._pairs if faulty or len(fragments) > 1 else ():
            if first in faulty or second in faulty or fragment[first] is not fragment[second]:
                suspects.update((place, first, second))
        return _Score(cost, penalty, suspects)

    def _costs_of(self, choices: Choices) -> list[float]:
        return [row[choice] for row, choice in zip(self._costs, choices, strict=False)]

    def _identity(self, point: int, choices: Choices) -> tuple[str, int]:
        return words.SYMBOLS[choices[point]], words.CHARGES[choices[self._count + point]]

    def _fault(self, point: int, symbol: str, charge: int, used: int, aromatic: bool) -> float:
        penalty, hydrogens = _valence_fault(symbol, charge, used, aromatic)
        if hydrogens is None:
            return penalty
        cost = self._hydrogen_costs[point][hydrogens]
        return penalty + _HYDROGEN_WEIGHT * min(cost, _WORST_HYDROGENS)

    def _is_repaired(self, choices: Choices) -> bool:
        if choices is (first := self._first):
            return False
        dropped = [point for point in range(self._count) if first[point] and not choices[point]]
        weakened = [
            at for at, _ in self._pairs if LINK_ORDERS[choices[at]] < LINK_ORDERS[first[at]]
        ]
        return any(self._costs[place][choices[place]] > 2 for place in dropped + weakened)

    def _sketch(self, choices: Choices) -> Sketch:
        probabilities = [math.exp(-cost) for cost in self._costs_of(choices)]
        atoms, bonds, places, count = list[Atom](), [], {}, self._count
        for point, (x, y) in enumerate(self._evidence.points.tolist()):
            if not choices[point]:
                continue
            places[point] = len(atoms)
            symbol, charge = self._identity(point, choices)
            confidence = probabilities[point] * probabilities[count + point]
            atoms.append(Atom(symbol, x, y, charge, confidence=confidence))
            if heading := words.LOST_METHYLS[choices[2 * count + point]]:
                right, down = (step * self._evidence.bond_length for step in heading)
                confidence = probabilities[2 * count + point]
                bonds.append(Bond(places[point], len(atoms), confidence=confidence))
                atoms.append(Atom("C", x + right, y + down, confidence=confidence))
        for place, pair in self._pairs:
            if (link := words.LINKS[choices[place]]) and pair[0] in places and pair[1] in places:
                kind, backwards = link
                begin, end = reversed(pair) if backwards else pair
                bonds.append(Bond(places[begin], places[end], kind, probabilities[place]))
        return Sketch(atoms, bonds)


def _join(fragment: list[list[int]], first: int, second: int) -> None:
    larger, smaller = fragment[first], fragment[second]
    if larger is not smaller:
        if len(larger) < len(smaller):
            larger, smaller = smaller, larger
        larger += smaller
        for point in smaller:
            fragment[point] = larger


@cache
def _valence_fault(symbol: str, charge: int, used: int, aromatic: bool) -> tuple[float, int | None]:
    """An atom's penalty, and how many hydrogens it must have, if its bonds settle that."""
    if symbol not in words.ELEMENTS and symbol not in words.STACKED_GROUPS:
        return 0.0, None
    valences = _VALENCES.get((symbol, charge), (-1,))
    if (excess := used - valences[-1]) > 0:
        return _UNUSUAL if (symbol, charge, used) in _OLD_FASHIONED else IMPOSSIBLE * excess, None
    if aromatic or symbol in words.STACKED_GROUPS:
        return 0.0, None
    free = next(valence - used for valence in valences if valence >= used)
    stray = not used and not charge and symbol not in ("Cl", "Br", "I", "O", "N")
    odd = free and used + free > valences[0]  # such as a sulfone with a hydrogen
    return _STRAY_ATOM * stray + _UNUSUAL * bool(odd), min(free, 4)
