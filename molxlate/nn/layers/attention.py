"""Multi-head attention, with its keys and values apart so that they can be cached.

B is the batch, H the heads, Q the queries, K the keys, and D the depth of a head. It is spelt out
in matrix products, as Keras's own takes a kernel on TPUs that mishandles per-sample masks.
"""

from typing import NamedTuple

from molxlate.nn.backend import Tensor, layers, ops
from molxlate.nn.layers.basics import Linear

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
        """Of the sequence that is attended to, (B, K, width)."""
        return KeysValues(*map(self._by_head, ops.split(self.key_value(source), 2, axis=-1)))

    def attend(
        self, x: Tensor, seen: KeysValues, mask: Tensor, bias: Tensor = 0
    ) -> tuple[Tensor, Tensor]:
        """The output for each of `x`, (B, Q, width), and the attention weights, (B, H, Q, K)."""
        weights = ops.softmax(ops.where(mask, _scores(self._queries(x), seen.keys) + bias, _NEVER))
        return self._merged(_mixed(weights, seen.values)), weights

    def attend_to_pages(self, x: Tensor, pages: KeysValues, mask: Tensor, used: Tensor) -> Tensor:
        """The same, for keys and values in pages, (P, B, H, K / P, D), of which few are `used`.

        A compiled loop's cache is as long as the longest text, and reading it is most of a step.
        """
        queries, (count, batch, _, size, _) = self._queries(x), pages.keys.shape
        zero = 0 * used

        def score(page: Tensor, scores: Tensor) -> Tensor:
            own = _scores(queries, pages.keys[page])
            return ops.slice_update(scores, ops.stack([zero, zero, zero, page * size]), own)

        def mix(page: Tensor, found: Tensor) -> Tensor:
            return found + _mixed(weights[:, :, :, page], pages.values[page])

        scores = ops.fori_loop(zero, used, score, ops.zeros((*queries.shape[:3], count * size)))
        weights = ops.softmax(ops.where(mask, scores, _NEVER))
        weights = ops.reshape(weights, (batch, self.heads, -1, count, size))
        return self._merged(ops.fori_loop(zero, used, mix, ops.zeros_like(queries)))

    def _queries(self, x: Tensor) -> Tensor:
        return self._by_head(self.query(x) * self.depth**-0.5)

    def _by_head(self, x: Tensor) -> Tensor:
        return ops.swapaxes(ops.reshape(x, (*x.shape[:2], self.heads, self.depth)), 1, 2)

    def _merged(self, found: Tensor) -> Tensor:
        batch, _, queries, _ = found.shape
        return self.out(ops.reshape(ops.swapaxes(found, 1, 2), (batch, queries, -1)))


def _scores(queries: Tensor, keys: Tensor) -> Tensor:
    return ops.cast(ops.einsum("bhqd,bhkd->bhqk", queries, keys), "float32")


def _mixed(weights: Tensor, values: Tensor) -> Tensor:
    return ops.einsum("bhqk,bhkd->bhqd", ops.cast(weights, values.dtype), values)
