"""Arrays and a JSON header in one file that is replaced whole and holds nothing executable.

Arrays come in groups. The header lists the names in each or, for a plain list, how many there are.
Format 1 had only lists, so its weights are matched to a model's by position.
"""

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
from molxlate.io.versions import NewerFormatError, StoredFormat

FORMAT = StoredFormat("format", 2)
Arrays = Sequence[NDArray[Any]]
NamedArrays = Mapping[str, NDArray[Any]]
NamedTensors = Mapping[str, Any]  # on the host or on the devices
Variables = Mapping[str, Any]  # Keras's, by name
_SHOWN = 3  # mismatches that an error names


def save(path: Path, header: Mapping[str, Any], **groups: Arrays | NamedArrays) -> None:
    arrays: dict[str, Any] = {}
    contents: dict[str, list[str] | int] = {}
    for group, members in groups.items():
        contents[group] = list(members) if isinstance(members, Mapping) else len(members)
        items = members.items() if isinstance(members, Mapping) else enumerate(members)
        arrays |= {f"{group}/{name}": array for name, array in items}
    with whole_binary_file(path) as file:
        stamped = {**header, **FORMAT.stamp({"groups": contents})}
        np.savez(file, header=json.dumps(stamped), **arrays)


def load(path: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
    """The header, and each group's arrays in the order in which they were saved."""
    with _opened(path) as (header, stored):
        return header, {
            group: [stored[f"{group}/{name}"] for name in _names(contents)]
            for group, contents in header["groups"].items()
        }


def load_header(path: Path) -> dict[str, Any]:
    with _opened(path) as (header, _):
        return header


def load_group(path: Path, group: str, variables: Variables) -> dict[str, NDArray[Any]]:
    """The array for each variable. Raises `ValueError` unless their names and shapes all agree."""
    with _opened(path) as (header, stored):
        contents = header["groups"].get(group, [])
        arrays = {name: stored[f"{group}/{name}"] for name in _names(contents)}
    if isinstance(contents, int) and contents == len(variables):
        arrays = dict(zip(variables, arrays.values(), strict=True))
    elif isinstance(contents, int):
        raise _mismatch(path, [f"{contents} arrays are stored for {len(variables)} variables"])
    faults = [f"{name} is missing" for name in variables if name not in arrays]
    for name, array in arrays.items():
        if name not in variables:
            faults.append(f"{name} is not expected")
        elif array.shape != (shape := tuple(variables[name].shape)):
            faults.append(f"{name} is {array.shape}, not {shape}")
    if faults:
        raise _mismatch(path, faults)
    return {name: arrays[name] for name in variables}


def restore(path: Path, group: str, variables: Variables) -> None:
    """Set all of the variables, or none."""
    assign(variables, load_group(path, group, variables))


def values(variables: Variables) -> dict[str, NDArray[Any]]:
    return {name: variable.numpy() for name, variable in variables.items()}


def fetched(tensors: NamedTensors) -> dict[str, NDArray[Any]]:
    return {name: np.asarray(tensor) for name, tensor in tensors.items()}


def assign(variables: Variables, arrays: NamedTensors) -> None:
    for name, variable in variables.items():
        variable.assign(arrays[name])


def _names(contents: list[str] | int) -> list[str]:
    return list(map(str, range(contents))) if isinstance(contents, int) else contents


def _mismatch(path: Path, faults: Sequence[str]) -> ValueError:
    more = f"; and {len(faults) - _SHOWN} more" if len(faults) > _SHOWN else ""
    return ValueError(
        f"{path} holds the weights of another model, or of another shape: "
        f"{'; '.join(faults[:_SHOWN])}{more}"
    )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], NpzFile]]:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as stored:
            header = json.loads(stored["header"].item())
            FORMAT.version_in(header, path)
            yield header, stored
    except NewerFormatError:
        raise
    except (AttributeError, BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a checkpoint that can be opened: {error}") from error
