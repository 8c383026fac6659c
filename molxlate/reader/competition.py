"""What only `submit` may assume: that Indigo laid the molecule out, and how it is scored."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import Levenshtein
import numpy as np
from indigo import Indigo, IndigoException
from indigo.inchi import IndigoInchi

from molxlate.reader.look import Guess, Look

_MISFIT = 0.25  # bond lengths: an atom that is found is within a tenth of its place
_MOST_METHYLS = 10
_UNLIKELIEST_METHYL = 9.0  # a cost


def best_entry(ranked: Sequence[tuple[Look, Guess]]) -> tuple[Look, Guess]:
    """Of the guesses that Indigo would draw this way, the one of least expected distance."""
    fitting = [entry for entry in ranked if _fits(entry[1])]
    if not fitting:
        look = ranked[0][0]
        if restored := next(filter(_fits, _with_a_lost_methyl(look)), None):
            return look, restored
    entries = fitting or ranked

    def expected_distance(entry: tuple[Look, Guess]) -> float:
        inchi = entry[1].molecule.inchi
        return sum(o.chance * Levenshtein.distance(inchi, o.molecule.inchi) for _, o in entries)

    return min(entries, key=expected_distance)


def _with_a_lost_methyl(look: Look) -> Iterator[Guess]:
    """A methyl that left no ink has often turned or mirrored the rest of the layout."""
    prices = look.evidence.lost_methyl_costs
    for place in prices[:, 1:].ravel().argsort()[:_MOST_METHYLS]:
        point, side = divmod(int(place), prices.shape[1] - 1)
        if prices[point, 1 + side] < _UNLIKELIEST_METHYL:
            forced = prices.copy()
            forced[point], forced[point, 1 + side] = np.inf, 0
            yield from look.guess(replace(look.evidence, lost_methyl_costs=forced))[:1]


@cache
def _indigo() -> IndigoInchi:
    indigo = Indigo()
    indigo.setOption("timeout", 1000)  # milliseconds: some macrocycles would take minutes
    return IndigoInchi(indigo)


def _fits(guess: Guess) -> bool:
    """Whether Indigo's layout of the molecule has its atoms where they were seen."""
    with suppress(IndigoException):
        molecule = _indigo().loadMolecule(guess.molecule.inchi)
        molecule.layout()
        laid = np.array([complex(*atom.xyz()[:2]).conjugate() for atom in molecule.iterateAtoms()])
        seen = np.array([complex(atom.x, atom.y) for atom in guess.sketch.atoms])
        if len(laid) == len(seen) and guess.sketch.bonds:
            length = np.median([abs(seen[b.begin] - seen[b.end]) for b in guess.sketch.bonds])
            laid, seen = laid - laid.mean(), (seen - seen.mean()) / length
            laid *= seen.std() / laid.std()
            gaps = abs(np.multiply.outer((1, 1j, -1, -1j), laid)[..., None] - seen)  # (4, N, N)
            return bool(gaps.min(axis=2).max(axis=1).min() < _MISFIT)
    return False
