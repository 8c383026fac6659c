"""Stable names for a model's variables, under which they are stored.

Keras numbers its layers across the whole process, so its own paths depend on what was built
before. Here a path is made of the attributes that hold the layers, as in a PyTorch state dict:
`linker/blocks/0/qkv/kernel`. Renaming such an attribute therefore changes a stored format.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from molxlate.nn.backend import keras


def named_variables(model: keras.Model) -> dict[str, keras.Variable]:
    """In the order of `model.variables`, which is that of files that store no names."""
    paths: dict[int, str] = {}
    _add_paths(model, "", paths, set())
    return {paths[id(variable)]: variable for variable in model.variables}


def layers_of(layer: keras.Layer, prefix: str = "") -> dict[str, keras.Layer]:
    """Every layer within it, by its path."""
    found: dict[str, keras.Layer] = {}
    for name, child in _children(layer):
        found |= {prefix + name: child} | layers_of(child, f"{prefix}{name}/")
    return found


def _add_paths(layer: keras.Layer, prefix: str, paths: dict[int, str], visited: set[int]) -> None:
    """A layer that is shared keeps the first path that leads to it."""
    visited.add(id(layer))
    for name, child in _children(layer):
        if id(child) not in visited:
            _add_paths(child, f"{prefix}{name}/", paths, visited)
    attributes = {id(value): name.lstrip("_") for name, value in vars(layer).items()}
    counts = Counter[str]()
    for variable in layer.variables:
        if id(variable) not in paths:
            name = variable.name
            if re.fullmatch(r"variable(_\d+)?", name):
                name = attributes.get(id(variable), "variable")
            paths[id(variable)] = prefix + _numbered(name, counts)


def _children(layer: keras.Layer) -> Iterator[tuple[str, keras.Layer]]:
    if isinstance(layer, keras.Function | keras.Sequential):  # these have no attributes to go by
        counts = Counter[str]()
        for child in layer.layers:
            stem = re.sub(r"_\d+$", "", child.name)
            is_automatic = stem.replace("_", "") == type(child).__name__.lower()
            yield _numbered(stem if is_automatic else child.name, counts), child
        return
    for name, value in sorted(vars(layer).items()):
        if isinstance(value, keras.Layer) or not name.startswith("_"):  # not Keras's own lists
            yield from _layers_in(name.lstrip("_"), value)


def _layers_in(name: str, value: Any) -> Iterator[tuple[str, keras.Layer]]:
    if isinstance(value, keras.Layer):
        yield name, value
    elif isinstance(value, list | tuple | Mapping):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _layers_in(f"{name}/{key}", item)


def _numbered(name: str, counts: Counter[str]) -> str:
    counts[name] += 1
    return name if counts[name] == 1 else f"{name}.{counts[name]}"
