"""What the autoencoder is given about its tokens, as a small corpus cannot teach it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from string import punctuation

import numpy as np
from numpy.typing import NDArray

from molxlate.studies.embed.tokenizer import SPACE
from molxlate.studies.metrics import unit

_PUNCTUATION = 0.1


def inverse_document_frequencies(
    texts: Sequence[Sequence[int]], spellings: Sequence[str]
) -> NDArray[np.float32]:
    """(tokens,), from 1 for a token that is in every text. Punctuation counts for far less."""
    found_in = Counter(token for text in texts for token in set(text))
    counts = np.array([found_in[token] for token in range(len(spellings))])
    is_word = [bool(own.strip(punctuation + SPACE)) for own in spellings]
    weights = np.where(is_word, 1 + np.log((1 + len(texts)) / (1 + counts)), _PUNCTUATION)
    return weights.astype(np.float32)


def subword_vectors(spellings: Sequence[str], width: int, seed: int) -> NDArray[np.float32]:
    """(tokens, width), of length one. Tokens that share character n-grams begin alike.

    Each is the sum of random vectors for itself and its 3- and 4-grams, as in fastText.
    """
    rng = np.random.default_rng(seed)
    drawn = defaultdict[str, NDArray[np.float32]](lambda: rng.standard_normal(width, np.float32))

    def vector(token: str) -> NDArray[np.float32]:
        grams = [token[at : at + n] for n in (3, 4) for at in range(len(token) - n + 1)]
        return np.asarray(np.sum([drawn[gram] for gram in (token, *grams)], axis=0))

    return np.asarray(unit(np.array([*map(vector, spellings)])))
