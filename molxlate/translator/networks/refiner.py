"""The alternative to beam search: one more pass, over all of the first pass's logits at once."""

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import Linear, norm
from molxlate.nn.layers.blocks import EncoderBlock
from molxlate.nn.layers.positions import sinusoids
from molxlate.translator.networks.network import token_loss
from molxlate.translator.tokens import PAD

_HEADS = 4


class Refiner(keras.Model):  # type: ignore[misc]
    """A bidirectional GRU and attention, which add a correction to each position's logits.

    Unlike the decoder it attends to later tokens, so it can make a formula agree with the atoms
    that follow. The correction starts at zero, where the answer is the first pass's.
    """

    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__(name="refiner", autocast=False)
        self.width, self.embed = width, Linear(vocabulary + 1, width)
        self.gru = layers.Bidirectional(
            layers.GRU(width // 2, return_sequences=True, use_cudnn=False)
        )
        self.gru.build((None, None, width))
        self.block, self.norm = EncoderBlock(width, _HEADS, 2 * width, dropout=0), norm(width)
        self.correction = Linear(width, vocabulary, silent=True, dtype="float32")
        self.built = True

    def refine(self, steps: Tensor) -> Tensor:
        """From log probabilities, (B, T, V), all zero past the first pass's end, to logits."""
        decoded = _is_decoded(steps)[..., None]
        # The root makes runners-up visible beside a token that is nearly certain.
        probabilities = ops.where(decoded, ops.exp(steps / 2), 0)
        x = self.embed(ops.concatenate([probabilities, ops.cast(decoded, "float32")], axis=-1))
        x = x * self.width**0.5 + ops.cast(sinusoids(ops.arange(x.shape[1]), self.width), x.dtype)
        x = self.block.run(x + self.gru(x), mask=True)
        return steps + self.correction(self.norm(x))

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        steps, labels = batch["steps"], ops.cast(batch["tokens"], "int32")
        return token_loss(self.refine(steps), ops.where(_aligned(steps, labels), labels, PAD), 0)


def _aligned(steps: Tensor, labels: Tensor) -> Tensor:
    """Where the first pass and the label, (B, T), are still aligned.

    A text of another length is misaligned after its first mistake. Learning from the rest of it
    teaches the refiner to distrust every token, and so to spoil texts that were right.
    """
    lengths = [ops.sum(ops.cast(real, "int32"), 1) for real in (_is_decoded(steps), labels != PAD)]
    wrong = ops.cast(ops.cast(ops.argmax(steps, axis=-1), "int32") != labels, "int32")
    return (lengths[0] == lengths[1])[:, None] | (ops.cumsum(wrong, axis=1) == wrong)


def _is_decoded(steps: Tensor) -> Tensor:
    return ops.min(steps, axis=-1) < 0
