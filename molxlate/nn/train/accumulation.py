"""Gradient accumulation: a batch's gradient from its parts, one at a time, in a compiled loop."""

from collections.abc import Callable
from typing import Any

from molxlate.nn.backend import Tensor, ops
from molxlate.nn.devices import on_jax
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.update import Differentiate, Measures, Tensors


def accumulated(differentiate: Differentiate, parts: int) -> Differentiate:
    """The same function in less memory. Seeds and moving statistics pass from part to part."""

    def in_parts(
        trainable: Tensors, fixed: Tensors, batch: Batch, scale: Tensor
    ) -> tuple[Tensors, Measures, Tensors]:
        # (B / parts, parts, ...): a part takes every so many rows, so no row leaves its device.
        split = {name: ops.reshape(x, (-1, parts, *x.shape[1:])) for name, x in batch.items()}
        changed = set[int]()

        def add_part(carry: tuple[Tensors, Tensors], index: Tensor) -> tuple[Any, Measures]:
            sums, before = carry
            part = {name: x[:, index] for name, x in split.items()}
            # Each row's gradient is then as large as in the whole batch, as float16 needs.
            gradients, measures, after = differentiate(trainable, before, part, scale / parts)
            changed.update(place for place, value in enumerate(after) if value is not before[place])
            weight = measures["weight"] * parts
            sums = [total + weighted(g, weight) for total, g in zip(sums, gradients, strict=True)]
            return (sums, list(after)), measures

        zeros = [ops.zeros_like(weight) for weight in trainable]
        (sums, after), measures = _scan(add_part, (zeros, fixed), parts)
        weights = measures.pop("weight")  # (parts,), as is each measure
        total = ops.sum(weights)
        shares = ops.divide_no_nan(weights, total)
        return (
            [ops.divide_no_nan(gradient, total) for gradient in sums],
            {name: ops.sum(weighted(m, shares)) for name, m in measures.items()}
            | {"weight": total},
            # A frozen weight stays the tensor that it was, which spares copying or averaging it.
            [after[place] if place in changed else value for place, value in enumerate(fixed)],
        )

    return in_parts if parts > 1 else differentiate


def weighted(mean: Tensor, weight: Tensor) -> Tensor:
    """A mean over nothing but padding may have divided by zero, and counts for nothing."""
    return ops.where(weight == 0, 0.0, mean * weight)


def _scan(
    body: Callable[[Any, Tensor], tuple[Any, Measures]], carry: Any, turns: int
) -> tuple[Any, Measures]:
    """The last carry, and each turn's measures. On TensorFlow, `ops.scan` cannot gather those."""
    if on_jax():
        carry, measures = ops.scan(body, carry, ops.arange(turns))
        return carry, measures
    import tensorflow as tf

    names: list[str] = []

    def turn(index: Tensor, carry: Any, rows: Any) -> Any:
        carry, measures = body(carry, index)
        names[:] = measures
        return index + 1, carry, rows.write(index, tf.stack(list(measures.values())))

    start = 0, carry, tf.TensorArray(tf.float32, turns)
    _, carry, rows = tf.while_loop(
        lambda index, *_: index < turns, turn, start, parallel_iterations=1
    )
    return carry, dict(zip(names, tf.unstack(rows.stack(), len(names), axis=1), strict=True))
