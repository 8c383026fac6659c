"""A source's labels, which are InChIs, as the text that a translator is to write."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from molxlate.parallel.isolation import Isolated
from molxlate.translator.answers import smiles_of
from molxlate.translator.data.sources import Source
from molxlate.translator.tokens import PAD, SMILES_VOCABULARY, Target

Tokens = NDArray[np.int32]  # (labels, longest): END, then PAD
_SURVEYED = 300  # labels, which give the lengths of their SMILES


class Labels:
    """It has a source's `vocabulary`, `lengths` and `longest`, for this target."""

    def __init__(self, source: Source, target: Target) -> None:
        self._source, self.target, self._parser = source, target, Isolated()
        self.vocabulary = SMILES_VOCABULARY if target == "smiles" else source.vocabulary
        self.longest = source.longest  # a SMILES takes about half as many tokens as its InChI

    @cached_property
    def lengths(self) -> Sequence[int]:
        if self.target == "inchi":
            return self._source.lengths
        inchis = [example.inchi for example in self._source.examples("train", _SURVEYED)]
        return list(map(int, np.bincount(np.count_nonzero(self._as_smiles(inchis), axis=1))))

    def converted(self, tokens: Tokens) -> Tokens:
        """From the source's own tokens."""
        if self.target == "inchi":
            return tokens
        return self._as_smiles(list(map(self._source.vocabulary.decode, tokens.tolist())))

    def _as_smiles(self, inchis: Sequence[str]) -> Tokens:
        """A label that has none is left as padding, which counts for nothing in the loss."""
        texts = self._parser.map(smiles_of, inchis)
        encoded = [self.vocabulary.encode(text) if text else [] for text in texts]
        usable = [ids if len(ids) <= self.longest else [] for ids in encoded]
        if any(inchi and not ids for inchi, ids in zip(inchis, usable, strict=True)):
            warnings.warn("labels that RDKit cannot write as SMILES are passed over", stacklevel=1)
        return padded(usable, self.longest)


def padded(texts: Iterable[Sequence[int]], length: int) -> Tokens:
    rows = list(texts)
    tokens = np.full((len(rows), length), PAD, np.int32)
    for row, ids in zip(tokens, rows, strict=True):
        row[: len(ids)] = ids
    return tokens
