"""One view of a drawing, at one scale and turn: the molecules that it might show."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.molecule import InvalidMolecule, Molecule, to_molecule
from molxlate.chem.sketch import Sketch
from molxlate.images.geometry import turned
from molxlate.parallel.lockstep import pause
from molxlate.reader import vocabulary as words
from molxlate.reader.corrections import corrected
from molxlate.reader.crop import Crop, NothingToRead
from molxlate.reader.detector import AtomDetector
from molxlate.reader.evidence import Evidence, gather
from molxlate.reader.fine_details import small_letters
from molxlate.reader.labels import LabelReader
from molxlate.reader.pose import Pose
from molxlate.reader.runtime import OnnxNetwork
from molxlate.reader.search import IMPOSSIBLE, Search
from molxlate.results.options import Options
from molxlate.results.reading import Kind

HOPELESS = 0.002  # a probability that more graphs or views will not mend
_MOST_GRAPHS = 8  # that are offered to RDKit
_NEGLIGIBLE = 0.02  # of the best graph's probability
_UPRIGHT_ODDS = (2.0, 0, 0, 0)  # as costs: most pictures are upright
_NOT_ELEMENTS = np.array([s not in (words.NO_ATOM, *words.ELEMENTS) for s in words.SYMBOLS])


class Predictors(NamedTuple):
    """The networks, ready to be called on NumPy arrays."""

    gauge: OnnxNetwork
    detector: AtomDetector
    speller: OnnxNetwork


@dataclass(frozen=True)
class Guess:
    sketch: Sketch  # in the pixels of the crop's ink
    molecule: Molecule
    probability: float
    repaired: bool


class View:
    """`guesses` holds distinct molecules, the likeliest first. Raises `NothingToRead` if none.

    For the competition, every guess has an InChI.
    """

    def __init__(
        self, ink: NDArray[np.uint8], pose: Pose, predictors: Predictors, options: Options
    ) -> None:
        self.pose, self.predictors, self.options = pose, predictors, options
        pause()
        upright = turned(ink, pose.turns)
        self.crop = Crop.of(upright, pose.bond_length, predictors.gauge.manifest.bond_length)
        evidence = gather(self.crop, predictors.detector)
        pause()
        self.letters = small_letters(self.crop, evidence.points, evidence.bond_length)
        self.labels = LabelReader(
            predictors.speller, self.crop, options.groups, self.letters.height
        )
        self.evidence = evidence = self.labels.reconsider(evidence, self.letters.middles)
        pause()
        self._fault = NothingToRead("no structure found")
        self.guesses = self._distinct(evidence)
        if options.competition and not self.guesses:
            only_elements = evidence.symbol_costs + IMPOSSIBLE * _NOT_ELEMENTS
            self.guesses = self._distinct(replace(evidence, symbol_costs=only_elements))
        if not self.guesses:
            raise self._fault

    @property
    def measured(self) -> Pose:
        """The pose that this view's own atoms and bonds suggest."""
        turns = int((self.evidence.turn_costs - _UPRIGHT_ODDS).argmin())
        return Pose(self.evidence.bond_length, (self.pose.turns - turns) % 4)

    def _distinct(self, evidence: Evidence) -> list[Guess]:
        """The molecules that some evidence suggests. Graphs that mean the same one add up."""
        found: dict[str, Guess] = {}
        for guess in self._guesses(evidence):
            if first := found.get(guess.molecule.key):
                guess = replace(first, probability=min(1.0, first.probability + guess.probability))
            found[guess.molecule.key] = guess
        return sorted(found.values(), key=lambda guess: -guess.probability)

    def _guesses(self, evidence: Evidence) -> Iterator[Guess]:
        best, least = 0.0, HOPELESS * self.options.on_a_page  # a page has much that is no molecule
        metals = self.labels.metals(evidence)
        graphs = Search(evidence, one_molecule=self.options.competition, metals=metals).graphs()
        for graph in itertools.islice(graphs, _MOST_GRAPHS):
            if best and graph.probability < max(_NEGLIGIBLE * best, least):
                return
            if not best:
                pause()
            probability = min(1.0, graph.probability * math.exp(-self.labels.spell(graph.sketch)))
            sketch = corrected(
                graph.sketch, self.crop, self.labels, evidence.bond_length, self.options.groups
            )
            try:
                molecule = to_molecule(sketch, self.options.groups)
            except InvalidMolecule as error:
                self._fault = NothingToRead(f"no valid molecule: {error}", Kind.INVALID)
                continue
            if molecule.inchi or not self.options.competition:
                best = max(best, probability)
                yield Guess(sketch, molecule, probability, graph.repaired)
