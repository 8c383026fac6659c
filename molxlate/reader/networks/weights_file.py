"""The Keras weights of the reader's four networks, in one file."""

from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.names import named_variables
from molxlate.reader.classes import class_indices, select
from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.vocabulary import CLASSES

WEIGHTS = "weights.npz"
_NEW_CLASS_BIAS = -10.0  # a class that is added starts out too unlikely to change an answer


def save_weights(
    networks: Networks, folder: Path, instead: checkpoint.NamedArrays | None = None
) -> None:
    """With their manifest. `instead` holds other values for some, such as a moving average.

    Kernels are stored at half precision; statistics, which can be tiny, are not.
    """
    weights = {**checkpoint.values(named_variables(networks)), **(instead or {})}
    arrays = {n: w.astype(np.float16 if w.ndim > 1 else np.float32) for n, w in weights.items()}
    networks.manifest.save(folder)
    checkpoint.save(folder / WEIGHTS, {"model": networks.name}, model=arrays)


def folder_of(source: Path) -> Path:
    """Weights are named by their run, or by one of its files, such as its checkpoint."""
    return source.parent if source.is_file() else source


def load_networks(source: Path) -> Networks:
    """The four networks, as the folder's manifest describes them."""
    return load_weights(Networks(ReaderManifest.load(folder_of(source))), source)


def load_weights(networks: Networks, folder: Path) -> Networks:
    """Into networks built from the folder's manifest, or from that with the current classes.

    In place of a run's folder, one of its files may be named.
    """
    path = folder if folder.is_file() else folder / WEIGHTS
    stored = ReaderManifest.load(path.parent)
    if not path.is_file():
        raise FileNotFoundError(
            f"{folder} holds no {path.name}: give a run of `molxlate train-reader`"
        )
    variables = named_variables(networks)
    if networks.manifest == stored:
        arrays = checkpoint.load_group(path, "model", variables)
    elif networks.manifest == stored.with_current_classes():
        arrays = _with_current_classes(load_networks(folder))
    else:
        own, theirs = networks.manifest.to_json(), stored.to_json()
        raise ValueError(
            f"{folder} holds a reader with other {', '.join(n for n in own if own[n] != theirs[n])}"
            ": build the networks from its manifest"
        )
    checkpoint.assign(variables, {name: array.astype(np.float32) for name, array in arrays.items()})
    return networks


def _with_current_classes(networks: Networks) -> dict[str, np.ndarray]:
    """Its weights, with each output layer's columns rearranged."""
    arrays = checkpoint.values(named_variables(networks))
    layers = {output: f"linker/{output}" for output in CLASSES} | {"alphabet": "speller/letters"}
    for output, indices in class_indices(networks.manifest).items():
        for weight, absent in (("kernel", 0), ("bias", _NEW_CLASS_BIAS)):
            name = f"{layers[output]}/{weight}"
            arrays[name] = select(arrays[name], indices, absent)
    return arrays
