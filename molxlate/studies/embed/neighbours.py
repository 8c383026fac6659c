"""The molecules of a library that lie nearest to a drawing."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from molxlate.api.read import read
from molxlate.images.picture import Picture
from molxlate.results.options import MIN_CONFIDENCE
from molxlate.studies.embed.embedder import Embedder
from molxlate.studies.molecules import Molecules, each_of

_AT_ONCE = 20_000  # molecules: a library of any size is searched in this much memory


class Neighbour(NamedTuple):
    molecule: str  # as the library writes it
    cosine: float


class Neighbours(NamedTuple):
    query: str
    nearest: list[Neighbour]
    searched: int
    passed_over: int  # entries that are no molecule

    def __str__(self) -> str:
        return "\n".join(f"{cosine:.3f}\t{molecule}" for molecule, cosine in self.nearest)


def nearest_to_drawing(
    embedder: Embedder,
    picture: Picture,
    library: Molecules,
    count: int = 10,
    *,
    min_confidence: float = MIN_CONFIDENCE,
) -> Neighbours:
    """The shipped reader reads the picture, and its molecule is embedded."""
    if not (reading := read(picture, min_confidence=min_confidence)).inchi:
        guess = f". The best guess is {reading.smiles}" * reading.withheld
        raise ValueError(f"no molecule was read: {reading.error}{guess}")
    return nearest(embedder, reading.smiles, library, count)


def nearest(embedder: Embedder, molecule: str, library: Molecules, count: int = 10) -> Neighbours:
    """`molecule` and those of the library may each be a SMILES or an InChI."""
    if embedder.config.kind == "text":
        raise ValueError("this run was trained on text: train one with kind set to smiles or inchi")
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    (query,), entries = embedder.embed([molecule]), each_of(library)
    best, searched, passed_over = dict[str, Neighbour](), 0, 0
    while given := list(islice(entries, _AT_ONCE)):
        clean = embedder.cleaned(given)
        # A molecule that is listed twice is found once, as it is first written.
        written = dict(zip(reversed(clean), reversed(given), strict=True))
        new = [own for own in dict.fromkeys(clean) if own and own not in best]
        cosines = embedder.vectors(new) @ query
        best |= {new[n]: Neighbour(written[new[n]], float(cosines[n])) for n in top(cosines, count)}
        best = dict(sorted(best.items(), key=lambda item: -item[1].cosine)[:count])
        searched, passed_over = searched + len(given), passed_over + clean.count("")
    if not best:
        raise ValueError("the library holds no SMILES or InChI")
    return Neighbours(molecule, list(best.values()), searched - passed_over, passed_over)


def top(scores: Sequence[float] | np.ndarray, count: int) -> list[int]:
    return list(np.argsort(-np.asarray(scores), kind="stable")[:count].tolist())
