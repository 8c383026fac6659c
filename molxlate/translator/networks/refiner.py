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

    Unlike the decoder it sees what came later, so it can make a formula agree with the atoms that
    follow. The correction starts at zero, where the answer is the first pass's.
    """

    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__(name="refiner", autocast=False)
        self.width, self.embed = width, Linear(vocabulary + 1, width)
        self.recur = layers.Bidirectional(
            layers.GRU(width // 2, return_sequences=True, use_cudnn=False)
        )
        self.recur.build((None, None, width))
        self.attend, self.norm = EncoderBlock(width, _HEADS, 2 * width, dropout=0), norm(width)
        self.correct = Linear(width, vocabulary, silent=True, dtype="float32")
        self.built = True

    def refine(self, steps: Tensor) -> Tensor:
        """From log chances, (B, T, V), which are all zero past the first pass's end, to logits."""
        written = _written(steps)[..., None]
        # The root makes runners-up visible beside a token that is nearly certain.
        probabilities = ops.where(written, ops.exp(steps / 2), 0)
        x = self.embed(ops.concatenate([probabilities, ops.cast(written, "float32")], axis=-1))
        x = x * self.width**0.5 + ops.cast(sinusoids(ops.arange(x.shape[1]), self.width), x.dtype)
        x = self.attend.run(x + self.recur(x), mask=True)
        return steps + self.correct(self.norm(x))

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        steps, labels = batch["steps"], ops.cast(batch["tokens"], "int32")
        return token_loss(self.refine(steps), ops.where(_in_step(steps, labels), labels, PAD), 0)


def _in_step(steps: Tensor, labels: Tensor) -> Tensor:
    """Where the first pass and the label, (B, T), are still about the same thing.

    A text of another length is out of step after its first mistake. Learning from the rest of it
    teaches the refiner to distrust every token, and so to spoil texts that were right.
    """
    lengths = [ops.sum(ops.cast(real, "int32"), 1) for real in (_written(steps), labels != PAD)]
    wrong = ops.cast(ops.cast(ops.argmax(steps, axis=-1), "int32") != labels, "int32")
    return (lengths[0] == lengths[1])[:, None] | (ops.cumsum(wrong, axis=1) == wrong)


def _written(steps: Tensor) -> Tensor:
    return ops.min(steps, axis=-1) < 0
