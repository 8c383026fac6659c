"""From a translator's decoded texts to a `Reading`. It needs RDKit, and no Keras."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rdkit import Chem, rdBase

from molxlate.chem.layout import molfile_from_smiles
from molxlate.core.errors import CodedWarning
from molxlate.parallel.isolation import Isolated
from molxlate.results.reading import DOUBTFUL, LOW_CONFIDENCE, Candidate, Kind, Reading
from molxlate.translator.tokens import END, PREFIX, Target, Vocabulary


class Hypothesis(NamedTuple):
    text: str  # an InChI or a SMILES
    log_probability: float
    is_finished: bool  # it reached END within the model's limit


def hypotheses_of(decoded: Sequence[Any], vocabulary: Vocabulary) -> list[list[Hypothesis]]:
    """From a search's tokens, (pictures, beams, length), and log probabilities."""
    tokens, log_probabilities, *_ = decoded
    return [
        [
            Hypothesis(vocabulary.decode(ids), log_probability, END in ids)
            for ids, log_probability in zip(*row, strict=True)
        ]
        for row in zip(tokens.tolist(), log_probabilities.tolist(), strict=True)
    ]


def answers(
    texts: Sequence[Sequence[Hypothesis]],
    parser: Isolated,
    target: Target = "inchi",
    *,
    competition: bool = False,
) -> list[Reading]:
    """For each picture, its most probable valid text. With `competition`, any text beats none."""
    finished = list({one.text for own in texts for one in own if one.is_finished})
    parsed = parser.map(partial(normalised, target=target), finished)
    molecules = dict(zip(finished, parsed, strict=True))
    return [_answer(own, molecules, competition) for own in texts]


def _answer(
    texts: Sequence[Hypothesis], molecules: Mapping[str, tuple[str, str] | None], competition: bool
) -> Reading:
    probabilities = defaultdict[tuple[str, str], float](float)
    # A refiner may repeat the first pass, which counts once. Two spellings of a molecule add up.
    for text, log_probability, is_finished in dict.fromkeys(texts):
        if is_finished and (molecule := molecules[text]):
            probabilities[molecule] += math.exp(log_probability)
    candidates = [
        Candidate(*molecule, min(1.0, probability))
        for molecule, probability in probabilities.items()
    ]
    if candidates:
        candidates.sort(key=lambda candidate: -candidate.confidence)
        return reading_of(candidates, with_molfile=not competition)
    if competition and texts[0].text.startswith(PREFIX) and texts[0].text != PREFIX:
        return Reading(
            inchi=texts[0].text, warnings=(CodedWarning("invalid-inchi", "not a valid InChI"),)
        )
    if not texts[0].is_finished:
        return Reading(
            kind=Kind.INVALID, error="the answer is longer than this translator's max_tokens"
        )
    return Reading(kind=Kind.INVALID, error="the translator wrote no valid InChI")


def normalised(text: str, target: Target = "inchi") -> tuple[str, str] | None:
    """The standard InChI and the SMILES of the molecule that a text describes, if there is one.

    This recovers a right molecule under a numbering that is not the canonical one. It can crash.
    """
    with rdBase.BlockLogs():
        if target == "smiles":
            molecule = Chem.MolFromSmiles(text)
        else:
            molecule = Chem.MolFromInchi(text) if text.startswith(PREFIX) else None
        inchi = Chem.MolToInchi(molecule) if molecule else ""
    return (inchi, Chem.MolToSmiles(molecule)) if inchi else None


def smiles_of(inchi: str) -> str:
    """Canonical, or empty if there is none. It can crash."""
    with rdBase.BlockLogs():
        molecule = Chem.MolFromInchi(inchi) if inchi else None
    return str(Chem.MolToSmiles(molecule)) if molecule else ""


def reading_of(candidates: list[Candidate], *, with_molfile: bool) -> Reading:
    """The first candidate's. A molfile is laid out afresh, which costs as much as parsing did."""
    inchi, smiles, confidence = candidates[0]
    molfile = molfile_from_smiles(smiles, inchi) if with_molfile else ""
    warnings = (LOW_CONFIDENCE,) if confidence < DOUBTFUL else ()
    return Reading(
        inchi, smiles, molfile, confidence, candidates=tuple(candidates), warnings=warnings
    )
