"""An ink map to a `Reading`: frame it, look, look again if unsure, and check the answer."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from molxlate.chem.groups import group_table
from molxlate.chem.sketch import Atom
from molxlate.images.geometry import turn_points
from molxlate.images.ink import Pixels
from molxlate.models import SHIPPED
from molxlate.reader import declining, glancing, redrawing, voting
from molxlate.reader.eyes import Eye, FullEye, QuickEye, has_glance
from molxlate.reader.framing import Framing, frame
from molxlate.reader.look import Guess, Look, Networks
from molxlate.reader.scene import NothingToRead
from molxlate.reader.sessions import Network
from molxlate.result import DOUBTFUL, LOW_CONFIDENCE, Candidate, Reading

_TRUST = 0.8  # the share of its confidence that a reading keeps, for each warning


class Reader:
    """The shipped networks, or those in `folder`. `groups` adds abbreviations: name to SMILES.

    Given an `eye`, it uses that for every look, in place of its own spotters and linkers.
    """

    def __init__(
        self,
        folder: Path | None = None,
        groups: Mapping[str, str] | None = None,
        eye: Eye | None = None,
    ) -> None:
        run = folder or SHIPPED
        gauge, full, speller = Network(run, "gauge"), FullEye(run), Network(run, "speller")
        quick = QuickEye(run) if has_glance(run) and not eye else None
        self._networks = Networks(gauge, eye or full, speller)
        self._glancing = quick and Networks(gauge, quick, speller)
        if folder:  # a broken run should fail now, not once for each picture
            for network in (gauge, *full.networks, speller, *(quick.networks if quick else ())):
                network.load()
        if groups:
            group_table(groups)  # and so should a wrong SMILES
        self._groups = groups

    def read(self, ink: Pixels, *, competition: bool = False) -> Reading:
        """With `competition`, expect one neutral molecule, and answer however unsure."""
        return redrawing.with_second_try(partial(self._read, competition=competition), ink)

    def looks(
        self, ink: Pixels, gauged: Framing | None = None, *, competition: bool = False
    ) -> list[Look]:
        """Look until a look is sure, or the framings run out. Raises `NothingToRead`."""
        looks: list[Look] = []
        failures = []
        for framing in voting.framings(gauged or frame(ink, self._networks.gauge), looks):
            try:
                look = Look(ink, framing, self._networks, self._groups, competition=competition)
                looks.append(look)
            except NothingToRead as failure:
                failures.append(failure)
        if not looks:
            raise failures[0]
        return looks

    def _read(self, ink: Pixels, *, competition: bool) -> Reading:
        try:
            gauged = frame(ink, self._networks.gauge)
            if reading := self._at_a_glance(ink, gauged, competition=competition):
                return reading
            votes = voting.vote(self.looks(ink, gauged, competition=competition))
            if competition:
                return _reading(voting.least_expected_distance(votes), votes, [])
            doubts = declining.doubts(*votes[0], self._networks, self._groups)
            return _reading(votes[0], votes, doubts)
        except NothingToRead as reason:
            return Reading(error=str(reason))

    def _at_a_glance(self, ink: Pixels, gauged: Framing, *, competition: bool) -> Reading | None:
        """The small networks' reading, if nothing whatever casts doubt on it."""
        if not (networks := self._glancing):
            return None
        with suppress(NothingToRead):
            look = Look(
                ink,
                gauged,
                networks,
                self._groups,
                competition=competition,
                standard=glancing.STANDARD,
            )
            votes = voting.vote([look])
            if glancing.is_plain(look) and not declining.doubts(*votes[0], networks, self._groups):
                return _reading(votes[0], votes, [], glancing.calibrated)
        return None


def _reading(
    chosen: voting.Vote,
    votes: Sequence[voting.Vote],
    doubts: list[str],
    calibrated: Callable[[float], float] = voting.calibrated,
) -> Reading:
    look, guess = chosen
    molecule = guess.molecule
    warnings = [*molecule.warnings, *doubts]
    confidence = calibrated(guess.chance) * _TRUST ** len(warnings)
    # Runners-up keep their odds against the chosen molecule, as far as there is room.
    scale = min(confidence / (guess.chance or 1), (1 - confidence) / (1 - guess.chance or 1e-9))
    if molecule.inchi and confidence < DOUBTFUL:
        warnings.append(LOW_CONFIDENCE)
    return Reading(
        inchi=molecule.inchi,
        smiles=molecule.smiles,
        molfile=molecule.molfile,
        confidence=confidence if molecule.inchi else 0.0,
        atoms=_in_the_picture(look, guess),
        bonds=tuple(guess.sketch.bonds),
        candidates=tuple(
            Candidate(
                other.molecule.inchi,
                other.molecule.smiles,
                confidence if other is guess else other.chance * scale,
            )
            for _, other in votes
        ),
        error=molecule.error,
        warning="; ".join(warnings),
    )


def _in_the_picture(look: Look, guess: Guess) -> tuple[Atom, ...]:
    """The atoms, where they lie in the picture as it was given."""
    atoms, turns = guess.sketch.atoms, look.framing.turns
    if not turns:
        return tuple(atoms)
    points = turn_points(np.array([(a.x, a.y) for a in atoms]), look.scene.ink.shape, -turns)
    return tuple(replace(a, x=x, y=y) for a, (x, y) in zip(atoms, points.tolist(), strict=True))
