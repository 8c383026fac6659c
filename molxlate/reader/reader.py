"""An ink map to a `Reading`: frame it, look, and look again if unsure."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from molxlate.chem.groups import group_table
from molxlate.chem.mixtures import count_structures
from molxlate.chem.sketch import Atom
from molxlate.images.geometry import turn_points
from molxlate.reader.framing import Framing, frame
from molxlate.reader.look import Guess, Look, Networks
from molxlate.reader.scene import NothingToRead
from molxlate.reader.scrutiny import Scrutiny
from molxlate.reader.sessions import NAMES, SHIPPED, Network
from molxlate.result import Candidate, Reading

SURE = 0.8  # a chance that needs no second look
DOUBTFUL = 0.5  # below this, a reading carries a warning
HOPELESS = 0.002  # below this, there is no reading
_DOUBT = 0.8  # the share of its confidence that a reading keeps, for each warning
_OTHER_SCALES = (0.85, 1.18, 0.68)
_TURN_ODDS = (1, 0.5, 0.2, 0.5)  # of a picture needing each number of quarter turns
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
        try:
            return self._reading(ink, competition)
        except NothingToRead as reason:
            return Reading(error=str(reason))

    def _reading(self, ink: NDArray[np.uint8], competition: bool) -> Reading:
        ranked = _pooled(self.looks(ink, competition=competition))[:_MOST_CANDIDATES]
        if competition:
            from molxlate.reader.competition import best_entry  # Indigo is slow to load

            look, guess = best_entry(ranked)
            warnings = list(guess.molecule.warnings)
        else:
            look, guess = ranked[0]
            warnings = [*guess.molecule.warnings, *self._doubts(look, guess)]
        molecule = guess.molecule
        trust = _DOUBT ** len(warnings)
        if guess.chance * trust < DOUBTFUL:
            warnings.append("low confidence: check it by eye")
        return Reading(
            inchi=molecule.inchi,
            smiles=molecule.smiles,
            molfile=molecule.molfile,
            confidence=guess.chance * trust,
            atoms=_in_the_picture(look, guess),
            bonds=tuple(guess.sketch.bonds),
            candidates=tuple(
                Candidate(other.molecule.inchi, other.molecule.smiles, other.chance * trust)
                for _, other in ranked
            ),
            error=molecule.error,
            warning="; ".join(warnings),
        )

    def _doubts(self, look: Look, guess: Guess) -> list[str]:
        """Warnings about a guess. Raises `NothingToRead` if it is not worth giving at all."""
        scrutiny = Scrutiny(look, guess, self._groups)
        is_fleck = len(guess.sketch.bonds) < 4 or guess.chance < DOUBTFUL
        if guess.chance < HOPELESS or (is_fleck and scrutiny.stray_share > 0.6):
            raise NothingToRead("no structure could be read with any confidence")
        if (count := count_structures(guess.molecule.smiles)) > 1:
            raise NothingToRead(f"the picture holds {count} separate structures: crop it to one")
        return scrutiny.warnings()

    def looks(self, ink: NDArray[np.uint8], *, competition: bool = False) -> list[Look]:
        """Look until a look is sure, or the framings run out. Raises `NothingToRead`."""
        looks: list[Look] = []
        failures = []
        for framing in _framings(frame(ink, self._networks.gauge), looks):
            try:
                looks.append(
                    Look(ink, framing, self._networks, self._groups, competition=competition)
                )
            except NothingToRead as failure:
                failures.append(failure)
        if not looks:
            raise failures[0]
        return looks


def _framings(gauged: Framing, looks: list[Look]) -> Iterator[Framing]:
    """The framings worth trying, given the looks that the caller adds meanwhile."""
    yield gauged
    if looks:
        measured = looks[0].measured
        turn, stretch = measured.turns - gauged.turns, measured.bond_length / gauged.bond_length
        if turn or abs(math.log(stretch)) > 0.25:
            yield measured
        # O, N, S and H look the same upside down, so there may be no telling but to try.
        best = max(looks, key=_merit)
        spelt = any(atom.text for atom in best.guesses[0].sketch.atoms)
        flipped = (best.framing.turns + 2) % 4
        tried = any(look.framing.turns == flipped for look in looks)
        if (
            not tried
            and best.evidence.turn_costs[2] < 5
            and _merit(best) < (0.98 if spelt else SURE)
        ):
            yield best.framing._replace(turns=flipped)
    base = max(looks, key=_weight).framing if looks else gauged
    for factor in _OTHER_SCALES:
        merit = max(map(_merit, looks), default=0)
        crowded = len(looks) > 1 and len(looks[-1].evidence.points) > 100  # and so slow to look at
        if merit >= SURE or (crowded and merit < HOPELESS):
            return
        yield base._replace(bond_length=base.bond_length * factor)


def _merit(look: Look) -> float:
    """A label that makes no sense suggests that the text is too small, or not upright."""
    best = look.guesses[0]
    return best.chance * (1 if best.molecule.inchi else 0.5 if look.framing.turns != 2 else 0.05)


def _weight(look: Look) -> float:
    """A look counts for more the surer it is, and the more upright its letters seemed."""
    upright = math.exp(-look.evidence.turn_costs[0]) * _TURN_ODDS[look.framing.turns]
    return math.sqrt(_merit(look)) * upright + 1e-9


def _pooled(looks: list[Look]) -> list[tuple[Look, Guess]]:
    """Each molecule once, the likeliest first."""
    weights = list(map(_weight, looks))
    chances = defaultdict[str, float](float)
    clearest: dict[str, tuple[Look, Guess]] = {}
    for look, weight in zip(looks, weights, strict=True):
        for guess in look.guesses:
            key = guess.molecule.key
            chances[key] += guess.chance * weight / sum(weights)
            if key not in clearest or guess.chance > clearest[key][1].chance:
                clearest[key] = look, guess
    return [
        (clearest[key][0], replace(clearest[key][1], chance=chance))
        for key, chance in sorted(chances.items(), key=lambda entry: -entry[1])
    ]


def _in_the_picture(look: Look, guess: Guess) -> tuple[Atom, ...]:
    """The atoms, where they lie in the picture as it was given."""
    atoms, turns = guess.sketch.atoms, look.framing.turns
    if not turns:
        return tuple(atoms)
    points = turn_points(np.array([(a.x, a.y) for a in atoms]), look.scene.ink.shape, -turns)
    return tuple(replace(a, x=x, y=y) for a, (x, y) in zip(atoms, points.tolist(), strict=True))
