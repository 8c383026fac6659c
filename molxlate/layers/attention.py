"""Multi-head attention, with its keys and values apart so that they can be cached.

B is the batch, H the heads, Q the queries, K the keys, and D the depth of a head. It is spelt out
in matrix products, as Keras's own takes a kernel on TPUs that mishandles per-sample masks.
"""

from typing import NamedTuple

from molxlate.layers.basics import Linear
from molxlate.training.backend import Tensor, layers, ops

_NEVER = -1e9


class KeysValues(NamedTuple):
    keys: Tensor  # (B, H, K, D)
    values: Tensor


class Attention(layers.Layer):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.depth = heads, width // heads
        self.query, self.out = Linear(width, width), Linear(width, width)
        self.key_value = Linear(width, 2 * width)
        self.built = True

    def keys_values(self, source: Tensor) -> KeysValues:
        """Of what is to be looked at, (B, K, width)."""
        return KeysValues(*map(self._by_head, ops.split(self.key_value(source), 2, axis=-1)))

    def attend(
        self, x: Tensor, seen: KeysValues, mask: Tensor, bias: Tensor = 0
    ) -> tuple[Tensor, Tensor]:
        """What each of `x`, (B, Q, width), finds, and where it looked, (B, H, Q, K)."""
        queries = self._by_head(self.query(x) * self.depth**-0.5)
        scores = ops.cast(ops.einsum("bhqd,bhkd->bhqk", queries, seen.keys), "float32")
        weights = ops.softmax(ops.where(mask, scores + bias, _NEVER))
        found = ops.einsum("bhqk,bhkd->bhqd", ops.cast(weights, queries.dtype), seen.values)
        return self.out(ops.reshape(ops.swapaxes(found, 1, 2), x.shape)), weights

    def _by_head(self, x: Tensor) -> Tensor:
        return ops.swapaxes(ops.reshape(x, (*x.shape[:2], self.heads, self.depth)), 1, 2)
