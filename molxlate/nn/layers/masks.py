"""Masks are true where a query may attend, and broadcast to (batch, heads, queries, keys)."""

from molxlate.nn.backend import Tensor, ops


def padding_mask(real: Tensor) -> Tensor:
    """From which keys are real, (B, K), to (B, 1, 1, K)."""
    return ops.cast(real, "bool")[:, None, None, :]


def causal_mask(length: int) -> Tensor:
    """(1, 1, T, T): a position sees itself and those before it."""
    places = ops.arange(length)
    return (places[:, None] >= places)[None, None]
