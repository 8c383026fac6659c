"""The alternative to beam search: one more pass, over all of the first pass's logits at once.

It edits that pass: at each position it may insert a token, and then keep, replace or delete the
one that is there. START, which has no text, stands for "no token".
"""

from collections.abc import Sequence

import Levenshtein
import numpy as np
from numpy.typing import NDArray

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import Linear, norm
from molxlate.nn.layers.blocks import EncoderBlock
from molxlate.nn.layers.positions import sinusoids
from molxlate.translator.networks.network import cross_entropy, token_measures
from molxlate.translator.tokens import PAD, START

_HEADS = 4
_INSERTING, _DELETING, _NEVER = (
    -10.0,
    -7.0,
    -1e3,
)  # logits to start from: the first is of each token


class Refiner(keras.Model):  # type: ignore[misc]
    """A bidirectional GRU and attention, which add a correction to each position's logits.

    Unlike the decoder it attends to later tokens, so it can make a formula agree with the atoms
    that follow. The correction starts at zero, where the answer is the first pass's. The refiners
    in runs of format 1 have no weights for `inserts`.
    """

    def __init__(self, width: int, vocabulary: int, *, inserts: bool = True) -> None:
        super().__init__(name="refiner", autocast=False)
        self.width, self.embed = width, Linear(vocabulary + 1, width)
        self.gru = layers.Bidirectional(
            layers.GRU(width // 2, return_sequences=True, use_cudnn=False)
        )
        self.gru.build((None, None, width))
        self.block, self.norm = EncoderBlock(width, _HEADS, 2 * width, dropout=0), norm(width)
        self.correction = Linear(width, vocabulary, silent=True, dtype="float32")
        self.insertion = (
            Linear(width, vocabulary, silent=True, dtype="float32") if inserts else None
        )
        self.built = True

    def refine(self, steps: Tensor) -> Tensor:
        """From log probabilities, (B, T, V), all zero past the first pass's end, to logits.

        They are (B, 2T, V): for each position, of what goes before it, and of what it becomes.
        """
        batch, length, vocabulary = steps.shape
        decoded = (ops.min(steps, axis=-1) < 0)[..., None]
        # The root makes runners-up visible beside a token that is nearly certain.
        probabilities = ops.where(decoded, ops.exp(steps / 2), 0)
        x = self.embed(ops.concatenate([probabilities, ops.cast(decoded, "float32")], axis=-1))
        x = x * self.width**0.5 + ops.cast(sinusoids(ops.arange(length), self.width), x.dtype)
        x = self.norm(self.block.run(x + self.gru(x), mask=True))
        nothing = ops.arange(vocabulary) == START
        if self.insertion:
            inserted = ops.where(nothing, 0.0, _INSERTING) + self.insertion(x)
            steps = ops.where(nothing, _DELETING, steps)
        else:
            inserted = ops.where(nothing, 0 * steps, _NEVER)
        edits = ops.stack([inserted, steps + self.correction(x)], axis=2)
        return ops.reshape(edits, (batch, 2 * length, vocabulary))

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        logits, edits = self.refine(batch["steps"]), ops.cast(batch["edits"], "int32")
        return token_measures(cross_entropy(logits, edits, 0), logits, edits)


def edits_between(first: Sequence[int], label: Sequence[int]) -> NDArray[np.int32]:
    """What `refine` should give, (2T,), to turn a first pass of T tokens into its label.

    Where several tokens are missing in one place, it can insert only the first.
    """
    text, wanted = ([token for token in tokens if token != PAD] for tokens in (first, label))
    edits = np.full((len(first), 2), PAD, np.int32)
    if wanted:
        edits[: len(text)] = [(START, token) for token in text]
        for kind, place, source in reversed(Levenshtein.editops(text, wanted)):
            if place < len(text):
                edits[place, int(kind != "insert")] = START if kind == "delete" else wanted[source]
    return edits.ravel()
