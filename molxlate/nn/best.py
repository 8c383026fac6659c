"""The best weights of a run. Importing this brings neither Keras nor the loop."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from molxlate.nn import checkpoint

if TYPE_CHECKING:
    from molxlate.nn.backend import keras

BEST = "best.npz"


def load_best(model: "keras.Model", folder: Path) -> dict[str, Any]:
    """Put a run's best weights in a built model.

    Returns their header, with "step", "measures" and "weights": "latest", "ema" or "average".
    """
    from molxlate.nn.names import named_variables

    path = Path(folder, BEST)
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} holds no {BEST}: give a run that has trained as far as its first checkpoint"
        )
    checkpoint.restore(path, "model", named_variables(model))
    return checkpoint.load_header(path)
