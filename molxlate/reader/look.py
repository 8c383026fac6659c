"""One look at a drawing, at one scale and turn: the molecules that it might show."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.molecule import InvalidMolecule, Molecule, to_molecule
from molxlate.chem.sketch import Sketch
from molxlate.lockstep import pause
from molxlate.reader import vocabulary as words
from molxlate.reader.closeups import small_letters
from molxlate.reader.evidence import Evidence, gather
from molxlate.reader.eyes import Eye
from molxlate.reader.framing import Framing
from molxlate.reader.scene import NothingToRead, Scene
from molxlate.reader.search import IMPOSSIBLE, Search
from molxlate.reader.sessions import Network
from molxlate.reader.spelling import Speller
from molxlate.reader.tidying import tidied

_MOST_GRAPHS = 8  # that are offered to RDKit
_NEGLIGIBLE = 0.02  # of the best graph's chance
_UPRIGHT_ODDS = (2.0, 0, 0, 0)  # as costs: most pictures are upright
_NOT_ELEMENTS = np.array([s not in (words.NO_ATOM, *words.ELEMENTS) for s in words.SYMBOLS])


class Networks(NamedTuple):
    gauge: Network
    eye: Eye
    speller: Network


class Standard(NamedTuple):
    most_doubt: float = math.inf  # in the evidence
    least_chance: float = 0.0  # of the best graph
    most_strain: float = math.inf  # in that graph


_ANY = Standard()


@dataclass(frozen=True)
class Guess:
    sketch: Sketch  # in the pixels of the scene
    molecule: Molecule
    chance: float
    repaired: bool


class Look:
    """`guesses` holds distinct molecules, the likeliest first. Raises `NothingToRead` if none.

    With `competition`, it expects one neutral molecule, and every guess has an InChI. It gives up
    as soon as it falls short of `standard`.
    """

    def __init__(
        self,
        ink: NDArray[np.uint8],
        framing: Framing,
        networks: Networks,
        groups: Mapping[str, str] | None,
        *,
        competition: bool,
        standard: Standard = _ANY,
    ) -> None:
        self.framing, self._groups, self._competition = framing, groups, competition
        self._standard = standard
        pause()
        upright = np.ascontiguousarray(np.rot90(ink, framing.turns))
        self.scene = Scene.of(upright, framing.bond_length)
        evidence = gather(self.scene, networks.eye)
        self.letters = small_letters(self.scene, evidence.points, evidence.bond_length)
        self.speller = Speller(networks.speller, self.scene, groups, self.letters.height)
        self.evidence = evidence = self.speller.reconsider(evidence, self.letters.middles)
        if evidence.doubt > standard.most_doubt:
            raise NothingToRead("the evidence is doubtful")
        pause()
        self._fault = "no structure found"
        self.guesses = self._distinct(evidence)
        if competition and not self.guesses:
            only_elements = evidence.symbol_costs + IMPOSSIBLE * _NOT_ELEMENTS
            self.guesses = self._distinct(replace(evidence, symbol_costs=only_elements))
        if not self.guesses:
            raise NothingToRead(self._fault)

    @property
    def measured(self) -> Framing:
        """The framing that this look's own atoms and bonds suggest."""
        turned = int((self.evidence.turn_costs - _UPRIGHT_ODDS).argmin())
        return Framing(self.evidence.bond_length, (self.framing.turns - turned) % 4)

    def _distinct(self, evidence: Evidence) -> list[Guess]:
        """The molecules that some evidence suggests. Graphs that mean the same one add up."""
        found: dict[str, Guess] = {}
        for guess in self._guesses(evidence):
            if first := found.get(guess.molecule.key):
                guess = replace(first, chance=min(1.0, first.chance + guess.chance))
            found[guess.molecule.key] = guess
        return sorted(found.values(), key=lambda guess: -guess.chance)

    def _guesses(self, evidence: Evidence) -> Iterator[Guess]:
        best, (_, least_chance, most_strain) = 0.0, self._standard
        graphs = Search(evidence, one_molecule=self._competition).graphs()
        for graph in itertools.islice(graphs, _MOST_GRAPHS):
            if graph.chance < _NEGLIGIBLE * best:
                return
            if not best and (graph.chance < least_chance or graph.strain > most_strain):
                return
            chance = min(1.0, graph.chance * math.exp(-self.speller.spell(graph.sketch)))
            sketch = tidied(
                graph.sketch, self.scene, self.speller, evidence.bond_length, self._groups
            )
            if not best:
                pause()
            try:
                molecule = to_molecule(sketch, self._groups)
            except InvalidMolecule as error:
                self._fault = f"no valid molecule: {error}"
                continue
            if molecule.inchi or not self._competition:
                best = max(best, chance)
                yield Guess(sketch, molecule, chance, graph.repaired)
