"""An ink map to a `Reading`: frame it, look, and look again if unsure."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.molecule import InvalidMolecule, Molecule, to_molecule
from molxlate.chem.sketch import Sketch
from molxlate.images.geometry import turn_points
from molxlate.reader.evidence import NothingToRead, gather
from molxlate.reader.framing import Framing, frame
from molxlate.reader.search import Search
from molxlate.reader.sessions import NAMES, SHIPPED, Network
from molxlate.reader.spelling import Speller
from molxlate.result import Reading

SURE = 0.7  # a confidence that needs no second look
DOUBTFUL = 0.5  # below this, a reading carries a warning
HOPELESS = 0.002  # below this, there is no reading
_OTHER_SCALES = (0.85, 1.18)
_CANDIDATES = 8  # graphs of one look that are offered to RDKit


@dataclass(frozen=True)
class Look:
    """The best molecule under one framing."""

    framing: Framing
    sketch: Sketch  # in the pixels of the upright picture
    molecule: Molecule
    confidence: float
    turns_left: int  # that the linker thinks the picture still needs


class Reader:
    """The shipped networks, or those in `folder`. `groups` adds abbreviations: name to SMILES."""

    def __init__(
        self, folder: Path | None = None, threads: int = 1, groups: Mapping[str, str] | None = None
    ) -> None:
        networks = [Network(folder or SHIPPED, name, threads) for name in NAMES]
        for network in networks if folder else ():
            network.load()  # a broken run should fail now, not once for each picture
        self._gauge, self._spotter, self._linker, self._speller = networks
        self._groups = groups

    def read(self, ink: NDArray[np.uint8], *, competition: bool = False) -> Reading:
        """With `competition`, expect one neutral molecule, and answer however unsure."""
        try:
            look = self._best_look(ink, competition)
        except NothingToRead as reason:
            return Reading(error=str(reason))
        if look.confidence < HOPELESS and not competition:
            return Reading(error="no structure could be read with any confidence")

        molecule, turns = look.molecule, look.framing.turns
        upright = np.array([(atom.x, atom.y) for atom in look.sketch.atoms])
        points = turn_points(upright, np.rot90(ink, turns).shape, -turns).tolist()
        doubts = ["low confidence: check it by eye"] * (look.confidence < DOUBTFUL)
        return Reading(
            inchi=molecule.inchi,
            smiles=molecule.smiles,
            molfile=molecule.molfile,
            confidence=look.confidence,
            atoms=tuple(
                replace(atom, x=x, y=y)
                for atom, (x, y) in zip(look.sketch.atoms, points, strict=True)
            ),
            bonds=tuple(look.sketch.bonds),
            error=molecule.error,
            warning="; ".join([*molecule.warnings, *doubts]),
        )

    def _best_look(self, ink: NDArray[np.uint8], competition: bool) -> Look:
        framing = frame(ink, self._gauge)
        first = self._look(ink, framing, competition)
        if first.turns_left:
            framing = framing._replace(turns=(framing.turns + first.turns_left) % 4)
            first = self._look(ink, framing, competition)
        looks = [first]
        for factor in _OTHER_SCALES:
            if max(look.confidence for look in looks) >= SURE:
                break
            try:
                other = framing._replace(bond_length=framing.bond_length * factor)
                looks.append(self._look(ink, other, competition))
            except NothingToRead:
                continue

        def support(look: Look) -> float:
            return sum(o.confidence for o in looks if o.molecule.smiles == look.molecule.smiles)

        best = max(looks, key=lambda look: (support(look), look.confidence))
        return replace(best, confidence=support(best) / len(looks))

    def _look(self, ink: NDArray[np.uint8], framing: Framing, competition: bool) -> Look:
        upright = np.ascontiguousarray(np.rot90(ink, framing.turns))
        evidence = gather(upright, framing.bond_length, self._spotter, self._linker)
        speller = Speller(self._speller, upright, framing.bond_length, self._groups)
        turns_left = -int((evidence.turn_costs - (1.0, 0, 0, 0)).argmin()) % 4
        reason = "no structure found"
        candidates = Search(evidence, one_molecule=competition).candidates()
        for candidate in itertools.islice(candidates, _CANDIDATES):
            cost = candidate.cost + speller.spell(candidate.sketch)
            try:
                molecule = to_molecule(candidate.sketch, self._groups)
            except InvalidMolecule as error:
                reason = f"no valid molecule: {error}"
                continue
            return Look(framing, candidate.sketch, molecule, math.exp(-cost), turns_left)
        raise NothingToRead(reason)
