"""The best weights of a run."""

from pathlib import Path
from typing import Any

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.names import named_variables

BEST = "best.npz"


def load_best(model: keras.Model, folder: Path) -> dict[str, Any]:
    """Put a run's best weights in a built model.

    Returns their header, with "step", "measures" and "weights": "latest", "ema" or "average".
    """
    path = Path(folder, BEST)
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} holds no {BEST}: give a run that has trained as far as its first checkpoint"
        )
    checkpoint.restore(path, "model", named_variables(model))
    return checkpoint.load_header(path)
