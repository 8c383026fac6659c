"""The reader's candidates as phrase pairs. This needs no Keras.

A drawing's candidates are nearly the same molecule, so each is described only by the atoms in
which it differs from its rivals, such as "N H1 ring5 :C :C". They are siblings under one anchor.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import and_
from pathlib import Path

from rdkit import Chem

from molxlate.api.read import read
from molxlate.core.paths import StrPath, paths_among
from molxlate.io.outputs import prepare_output
from molxlate.parallel.pool import ordered_map
from molxlate.results.reading import Candidate
from molxlate.studies.match.pairs import Pair, write_pairs
from molxlate.studies.molecules import Molecules, drawn, listed
from molxlate.synth.molecules import UndrawableError, parse

CONTEXT = "candidates"  # by this context, a run is known to rate them
_MOST_ATOMS, _LONGEST = 3, 80  # in a description; in characters
_BONDS = {"SINGLE": "", "DOUBLE": "=", "TRIPLE": "#", "AROMATIC": ":"}


def candidate_pairs(candidates: Sequence[Candidate]) -> list[Pair]:
    """One for each. Nothing in them tells which the reader prefers."""
    atoms = [_atoms(candidate.smiles) for candidate in candidates]
    shared = reduce(and_, atoms)
    anchor = min(filter(None, (c.inchi for c in candidates)), default="/none").split("/")[1]
    targets = (", ".join(sorted(own - shared, reverse=True)[:_MOST_ATOMS]) for own in atoms)
    return [Pair(anchor[:20], target[:_LONGEST] or "the same", CONTEXT) for target in targets]


def _atoms(smiles: str) -> Counter[str]:
    try:
        return Counter(map(_described, parse(smiles).GetAtoms()))
    except UndrawableError:
        return Counter()


def _described(atom: Chem.Atom) -> str:
    charge, ring = atom.GetFormalCharge(), atom.GetOwningMol().GetRingInfo().MinAtomRingSize
    stereo = [str(bond.GetStereo()).removeprefix("STEREO") for bond in atom.GetBonds()]
    neighbours = (
        _BONDS.get(str(bond.GetBondType()), "~") + bond.GetOtherAtom(atom).GetSymbol()
        for bond in atom.GetBonds()
    )
    words = [
        f"{atom.GetIsotope() or ''}{atom.GetSymbol()}",
        f"{charge:+}" * bool(charge),
        f"H{atom.GetTotalNumHs()}",
        f"ring{ring(atom.GetIdx())}" * atom.IsInRing(),
        "chiral" * bool(atom.GetChiralTag()),
        *(kind for kind in stereo if kind != "NONE"),
        *sorted(neighbours),
    ]
    return " ".join(filter(None, words))


def rated_candidates(molecules: Molecules, limit: int = 5000) -> list[Pair]:
    """Draw the first `limit` molecules and read them. The true candidate scores 1, the rest 0.

    Only drawings with several candidates give pairs, and one is kept for each anchor.
    """
    groups = ordered_map(_rated, enumerate(listed(molecules, limit)), chunk_size=16)
    kept = {group[0].anchor: group for group in groups if group}
    if not kept:
        raise ValueError("the reader was sure of every drawing, or none could be drawn: give more")
    return [pair for group in kept.values() for pair in group]


def write_candidates(molecules: Molecules, output: StrPath, limit: int = 5000) -> int:
    """As a table for `match train`. Gives the number of its rows."""
    inputs = paths_among(molecules)
    prepare_output(Path(output), inputs)
    write_pairs(pairs := rated_candidates(molecules, limit), Path(output), inputs)
    return len(pairs)


def _rated(numbered: tuple[int, str]) -> list[Pair]:
    if not (labelled := drawn(*numbered)):
        return []
    candidates = read(labelled[0], min_confidence=0).candidates
    if len(candidates) < 2 or labelled[1] not in (candidate.inchi for candidate in candidates):
        return []
    rows = zip(candidate_pairs(candidates), candidates, strict=True)
    return sorted(pair._replace(score=float(own.inchi == labelled[1])) for pair, own in rows)
