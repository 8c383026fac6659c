"""The alternative to beam search: one more pass, over all of the first pass's logits at once."""

from molxlate.layers.basics import Linear, norm
from molxlate.layers.blocks import EncoderBlock
from molxlate.layers.positions import sinusoids
from molxlate.training.backend import Tensor, keras, layers, ops
from molxlate.translator.network import token_loss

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
        written = ops.min(steps, axis=-1, keepdims=True) < 0
        # The root makes runners-up visible beside a token that is nearly certain.
        chances = ops.where(written, ops.exp(steps / 2), 0)
        x = self.embed(ops.concatenate([chances, ops.cast(written, "float32")], axis=-1))
        x = x * self.width**0.5 + ops.cast(sinusoids(ops.arange(x.shape[1]), self.width), x.dtype)
        x = self.attend.run(x + self.recur(x), mask=True)
        return steps + self.correct(self.norm(x))

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        return token_loss(self.refine(batch["steps"]), ops.cast(batch["tokens"], "int32"), 0)
