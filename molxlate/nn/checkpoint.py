"""Arrays and a JSON header in one file that is replaced whole and holds nothing executable."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from molxlate.io.outputs import whole_binary_file

FORMAT = 1
Arrays = Sequence[NDArray[Any]]


def save(path: Path, header: Mapping[str, Any], **groups: Arrays) -> None:
    arrays: dict[str, Any] = {
        f"{name}/{place}": array for name in groups for place, array in enumerate(groups[name])
    }
    sizes = {name: len(group) for name, group in groups.items()}
    with whole_binary_file(path) as file:
        np.savez(file, header=json.dumps({**header, "format": FORMAT, "groups": sizes}), **arrays)


def load(path: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
    """The header, and each group of arrays by name."""
    with _opened(path) as (header, stored):
        return header, {
            name: [stored[f"{name}/{place}"] for place in range(size)]
            for name, size in header["groups"].items()
        }


def load_header(path: Path) -> dict[str, Any]:
    with _opened(path) as (header, _):
        return header


def assign(variables: Sequence[Any], arrays: Arrays, source: Path) -> None:
    """Put arrays from the file `source` in Keras variables: all of them, or none."""
    if [tuple(variable.shape) for variable in variables] != [array.shape for array in arrays]:
        raise ValueError(f"{source} is the checkpoint of a model of another shape")
    for variable, array in zip(variables, arrays, strict=True):
        variable.assign(array)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], NpzFile]]:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as stored:
            header = json.loads(stored["header"].item())
            if header["format"] > FORMAT:
                raise ValueError("it was written by a newer molxlate")
            yield header, stored
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a checkpoint that can be opened: {error}") from error
