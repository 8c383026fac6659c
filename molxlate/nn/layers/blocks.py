"""Residual blocks over (batch, positions, width). Each normalises first, which trains steadily."""

from molxlate.nn.backend import Tensor, layers, ops
from molxlate.nn.layers.attention import Attention
from molxlate.nn.layers.basics import Linear, norm


class FeedForward(layers.Layer):  # type: ignore[misc]
    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.drop = norm(width), layers.Dropout(dropout)
        self.widen, self.narrow = Linear(width, hidden), Linear(hidden, width)
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return x + self.drop(self.narrow(ops.relu(self.widen(self.norm(x)))), training=training)


class EncoderBlock(layers.Layer):  # type: ignore[misc]
    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.attention = norm(width), Attention(width, heads)
        self.drop, self.mix = layers.Dropout(dropout), FeedForward(width, hidden, dropout)
        self.built = True

    def run(self, x: Tensor, mask: Tensor, bias: Tensor = 0, training: bool = False) -> Tensor:
        normal = self.norm(x)
        found, _ = self.attention.attend(normal, self.attention.keys_values(normal), mask, bias)
        return self.mix(x + self.drop(found, training=training), training=training)


class GatedConvolution(layers.Layer):  # type: ignore[misc]
    """A causal convolution with a gated linear unit (Gehring et al., 2017)."""

    def __init__(self, width: int, size: int, dropout: float) -> None:
        super().__init__()
        self.size, self.norm, self.drop = size, norm(width), layers.Dropout(dropout)
        self.kernel = Linear(size * width, 2 * width)
        self.built = True

    def run(
        self, x: Tensor, before: Tensor = None, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """`before`, (B, size - 1, width), is what the last call gave back; None starts a text."""
        length, normal = x.shape[1], self.norm(x)
        if before is None:
            line = ops.pad(normal, ((0, 0), (self.size - 1, 0), (0, 0)))
        else:
            line = ops.concatenate([before, normal], axis=1)
        windows = ops.concatenate([line[:, at : at + length] for at in range(self.size)], axis=-1)
        value, gate = ops.split(self.kernel(windows), 2, axis=-1)
        return x + self.drop(value * ops.sigmoid(gate), training=training), line[:, length:]
