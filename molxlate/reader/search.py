"""The most probable graphs that obey valence.

The networks' first choices nearly always agree with chemistry. Where they do not, a best-first
search changes one choice at a time, and only choices that touch a fault.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from molxlate.chem.sketch import BRACKET, Atom, Bond, BondKind, Sketch
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import Evidence, Floats

_VALENCES = {
    **{(symbol, 0): (1,) for symbol in ("H", "D", "T", "F", "Cl", "Br")},
    **{(symbol, -1): (0,) for symbol in ("H", "F", "Cl", "Br", "I")},
    **{(symbol, 0): (2,) for symbol in ("O", *words.STACKED_GROUPS)},
    **{(symbol, 0): (2, 4, 6) for symbol in ("S", "Se")},
    **{(symbol, 0): (4,) for symbol in ("C", "Si")},
    **{(symbol, 1): (4,) for symbol in ("N", "P")},
    **{(symbol, 1): (3, 5) for symbol in ("S", "Se")},
    **{(symbol, -1): (1,) for symbol in ("O", "S", "Se")},
    **{("C", 1): (3,), ("C", -1): (3,), ("N", 0): (3,), ("N", -1): (2,), ("O", 1): (3,)},
    **{("B", 0): (3,), ("B", -1): (4,), ("P", 0): (3, 5), ("P", -1): (6,), ("H", 1): (0,)},
    **{("I", 0): (1, 3, 5), ("I", 1): (2,)},
}
_OLD_FASHIONED = {("N", 0, 5), ("Cl", 0, 7)}  # nitro and perchlorate, drawn without charges
_ORDERS = [link[0].order if link else 0 for link in words.LINKS]
_AROMATIC = words.LINKS.index((BondKind.AROMATIC, False))

# Penalties, on the scale of the networks' own costs.
IMPOSSIBLE = 20.0
_UNUSUAL = 2.0
_STRAY_ATOM = 5.0
_HYDROGEN_WEIGHT, _WORST_HYDROGENS = 0.5, 8.0  # the count of hydrogens is not independent evidence
_FAULT = 0.4  # a penalty above this is worth searching around
_DEAREST_OPTION = 9.0
_BUDGET = 300  # graphs scored

Choices = tuple[int, ...]  # a symbol for each point, a charge for each point, a link for each pair


@dataclass(frozen=True)
class Candidate:
    sketch: Sketch
    cost: float  # of its choices, by the networks
    penalty: float  # for its chemistry


class Search:
    """With `one_molecule`, a second fragment or a net charge is nearly as bad as a wrong valence."""

    def __init__(self, evidence: Evidence, *, one_molecule: bool = False) -> None:
        self._evidence, self._count = evidence, len(evidence.points)
        tables: list[Floats] = [evidence.symbol_costs, evidence.charge_costs, evidence.link_costs]
        self._first = tuple(np.concatenate([table.argmin(axis=1) for table in tables]).tolist())
        self._costs: list[list[float]] = [row for table in tables for row in table.tolist()]
        self._hydrogen_costs: list[list[float]] = evidence.hydrogen_costs.tolist()
        self._pairs = list(enumerate(evidence.pairs.tolist(), start=2 * self._count))
        self._fragment_penalty, self._charge_penalty = (8.0, 5.0) if one_molecule else (1.5, 0.5)

    def candidates(self) -> Iterator[Candidate]:
        """The graphs that were scored, best first."""
        scored = {self._first: self._score(self._first)}
        frontier = [(0.0, self._first)]
        best = sum(scored[self._first][:2])
        while frontier and len(scored) < _BUDGET:
            _, choices = heapq.heappop(frontier)
            cost, _, suspects = scored[choices]
            for place in suspects:
                chosen = self._costs[place][choices[place]]
                for option, price in enumerate(self._costs[place]):
                    if price < _DEAREST_OPTION and cost + price - chosen < best + 1:
                        changed = (*choices[:place], option, *choices[place + 1 :])
                        if changed not in scored:
                            scored[changed] = self._score(changed)
                            total = sum(scored[changed][:2])
                            best = min(best, total)
                            heapq.heappush(frontier, (total, changed))
        for choices in sorted(scored, key=lambda choices: sum(scored[choices][:2])):
            yield Candidate(self._sketch(choices), *scored[choices][:2])

    def _score(self, choices: Choices) -> tuple[float, float, list[int]]:
        """A graph's cost and penalty, and the choices that might lower the penalty."""
        count = self._count
        cost = sum(self._costs[point][choices[point]] for point in range(count))
        used, aromatic, fragment = [0] * count, set(), list(range(count))

        def root(point: int) -> int:
            while fragment[point] != point:
                fragment[point] = point = fragment[fragment[point]]
            return point

        for place, (first, second) in self._pairs:
            if choices[first] and choices[second]:
                link = choices[place]
                cost += self._costs[place][link]
                if link:
                    used[first] += _ORDERS[link]
                    used[second] += _ORDERS[link]
                    fragment[root(first)] = root(second)
                    if link == _AROMATIC:
                        aromatic.update((first, second))

        penalty, faulty, net_charge, fragments = 0.0, set(), 0, set()
        for point in range(count):
            if choices[point]:
                symbol, charge = (
                    words.SYMBOLS[choices[point]],
                    words.CHARGES[choices[count + point]],
                )
                cost += self._costs[count + point][choices[count + point]]
                fault = self._fault(point, symbol, charge, used[point], point in aromatic)
                penalty, net_charge = penalty + fault, net_charge + charge
                if fault > _FAULT:
                    faulty.add(point)
                if symbol != BRACKET:
                    fragments.add(root(point))
        penalty += self._fragment_penalty * (len(fragments) - 1 if fragments else IMPOSSIBLE)
        penalty += self._charge_penalty * abs(net_charge)

        suspects = {*faulty, *(count + point for point in (range(count) if net_charge else faulty))}
        for place, pair in self._pairs:
            apart = len(fragments) > 1 and root(pair[0]) != root(pair[1])
            if apart or not faulty.isdisjoint(pair):
                suspects.update((place, *pair))
        if len(fragments) != 1:
            suspects.update(point for point in range(count) if not used[point])
        return cost, penalty, sorted(suspects)

    def _fault(self, point: int, symbol: str, charge: int, used: int, aromatic: bool) -> float:
        if symbol not in words.ELEMENTS and symbol not in words.STACKED_GROUPS:
            return 0.0
        valence = next((v for v in _VALENCES.get((symbol, charge), ()) if v >= used), None)
        if valence is None:
            return _UNUSUAL if (symbol, charge, used) in _OLD_FASHIONED else IMPOSSIBLE
        if aromatic or symbol in words.STACKED_GROUPS:
            return 0.0
        stray = not used and not charge and symbol not in ("Cl", "Br", "O")
        hydrogens = min(self._hydrogen_costs[point][min(valence - used, 4)], _WORST_HYDROGENS)
        return _STRAY_ATOM * stray + _HYDROGEN_WEIGHT * hydrogens

    def _sketch(self, choices: Choices) -> Sketch:
        sure = np.exp(
            [-row[choice] for row, choice in zip(self._costs, choices, strict=True)]
        ).tolist()
        sketch, places, count = Sketch(), {}, self._count
        for point, (x, y) in enumerate(self._evidence.points.tolist()):
            if choices[point]:
                places[point] = len(sketch.atoms)
                symbol, charge = (
                    words.SYMBOLS[choices[point]],
                    words.CHARGES[choices[count + point]],
                )
                confidence = sure[point] * sure[count + point]
                sketch.atoms.append(Atom(symbol, x, y, charge, confidence=confidence))
        for place, pair in self._pairs:
            if (link := words.LINKS[choices[place]]) and pair[0] in places and pair[1] in places:
                kind, backwards = link
                begin, end = reversed(pair) if backwards else pair
                sketch.bonds.append(Bond(places[begin], places[end], kind, sure[place]))
        return sketch
