"""Scope figures: a reaction for each compound that is a general reaction's product."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.floating import PLACE
from molxlate.chem.molecule import Molecule
from molxlate.chem.placement import to_diagram
from molxlate.chem.reactants import GeneralReaction, Solution
from molxlate.chem.sketch import Atom
from molxlate.chem.tokens import plain
from molxlate.documents.labels.assignment import caption
from molxlate.documents.labels.numbering import compound_number
from molxlate.documents.pages import PageSource
from molxlate.documents.reactions.equation import Equation
from molxlate.documents.reactions.surroundings import Surroundings
from molxlate.documents.text.words import enclosing
from molxlate.results.document import Structure
from molxlate.results.reading import Box, Kind, Reading

_COLOUR_WEIGHT = 2.0  # of each group that has another colour; position counts for 1 at most
_TEMPERATURE = 0.1  # of the softmax over the ways in which a core matches
_UNDECIDED = 0.6
_INCOMPLETE = 0.5  # the certainty of a reaction in which a group comes from no reactant
_OUTCOME = re.compile(r"\d ?%|trace|\bn\.? ?[dr]\b", re.IGNORECASE)
_NOT_OBTAINED = re.compile(r"^\W*(0 ?%|n\.? ?[dr]\b)", re.IGNORECASE)


class General(NamedTuple):
    """A drawn reaction, for one of its Markush products."""

    number: int
    drawn: Equation
    product: Structure
    reaction: GeneralReaction


class Scope:
    """`structures` grows by the reactants that are worked out."""

    def __init__(
        self,
        structures: Sequence[Structure],
        drawn: Sequence[Equation],
        page: Surroundings,
        source: PageSource,
        groups: Mapping[str, str],
    ) -> None:
        self.structures, self._drawn = list(structures), drawn
        self._page, self._source, self._groups = page, source, groups
        self._on_arrows = {s.number for each in drawn for s in (*each.reactants, *each.products)}

    def equations(self) -> Iterator[Equation]:
        generals = list(self._generals())[::-1]  # the nearest over a compound is its own
        # A reactant that is added on the way may be the product of an earlier step.
        for compound in self.structures:
            for general in generals if compound.inchi else ():
                if self._follows(compound, general.product) and (
                    solutions := list(general.reaction.solutions(compound.reading.molfile))
                ):
                    yield from self._made(compound, general, solutions)
                    if compound.template != general.product.number:  # arrows may meet at that
                        break

    def _generals(self) -> Iterator[General]:
        for number, drawn in enumerate(self._drawn, start=1):
            for product in drawn.products if all(each.smiles for each in drawn.readings) else ():
                if product.kind is Kind.MARKUSH:
                    sketches = [reading.sketch for reading in drawn.readings]
                    reaction = GeneralReaction(product.reading.sketch, sketches, self._groups)
                    yield General(number, drawn, product, reaction)

    def _follows(self, compound: Structure, product: Structure) -> bool:
        """Whether it is made from the general product, or is drawn after it in the same figure."""
        drawn = compound.template or compound.number
        if drawn in self._on_arrows:
            return compound.template == product.number
        boxes = [self._page.boxes[number - 1] for number in (product.number, drawn)]
        return boxes[1].middle[1] > boxes[0].y0 and not self._page.has_prose(enclosing(boxes))

    def _made(
        self, compound: Structure, general: General, solutions: list[Solution]
    ) -> Iterator[Equation]:
        molecules, certainty = self._likeliest(solutions, general.product, compound)
        outcome, drawn = self._outcome(compound), general.drawn
        if certainty < _UNDECIDED or (not compound.label and _NOT_OBTAINED.match(outcome)):
            return
        reactants = tuple(
            self._row(molecule, own, certainty * compound.confidence)
            if own.kind is Kind.MARKUSH
            else own
            for molecule, own in zip(molecules, drawn.reactants, strict=False)
        )
        is_whole = all(PLACE in name for name in general.reaction.unexplained)
        yield Equation(
            reactants,
            tuple(_reading(molecule, 1) for molecule in molecules[len(reactants) :]),
            (compound,),
            "; ".join(filter(None, (drawn.conditions, outcome))),
            drawn.certainty * certainty * (1 if is_whole else _INCOMPLETE),
            # That the compound fits the general product confirms how that was read.
            sources=(*drawn.readings, compound.reading),
            template=general.number,
        )

    def _row(self, molecule: Molecule, template: Structure, trust: float) -> Structure:
        """The page's own row of a reactant, or else a new one."""
        for structure in self.structures:
            if structure.inchi == molecule.inchi:
                return structure
        reading = _reading(molecule, trust * template.confidence)
        number = len(self.structures) + 1
        self.structures.append(Structure(number, None, reading, template=template.number))
        return self.structures[-1]

    def _outcome(self, compound: Structure) -> str:
        """The lines under a product that give its yield."""
        if compound.template:
            return ""
        text, box = self._page.text, self._page.boxes[compound.number - 1]
        corner = (line for line in text.lines(box) if box.middle[1] < line.box.middle[1] < box.y1)
        texts = (
            " ".join(
                word.text
                for word in line.words[bool(compound.label and compound_number(line.words)) :]
            )
            for line in dict.fromkeys([*corner, *caption(text, box)[:3]])
        )
        return "; ".join(filter(_OUTCOME.search, map(plain, texts)))

    def _likeliest(
        self, solutions: list[Solution], product: Structure, compound: Structure
    ) -> tuple[tuple[Molecule, ...], float]:
        """Where a symmetric core gives different reactants, position and colour decide."""
        keys = [frozenset(molecule.inchi for molecule in own.reactants) for own in solutions]
        if len(set(keys)) == 1:
            return solutions[0].reactants, 1
        least = min(own.decomposition.misfit for own in solutions)
        costs = [
            min(own.decomposition.misfit - least, 1)
            + _COLOUR_WEIGHT * self._clash(own, product, compound)
            for own in solutions
        ]
        best = int(np.argmin(costs))
        rival = min(cost for cost, key in zip(costs, keys, strict=True) if key != keys[best])
        return solutions[best].reactants, 1 / (1 + math.exp((costs[best] - rival) / _TEMPERATURE))

    def _clash(self, solution: Solution, product: Structure, compound: Structure) -> float:
        """How many groups have another colour than their variables."""
        if compound.template:
            return 0
        roots = to_diagram(compound.reading.sketch, self._groups).atoms
        labels = {plain(atom.text): atom for atom in product.reading.atoms}
        return sum(
            min(float(np.linalg.norm(self._hue(labels[name]) - self._hue(roots[at]))), 1)
            for name, at in solution.decomposition.atoms.items()
            if name in labels and at < len(roots)
        )

    def _hue(self, atom: Atom) -> NDArray[np.float64]:
        """Of the ink at an atom: 0 for black or grey, and about 1 long for a strong colour."""
        around = Box(atom.x, atom.y, atom.x, atom.y).grown(0.4 * self._page.unit)
        box = Box(*np.round(around).clip(0, self._source.size * 2).tolist())
        pixels = self._source.colours(box).reshape(-1, 3).astype(float)
        ink = (np.median(pixels, axis=0) - pixels).clip(0).sum(axis=0)
        return np.asarray((ink - ink.mean()) / max(ink.max(), 1))


def _reading(molecule: Molecule, confidence: float) -> Reading:
    return Reading(
        molecule.inchi, molecule.smiles, molecule.molfile, confidence, warnings=molecule.warnings
    )
