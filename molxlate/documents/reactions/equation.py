"""A reaction while it is being put together, with its structures rather than their numbers."""

from dataclasses import dataclass
from math import prod

from molxlate.chem.equations import reaction_smiles, rxnfile
from molxlate.documents.pages import PageSource, in_fractions
from molxlate.results.document import Reaction, Structure
from molxlate.results.reading import Box, Reading


@dataclass(frozen=True, eq=False)
class Equation:
    reactants: tuple[Structure, ...]
    formulas: tuple[Reading, ...]  # the reactants that are only written
    products: tuple[Structure, ...]
    conditions: str
    certainty: float  # that these are its structures, however well each was read
    sources: tuple[Reading, ...]  # all that had to be read for it
    box: Box | None = None  # the arrow's, in the page's units
    template: int | None = None

    @property
    def readings(self) -> list[Reading]:
        """Of all its reactants."""
        return [*(each.reading for each in self.reactants), *self.formulas]

    def numbered(self, number: int, page: PageSource) -> Reaction:
        sides = self.readings, [each.reading for each in self.products]
        return Reaction(
            number,
            tuple(each.number for each in self.reactants),
            tuple(each.number for each in self.products),
            reaction_smiles(*sides),
            self.certainty * prod(float(each.confidence) for each in self.sources),
            self.conditions,
            ", ".join(each.label for each in self.products if each.label),
            self.template,
            self.box and in_fractions(self.box, page),
            rxnfile(*sides),
        )
