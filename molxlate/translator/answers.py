"""From the texts that a translator wrote to a `Reading`. It needs RDKit, and no Keras."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rdkit import Chem, rdBase

from molxlate.result import DOUBTFUL, LOW_CONFIDENCE, Candidate, Reading


class Text(NamedTuple):
    inchi: str
    log_chance: float
    is_whole: bool  # it came to its end within the model's limit


def answer(texts: Iterable[Text], *, competition: bool = False) -> Reading:
    """The first text that is a molecule, normalised. With `competition`, any text beats none."""
    texts = list(texts)
    found: dict[str, tuple[Chem.Mol, float]] = {}
    for inchi, log_chance in {t.inchi: t.log_chance for t in texts if t.is_whole}.items():
        if normal := normalised(inchi):  # two numberings of one molecule add up
            molecule, chance = found.get(normal[0], (normal[1], 0.0))
            found[normal[0]] = molecule, min(1.0, chance + math.exp(log_chance))
    if not found:
        if competition and texts[0].inchi.startswith("InChI=1S/") and texts[0].inchi[-1] != "/":
            return Reading(inchi=texts[0].inchi, warning="not a valid InChI")
        if not texts[0].is_whole:
            return Reading(error="the InChI is longer than this translator's max_tokens")
        return Reading(error="the translator wrote no valid InChI")
    candidates = [Candidate(i, Chem.MolToSmiles(m), chance) for i, (m, chance) in found.items()]
    return reading_of(sorted(candidates, key=lambda candidate: -candidate.confidence))


def normalised(inchi: str) -> tuple[str, Chem.Mol] | None:
    """The standard InChI of the molecule that a text describes, and that molecule, if there is one.

    A translator often has the right molecule under a numbering that is not the canonical one.
    """
    with rdBase.BlockLogs():
        molecule = Chem.MolFromInchi(inchi) if inchi.startswith("InChI=") else None
        normal = Chem.MolToInchi(molecule) if molecule else ""
    return (normal, molecule) if normal else None


def reading_of(candidates: list[Candidate]) -> Reading:
    """The first candidate's, laid out afresh, since a translator does not say where atoms are."""
    inchi, smiles, confidence = candidates[0]
    with rdBase.BlockLogs():
        molfile = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles) or Chem.MolFromInchi(inchi))
    warning = LOW_CONFIDENCE if confidence < DOUBTFUL else ""
    return Reading(
        inchi, smiles, molfile, confidence, candidates=tuple(candidates), warning=warning
    )
