"""Keras, on the backend that this package has chosen. Models import it from here."""

import math
from collections.abc import Iterable
from typing import Any

import keras
from keras import layers, ops

Tensor = Any  # of whichever backend

__all__ = ["Tensor", "count_trainable", "keras", "layers", "ops"]


def count_trainable(models: Iterable[keras.Model]) -> int:
    return sum(math.prod(weight.shape) for model in models for weight in model.trainable_weights)


def rows_of(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, for rows that are not negative: on TensorFlow, `ops.take` tests each."""
    if keras.backend.backend() != "tensorflow":
        return ops.take(table, rows, axis=0)
    import tensorflow as tf

    return tf.gather(table, rows)
