"""Settings from YAML or Python into a frozen dataclass, with every mistake named."""

import csv
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from numbers import Real
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import yaml

Settings = TypeVar("Settings")
_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text, if need be in quotes",
}


class _Loader(yaml.SafeLoader):
    """YAML's own loader lets the last of two equal keys win, silently."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        for key, times in Counter(_plain(key.value) for key, _ in node.value).items():
            if times > 1:
                raise yaml.YAMLError(f"{key} is given twice")
        return {_plain(key): value for key, value in super().construct_mapping(node, deep).items()}


def _plain(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def read_settings(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file. Keys may be in any case, with hyphens or spaces."""
    try:
        settings = yaml.load(path.read_bytes(), _Loader) or {}  # every line may be a comment
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise ValueError(
            f"{path} must hold lines such as `steps: 1000`, with a space after the colon"
        )
    return settings


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """From texts such as `width=256`, as typed on a command line."""
    settings: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise ValueError(f"a setting is given as NAME=VALUE, not as {pair}")
        if value.startswith("{"):
            items = _list(value.strip("{}"))
            settings[_plain(name)] = parse_settings(re.sub(r":\s*", "=", item) for item in items)
        else:
            settings[_plain(name)] = _list(value) if value.startswith("[") else value
    return settings


def _list(text: str) -> list[str]:
    """Numbers may be parted by spaces. Other items are parted by commas, and may be quoted."""
    inner = text.strip("[]")
    if re.fullmatch(r"[\d\s,]*", inner):
        return inner.replace(",", " ").split()
    return [item.strip() for item in next(csv.reader([inner], skipinitialspace=True))]


def updated(base: Settings, changes: Mapping[str, Any], also: Sequence[str] = ()) -> Settings:
    """A copy of a dataclass with checked changes. `also` are names that the caller has handled."""
    kinds = get_type_hints(type(base))
    check_names(changes, [*kinds, *also])
    values = {name: checked(name, value, kinds[name]) for name, value in changes.items()}
    return replace(base, **values)  # type: ignore[type-var]


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            close = get_close_matches(name, known, n=1)
            close = close or [word for word in name.split("_") if word in known]  # learning_rate
            advice = (
                f"did you mean {close[0]}?" if close else f"the settings are {', '.join(known)}"
            )
            raise ValueError(f"there is no setting {name}: {advice}")


def checked(name: str, value: Any, kind: Any) -> Any:
    """The value as the type `kind`, however it was typed."""
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        if (word := str(value).strip().lower()) in choices:
            return choices[word]
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    if get_origin(kind) is tuple:
        if value is None:  # a key with nothing under it
            return ()
        if not isinstance(value, list | tuple):
            raise ValueError(f"{name} must be a list in square brackets, not {value!r}")
        return tuple(checked(name, item, get_args(kind)[0]) for item in value)
    if get_origin(kind) is dict:
        if not isinstance(value, Mapping | None):
            raise ValueError(f"{name} must be pairs such as {{name: 1}}, not {value!r}")
        pairs = (value or {}).items()
        return {_plain(key): checked(f"{name}: {key}", v, get_args(kind)[1]) for key, v in pairs}
    if kind is str and isinstance(value, str | os.PathLike | None):
        return os.fspath(value or "")
    if kind is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    if kind in (int, float) and isinstance(value, str | Real) and not isinstance(value, bool):
        with suppress(ValueError):
            number = float(value)  # YAML takes 1e-3 for text
            if math.isfinite(number) and kind(number) == number:
                return kind(number)
    raise ValueError(f"{name} must be {_WORDS[kind]}, not {value!r}")


def at_least(least: int, config: object, *names: str) -> None:
    for name in names:
        if getattr(config, name) < least:
            raise ValueError(f"{name} must be at least {least}, not {getattr(config, name)}")


def shares(config: object, *names: str) -> None:
    for name in names:
        if not 0 <= getattr(config, name) < 1:
            raise ValueError(f"{name} must be from 0 to below 1, not {getattr(config, name)}")
