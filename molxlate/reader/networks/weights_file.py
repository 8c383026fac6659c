"""The Keras weights of the reader, and of its glance, in one file each."""

from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras

WEIGHTS, GLANCE_WEIGHTS = "weights.npz", "glance.npz"
_FILES = {"reader": WEIGHTS, "glance": GLANCE_WEIGHTS}  # by the model's name


def save_weights(networks: keras.Model, folder: Path) -> None:
    """Kernels are stored at half precision; statistics, which can be tiny, are not."""
    arrays = [
        np.asarray(w, np.float16 if w.ndim > 1 else np.float32) for w in networks.get_weights()
    ]
    checkpoint.save(folder / _FILES[networks.name], {"model": networks.name}, model=arrays)


def load_weights(networks: keras.Model, folder: Path) -> keras.Model:
    path = folder / _FILES[networks.name]
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} holds no {path.name}: give a run of `molxlate train-reader`"
        )
    arrays = checkpoint.load(path)[1].get("model", ())
    if [array.shape for array in arrays] != [tuple(weight.shape) for weight in networks.weights]:
        raise ValueError(f"{path} holds the weights of another model, or of another version")
    networks.set_weights([array.astype(np.float32) for array in arrays])
    return networks
