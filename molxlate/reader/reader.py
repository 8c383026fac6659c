"""An ink map to a `Reading`: frame it, look, look again if unsure, and check the answer."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.groups import group_table
from molxlate.chem.sketch import Atom
from molxlate.images.geometry import turn_points
from molxlate.reader import declining, redrawing, voting
from molxlate.reader.framing import frame
from molxlate.reader.look import Guess, Look, Networks
from molxlate.reader.scene import NothingToRead
from molxlate.reader.sessions import NAMES, SHIPPED, Network
from molxlate.result import DOUBTFUL, LOW_CONFIDENCE, Candidate, Reading

_TRUST = 0.8  # the share of its confidence that a reading keeps, for each warning
_MOST_CANDIDATES = 5


class Reader:
    """The shipped networks, or those in `folder`. `groups` adds abbreviations: name to SMILES."""

    def __init__(
        self, folder: Path | None = None, threads: int = 1, groups: Mapping[str, str] | None = None
    ) -> None:
        self._networks = Networks(*(Network(folder or SHIPPED, name, threads) for name in NAMES))
        for network in self._networks if folder else ():
            network.load()  # a broken run should fail now, not once for each picture
        if groups:
            group_table(groups)  # and so should a wrong SMILES
        self._groups = groups

    def read(self, ink: NDArray[np.uint8], *, competition: bool = False) -> Reading:
        """With `competition`, expect one neutral molecule, and answer however unsure."""
        return redrawing.with_second_try(partial(self._read, competition=competition), ink)

    def _read(self, ink: NDArray[np.uint8], *, competition: bool) -> Reading:
        try:
            votes = voting.vote(self.looks(ink, competition=competition))[:_MOST_CANDIDATES]
            look, guess = voting.least_expected_distance(votes) if competition else votes[0]
            doubts = (
                [] if competition else declining.doubts(look, guess, self._networks, self._groups)
            )
        except NothingToRead as reason:
            return Reading(error=str(reason))

        molecule = guess.molecule
        warnings = [*molecule.warnings, *doubts]
        # Runners-up keep their odds against the chosen molecule.
        scale = voting.calibrated(guess.chance) * _TRUST ** len(warnings) / (guess.chance or 1)
        if molecule.inchi and guess.chance * scale < DOUBTFUL:
            warnings.append(LOW_CONFIDENCE)
        return Reading(
            inchi=molecule.inchi,
            smiles=molecule.smiles,
            molfile=molecule.molfile,
            confidence=guess.chance * scale if molecule.inchi else 0.0,
            atoms=_in_the_picture(look, guess),
            bonds=tuple(guess.sketch.bonds),
            candidates=tuple(
                Candidate(other.molecule.inchi, other.molecule.smiles, other.chance * scale)
                for _, other in votes
            ),
            error=molecule.error,
            warning="; ".join(warnings),
        )

    def looks(self, ink: NDArray[np.uint8], *, competition: bool = False) -> list[Look]:
        """Look until a look is sure, or the framings run out. Raises `NothingToRead`."""
        looks: list[Look] = []
        failures = []
        for framing in voting.framings(frame(ink, self._networks.gauge), looks):
            try:
                look = Look(ink, framing, self._networks, self._groups, competition=competition)
                looks.append(look)
            except NothingToRead as failure:
                failures.append(failure)
        if not looks:
            raise failures[0]
        return looks


def _in_the_picture(look: Look, guess: Guess) -> tuple[Atom, ...]:
    """The atoms, where they lie in the picture as it was given."""
    atoms, turns = guess.sketch.atoms, look.framing.turns
    if not turns:
        return tuple(atoms)
    points = turn_points(np.array([(a.x, a.y) for a in atoms]), look.scene.ink.shape, -turns)
    return tuple(replace(a, x=x, y=y) for a, (x, y) in zip(atoms, points.tolist(), strict=True))
