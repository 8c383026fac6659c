"""The most probable graphs that obey valence.

The networks' first choices nearly always agree with chemistry. A best-first search changes one
choice at a time: those that touch a fault, and those that the networks were unsure of. A
change touches few atoms, so only those are scored again.
"""

import heapq
import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
_NOT_ATOMS = frozenset(map(words.SYMBOLS.index, (words.NO_ATOM, BRACKET)))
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


class _Point(NamedTuple):
    """One point's part in a graph's score."""

    cost: float
    fault: float = 0.0
    charge: int = 0
    used: int = 0  # of its valence


class _Score(NamedTuple):
    cost: float  # of the choices, by the networks
    penalty: float  # for the chemistry
    charge: int
    points: list[_Point]
    fragments: list[int]  # of each point, named by one of their points
    pieces: int  # how many of them hold an atom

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
        self._table = table = _table_of(evidence)
        self._first = tuple(table.argmin(axis=1).tolist())
        unlinked = table[3 * self._count :, 0]
        np.minimum(unlinked, _MAX_OPTION_COST, out=unlinked)
        least = table.min(axis=1)
        dearest = np.argsort(-least, kind="stable")[:_MOST_UNCERTAIN]
        self._uncertain = set(dearest[least[dearest] > 0.01].tolist())
        # A memoryview gives one number several times as fast as an array does.
        self._costs: Any = table.data
        self._hydrogen_costs: Any = evidence.hydrogen_costs.data
        self._pairs = list(enumerate(evidence.pairs.tolist(), start=3 * self._count))
        self._links: list[list[tuple[int, int]]] = [[] for _ in range(self._count)]
        for place, (first, second) in self._pairs:
            self._links[first].append((place, second))
            self._links[second].append((place, first))
        self._options: dict[int, list[tuple[float, int]]] = {}  # by place, the cheapest first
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
        points = [self._point(point, self._first) for point in range(self._count)]
        scored = {self._first: self._score(points, *self._fragments(self._first))}
        best = scored[self._first].total
        frontier = [(best, self._first)]
        while frontier and len(scored) < _BUDGET:
            total, choices = heapq.heappop(frontier)
            parent = scored[choices]
            places = self._suspects(parent) | (self._uncertain if total <= best else set())
            changes = self._changes(choices, places, best + _RUNNER_UP - parent.cost)
            for extra, place, option in sorted(changes)[:_BRANCHES]:
                if parent.cost + extra >= best + _RUNNER_UP:
                    break
                if (changed := (*choices[:place], option, *choices[place + 1 :])) not in scored:
                    scored[changed] = score = self._rescore(parent, changed, place, choices[place])
                    best = min(best, score.total)
                    heapq.heappush(frontier, (score.total, changed))
        return scored

    def _suspects(self, score: _Score) -> set[int]:
        """The places in which another choice might lower the penalty."""
        count, fragments = self._count, score.fragments
        faulty = {point for point, own in enumerate(score.points) if own.fault > _FAULT}
        suspects = {point + shift for point in faulty for shift in (0, count, 2 * count)}
        suspects.update(end for point in faulty for link in self._links[point] for end in link)
        if score.charge:
            suspects.update(range(count, 2 * count))
        if score.pieces != 1:
            suspects.update(point for point, own in enumerate(score.points) if not own.used)
        for place, (first, second) in self._pairs if faulty or score.pieces > 1 else ():
            if fragments[first] != fragments[second]:
                suspects.update((place, first, second))
        return suspects

    def _changes(
        self, choices: Choices, places: set[int], most: float
    ) -> Iterator[tuple[float, int, int]]:
        """What it adds to the cost, if `most` at most, to take another option in these places."""
        for place in places:
            if place not in self._options:
                self._options[place] = sorted(zip(self._table[place].tolist(), itertools.count()))
            paid = self._costs[place, chosen := choices[place]]
            dearest = min(paid + most, _MAX_OPTION_COST)
            for cost, option in self._options[place]:
                if cost > dearest:
                    break
                if option != chosen and self._counts(place, choices):
                    yield cost - paid, place, option

    def _counts(self, place: int, choices: Choices) -> bool:
        """Only its symbol matters about a point that is not an atom."""
        if place < 3 * self._count:
            return place < self._count or bool(choices[place % self._count])
        first, second = self._pairs[place - 3 * self._count][1]
        return bool(choices[first] and choices[second])

    def _rescore(self, parent: _Score, choices: Choices, place: int, before: int) -> _Score:
        """Of a graph that differs from its parent in one place, where that chose `before`."""
        count, options = self._count, {before, choices[place]}
        if place >= 3 * count:
            touched, is_rewired = self._pairs[place - 3 * count][1], 0 in options
        else:
            is_rewired = place < count and not options.isdisjoint(_NOT_ATOMS)
            touched = [place % count, *(end for _, end in self._links[place % count] if is_rewired)]
        points = parent.points.copy()
        for point in touched:
            points[point] = self._point(point, choices)
        if is_rewired:
            return self._score(points, *self._fragments(choices))
        return self._score(points, parent.fragments, parent.pieces)

    def _score(self, points: list[_Point], fragments: list[int], pieces: int) -> _Score:
        costs, faults, charges, _ = zip(*points, strict=True)
        charge = sum(charges)
        penalty = sum(faults) + self._charge_penalty * abs(charge)
        penalty += self._fragment_penalty * (pieces - 1) if pieces else IMPOSSIBLE
        return _Score(sum(costs), penalty, charge, points, fragments, pieces)

    def _point(self, point: int, choices: Choices) -> _Point:
        """It bears half the cost of each of its links."""
        count, costs, lost = self._count, self._costs, choices[2 * self._count + point]
        cost, used = costs[point, choices[point]], int(lost > 0)
        if not choices[point]:
            return _Point(cost, used=used)
        cost += costs[count + point, choices[count + point]] + costs[2 * count + point, lost]
        is_aromatic = meets_metal = False
        for place, other in self._links[point]:
            if choices[other]:
                cost += costs[place, link := choices[place]] / 2
                used += LINK_ORDERS[link]
                if link == _AROMATIC:
                    is_aromatic = True
                elif link and self._metals:
                    meets_metal |= point in self._metals or other in self._metals
        symbol, charge = self._identity(point, choices)
        fault = self._fault(point, symbol, charge, used, is_aromatic)
        if meets_metal and symbol in DONORS and not charge:
            fault = min(fault, self._fault(point, symbol, 0, used - 1, False))
        return _Point(cost, fault, charge, used)

    def _fragments(self, choices: Choices) -> tuple[list[int], int]:
        """The fragment of each point, and how many fragments hold an atom."""
        fragments, held = [-1] * self._count, set[int]()
        for start in range(self._count):
            if fragments[start] < 0:
                fragments[start], reached = start, [start] if choices[start] else []
                for point in reached:
                    for place, other in self._links[point]:
                        if choices[place] and fragments[other] < 0 and choices[other]:
                            fragments[other] = start
                            reached.append(other)
            if choices[start] not in _NOT_ATOMS:
                held.add(fragments[start])
        return fragments, len(held)

    def _identity(self, point: int, choices: Choices) -> tuple[str, int]:
        return words.SYMBOLS[choices[point]], words.CHARGES[choices[self._count + point]]

    def _fault(self, point: int, symbol: str, charge: int, used: int, aromatic: bool) -> float:
        penalty, hydrogens = _valence_fault(symbol, charge, used, aromatic)
        if hydrogens is None:
            return penalty
        cost = self._hydrogen_costs[point, hydrogens]
        return penalty + _HYDROGEN_WEIGHT * min(cost, _WORST_HYDROGENS)

    def _is_repaired(self, choices: Choices) -> bool:
        if choices is (first := self._first):
            return False
        dropped = [point for point in range(self._count) if first[point] and not choices[point]]
        weakened = [
            at for at, _ in self._pairs if LINK_ORDERS[choices[at]] < LINK_ORDERS[first[at]]
        ]
        return any(self._costs[place, choices[place]] > 2 for place in dropped + weakened)

    def _sketch(self, choices: Choices) -> Sketch:
        probabilities = np.exp(-self._table[np.arange(len(choices)), choices]).tolist()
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


def _table_of(evidence: Evidence) -> NDArray[np.float64]:
    """(places, options): the cost of each choice, in the order of `Choices`."""
    parts = evidence.symbol_costs, evidence.charge_costs, evidence.lost_methyl_costs
    table = np.full((3 * len(evidence.points) + len(evidence.pairs), len(words.SYMBOLS)), np.inf)
    for index, part in enumerate((*parts, evidence.link_costs)):
        table[index * len(evidence.points) :][: len(part), : part.shape[1]] = part
    return table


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
