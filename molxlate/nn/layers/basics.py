"""Plain layers that have their weights at once, so that a model is whole without being run."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molxlate.nn.backend import Tensor, layers, ops

_FEW_ROWS = 256  # as in a step of decoding


def glorot(shape: tuple[int, ...], dtype: Any = None) -> NDArray[np.float32]:
    """Keras's default start, drawn by NumPy: JAX takes a second to compile a draw of each shape."""
    limit = math.sqrt(6 / math.prod(shape[:-2]) / sum(shape[-2:]))
    # The global generator is the one that `keras.utils.set_random_seed` sets.
    return np.random.uniform(-limit, limit, shape).astype(np.float32)  # noqa: NPY002


class Linear(layers.Layer):  # type: ignore[misc]
    """A Dense layer over the last axis, as a single matrix product."""

    def __init__(
        self, inputs: int, outputs: int, *, silent: bool = False, dtype: str | None = None
    ) -> None:
        super().__init__(dtype=dtype)
        self.kernel = self.add_weight(
            (outputs, inputs), "zeros" if silent else glorot, name="kernel"
        )
        self.bias = self.add_weight((outputs,), "zeros")
        self.built = True

    def call(self, x: Tensor) -> Tensor:
        rows = ops.reshape(x, (-1, x.shape[-1]))
        if rows.shape[0] > _FEW_ROWS:
            rows = ops.matmul(rows, ops.transpose(self.kernel)) + self.bias
        else:  # XLA on a CPU repacks the right-hand side of every product, so that is the small one
            rows = ops.transpose(ops.matmul(self.kernel, ops.transpose(rows)) + self.bias[:, None])
        return ops.reshape(rows, (*x.shape[:-1], self.bias.shape[0]))


def norm(width: int) -> layers.Layer:
    layer = layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, None, width))
    return layer
