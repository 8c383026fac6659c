"""Keras's own layers, built at once, so that a model has all its weights without being run."""

from typing import Any

from molxlate.training.backend import layers


def dense(inputs: int, outputs: int, activation: str | None = None, **options: Any) -> layers.Layer:
    layer = layers.Dense(outputs, activation, **options)
    layer.build((None, inputs))
    return layer


def norm(width: int) -> layers.Layer:
    layer = layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, None, width))
    return layer
