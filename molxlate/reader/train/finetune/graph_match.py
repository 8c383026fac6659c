"""Laying a known molecule over the points that the networks found.

Only its elements and connections are imposed. An InChI does not say which tautomer or Kekulé form
was drawn, nor where the wedges are, so those are left to the networks and to valence.
"""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from molxlate.chem.labels import expand
from molxlate.chem.sketch import TEXT
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import Evidence, costs

_FORBIDDEN = 60.0
_MAX_COST = 12.0  # no choice costs more, as the networks are overconfident in a new style
_OTHER_CHARGE = 4.0  # not forbidden, as InChI moves protons
_BEAM = 120
_MOST_MATCHES = 3
_HYDROGEN, _WRITTEN = words.SYMBOLS.index("H"), words.SYMBOLS.index(TEXT)
_ORDERS = np.array(words.LINK_ORDERS)


class GraphMatch(NamedTuple):
    evidence: Evidence  # which now allows only the molecule's elements and connections
    overruled: int  # the networks' first choices of a symbol or of a bond that it forbids


@dataclass
class _Sites:
    """Where atoms may go: the points, then the hidden atoms of labels and of lost methyls.

    Each score is the cost of using a site or a bond, less that of leaving it unused.
    """

    symbols: list[dict[str, float]]
    bonds: list[dict[int, float]]
    methyls: dict[int, int] = field(default_factory=dict)  # the site that each point may have lost
    groups: dict[int, set[int]] = field(default_factory=dict)  # the sites in each point's label

    def add(self, symbol: str, score: float) -> int:
        self.symbols.append({symbol: score})
        self.bonds.append({})
        return len(self.symbols) - 1

    def join(self, one: int, other: int, score: float) -> None:
        self.bonds[one][other] = self.bonds[other][one] = score


def matches(
    molecule: Chem.Mol, evidence: Evidence, labels: Mapping[int, str]
) -> Iterator[GraphMatch]:
    """The likeliest few ways to give each atom a place. `labels` is the text at some points."""
    sites = _sites(evidence, labels)
    for places in _placements(molecule, sites)[:_MOST_MATCHES]:
        yield _imposed(molecule, places, sites, evidence)


def _symbol(atom: Chem.Atom) -> str:
    symbol, isotope = atom.GetSymbol(), atom.GetIsotope()
    if isotope:
        return {("H", 2): "D", ("H", 3): "T"}.get((symbol, isotope), TEXT)
    return symbol if symbol in words.ELEMENTS else TEXT


def _spare(evidence: Evidence) -> NDArray[np.intp]:
    """The symbol of each point if none of the molecule's atoms is there: no atom, or a drawn H."""
    return np.where(evidence.symbol_costs.argmin(axis=1) == _HYDROGEN, _HYDROGEN, 0)


def _sites(evidence: Evidence, labels: Mapping[int, str]) -> _Sites:
    symbol_costs, link_costs = evidence.symbol_costs.clip(0, _MAX_COST), evidence.link_costs
    unused = np.take_along_axis(symbol_costs, _spare(evidence)[:, None], axis=1)
    scores = (symbol_costs - unused).tolist()
    symbols = [dict(zip(words.SYMBOLS, row, strict=True)) for row in scores]
    sites = _Sites(symbols, [{} for _ in scores])
    bonded = link_costs[:, 1:].min(axis=1).clip(0, _MAX_COST) - link_costs[:, 0].clip(0, _MAX_COST)
    for (one, other), score in zip(evidence.pairs.tolist(), bonded.tolist(), strict=True):
        sites.join(one, other, score)

    for point, (kept, *lost) in enumerate(evidence.lost_methyl_costs.tolist()):
        if min(lost) < _MAX_COST / 2:
            sites.methyls[point] = sites.add("C", min(lost) - kept)
            sites.join(point, sites.methyls[point], 0)
    for point, text in labels.items():
        # The bond meets the label at one end or the other.
        found = expand(text, [(0, 1)]) or expand(text, [(len(text) - 1, 1)])
        if found:
            _add_group(sites, point, Chem.MolFromSmiles(found.smiles))
    return sites


def _add_group(sites: _Sites, point: int, group: Chem.Mol) -> None:
    """The atom that takes the group's bond lies on the point, and the others are hidden."""
    (outside,) = (atom for atom in group.GetAtoms() if not atom.GetAtomicNum())
    (first,) = outside.GetNeighbors()
    scores, places = sites.symbols[point], {first.GetIdx(): point}
    scores[_symbol(first)] = min(scores[_symbol(first)], scores[TEXT])
    for atom in group.GetAtoms():
        if atom.GetAtomicNum() and atom.GetIdx() not in places:
            places[atom.GetIdx()] = sites.add(_symbol(atom), -_MAX_COST)
    for bond in group.GetBonds():
        ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if outside.GetIdx() not in ends:
            sites.join(places[ends[0]], places[ends[1]], 0)
    sites.groups[point] = set(places.values()) - {point}


