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
