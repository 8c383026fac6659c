"""Keras, on the backend that this package has chosen. Models import it from here."""

import keras
from keras import layers, ops

__all__ = ["keras", "layers", "ops"]
