"""The reader's Keras weights, in one file."""

from pathlib import Path

import numpy as np

from molxlate.reader.network import Networks
from molxlate.training import checkpoint

WEIGHTS = "weights.npz"


def save_weights(networks: Networks, folder: Path) -> None:
    """Kernels are stored at half precision; statistics, which can be tiny, are not."""
    arrays = [
        np.asarray(w, np.float16 if w.ndim > 1 else np.float32) for w in networks.get_weights()
    ]
    checkpoint.save(folder / WEIGHTS, {"model": "reader"}, model=arrays)


def load_weights(networks: Networks, folder: Path) -> Networks:
    path = folder / WEIGHTS
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} holds no {WEIGHTS}: give a run of `molxlate train-reader`"
        )
    arrays = checkpoint.load(path)[1].get("model", ())
    if [array.shape for array in arrays] != [tuple(weight.shape) for weight in networks.weights]:
        raise ValueError(f"{path} holds the weights of another model, or of another version")
    networks.set_weights([array.astype(np.float32) for array in arrays])
    return networks
