"""Convolutional blocks over ink maps, as Keras functions. Weights are stored under their names.

B is the batch, H and W are pixels, and C is channels.
"""

from functools import partial
from typing import Any

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import glorot

_Conv2D = partial(layers.Conv2D, kernel_initializer=glorot)


def ink_input(height: int | None = None) -> tuple[Tensor, Tensor]:
    ink = keras.Input((height, None, 1), name="ink")
    # The square root lifts hairlines, which shrinking leaves faint.
    # ONNX Runtime multiplies thirty times slower while the last axis has a length of one.
    return ink, ops.expand_dims(ops.sqrt(ops.squeeze(ink, -1) * (1 / 255)), -1)


def conv(
    x: Tensor, name: str, width: int, size: Any = 3, *, relu: bool = True, **options: Any
) -> Tensor:
    x = _Conv2D(width, size, use_bias=False, name=name, **{"padding": "same", **options})(x)
    gamma = "ones" if relu else "zeros"
    x = layers.BatchNormalization(momentum=0.97, gamma_initializer=gamma, name=f"{name}_norm")(x)
    return layers.ReLU()(x) if relu else x


def halve(x: Tensor, name: str, width: int, size: int = 3, strides: Any = 2) -> Tensor:
    # Fixed padding, unlike "same", does not depend on the image's size: it exports as a constant.
    return conv(layers.ZeroPadding2D(1)(x), name, width, size, strides=strides, padding="valid")


def residual(x: Tensor, name: str) -> Tensor:
    width = x.shape[-1]
    return layers.ReLU()(x + conv(conv(x, f"{name}_a", width), f"{name}_b", width, relu=False))


def merge(fine: Tensor, coarse: Tensor, name: str) -> Tensor:
    width = fine.shape[-1]
    spread = _Conv2D(4 * width, 1, name=f"{name}_up")(coarse)
    return conv(fine + DepthToSpace()(spread), f"{name}_out", width)


class DepthToSpace(layers.Layer):  # type: ignore[misc]
    """(B, H, W, 4C) to (B, 2H, 2W, C): a learned doubling that costs only a copy."""

    def call(self, x: Tensor) -> Tensor:
        (_, height, width, _), channels = ops.shape(x), x.shape[-1] // 4
        x = ops.transpose(ops.reshape(x, (-1, width, 2, 2 * channels)), (0, 2, 1, 3))
        return ops.reshape(x, (-1, 2 * height, 2 * width, channels))

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return shape[0], *(side and 2 * side for side in shape[1:3]), shape[3] // 4


def head(x: Tensor, width: int, name: str, bias: float = 0) -> Tensor:
    start = keras.initializers.Constant(bias)
    return _Conv2D(width, 1, bias_initializer=start, dtype="float32", name=name)(x)