def _placements(molecule: Chem.Mol, sites: _Sites) -> list[dict[int, int]]:
    """A beam search that places one atom at a time, each beside one that is already placed."""
    order = _walk(molecule)
    rank = {atom: place for place, atom in enumerate(order)}
    neighbours = [
        [rank[other.GetIdx()] for other in molecule.GetAtomWithIdx(atom).GetNeighbors()]
        for atom in order
    ]
    beam: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    for step, atom in enumerate(order):
        symbol = _symbol(molecule.GetAtomWithIdx(atom))
        earlier = [other for other in neighbours[step] if other < step]
        unfinished = [n for n in range(step + 1) if max(neighbours[n], default=0) > step]
        best: dict[object, tuple[float, tuple[int, ...]]] = {}
        for cost, taken in beam:
            for site in sites.bonds[taken[earlier[0]]] if earlier else range(len(sites.symbols)):
                scores = [sites.bonds[site].get(taken[other]) for other in earlier]
                if site in taken or symbol not in sites.symbols[site] or None in scores:
                    continue
                longer = (*taken, site)
                entry = cost + sites.symbols[site][symbol] + sum(filter(None, scores)), longer
                # Placements with the same future, such as the turns of a CF3, need one place.
                future = frozenset(longer), *(longer[n] for n in unfinished)
                best[future] = min(entry, best.get(future, entry))
        beam = heapq.nsmallest(_BEAM, best.values())
    return [dict(zip(order, taken, strict=True)) for _, taken in beam]


def _walk(molecule: Chem.Mol) -> list[int]:
    """The atoms breadth first, which closes rings early, from the most distinctive of each part."""
    order: list[int] = []
    ranked = sorted(molecule.GetAtoms(), key=lambda a: (-a.GetDegree(), -a.GetAtomicNum()))
    for root in ranked:
        queue = [root]
        for atom in queue:
            if atom.GetIdx() not in order:
                order.append(atom.GetIdx())
                queue += atom.GetNeighbors()
    return order


def _imposed(
    molecule: Chem.Mol, places: dict[int, int], sites: _Sites, evidence: Evidence
) -> GraphMatch:
    atoms = {site: molecule.GetAtomWithIdx(atom) for atom, site in places.items()}
    symbols, charges, hydrogens, lost, links = (
        np.zeros_like(table)  # what is added to each table of costs
        for table in (
            evidence.symbol_costs,
            evidence.charge_costs,
            evidence.hydrogen_costs,
            evidence.lost_methyl_costs,
            evidence.link_costs,
        )
    )
    symbols[:] = lost[:, 1:] = _FORBIDDEN
    for point, spare in enumerate(_spare(evidence)):
        if (atom := atoms.get(point)) is None:
            symbols[point, [0, spare]] = 0
            continue
        is_group = not sites.groups.get(point, set()).isdisjoint(atoms)
        symbols[point, _WRITTEN if is_group else words.SYMBOLS.index(_symbol(atom))] = 0
        charge = 0 if is_group else atom.GetFormalCharge()
        charges[point] = _OTHER_CHARGE * (np.array(words.CHARGES) != charge)
        if sites.methyls.get(point) in atoms:
            lost[point] = _FORBIDDEN - lost[point]
        if atom.GetSymbol() == "C":  # its hydrogens stay put, but some may be drawn as atoms
            hydrogens[point, atom.GetTotalNumHs() + 1 :] = _FORBIDDEN
    for pair, (one, other) in enumerate(evidence.pairs.tolist()):
        if one in atoms and other in atoms:
            bond = molecule.GetBondBetweenAtoms(atoms[one].GetIdx(), atoms[other].GetIdx())
            links[pair] = _FORBIDDEN * ~np.isin(_ORDERS, _possible_orders(bond))

    imposed = replace(
        evidence,
        symbol_costs=costs(-evidence.symbol_costs.clip(0, _FORBIDDEN / 2) - symbols),
        charge_costs=costs(-evidence.charge_costs - charges),
        hydrogen_costs=costs(-evidence.hydrogen_costs - hydrogens),
        lost_methyl_costs=costs(-evidence.lost_methyl_costs - lost),
        link_costs=costs(-evidence.link_costs.clip(0, _FORBIDDEN / 2) - links),
    )
    overruled = sum(
        np.count_nonzero(before.argmin(axis=1) != after.argmin(axis=1))
        for before, after in (
            (evidence.symbol_costs, imposed.symbol_costs),
            (evidence.link_costs, imposed.link_costs),
        )
    )
    return GraphMatch(imposed, int(overruled))


def _possible_orders(bond: Chem.Bond | None) -> tuple[int, ...]:
    """The orders that a bond has in any tautomer or resonance form."""
    if bond is None:
        return (0,)
    if bond.GetBondType() == Chem.BondType.TRIPLE:
        return (3,) if bond.GetBeginAtom().GetSymbol() == "C" else (2, 3)
    for end in (bond.GetBeginAtom(), bond.GetEndAtom()):
        if (end.GetSymbol(), end.GetTotalDegree()) in (("C", 4), ("F", 1), ("Cl", 1), ("Br", 1)):
            return (1,)
    return (1, 2)
