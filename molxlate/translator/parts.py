"""The user's own parts of a translator. A run holds no code, so it knows each by its name."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from molxlate.io.digests import digest_json

Part = TypeVar("Part", bound=Callable[..., Any])

# Each setting that names a part, with the names that it takes as they are.
BUILT_IN = {
    "encoder": ("efficientnet", "t2t", "reader"),
    "transformer_encoder": ("Encoder",),
    "decoder_block": ("DecoderBlock",),
    "mask": ("causal_mask",),
    "loss": ("cross_entropy",),
}


class Registered(NamedTuple):
    part: Callable[..., Any]
    code: str  # a digest, by which a run can tell that the part was edited


REGISTRY: dict[str, Registered] = {}


def register(part: Part) -> Part:
    """Decorate a class or a function, so that a setting can name it: `config.but(mask="mine")`."""
    name = part.__name__
    if not name.isidentifier() or any(name in names for names in BUILT_IN.values()):
        raise ValueError(f"a part cannot be called {name}: give it a name of its own")
    REGISTRY[name] = Registered(part, _code_of(part))
    return part


def name_of(setting: str, value: Any) -> str:
    """The name of a part that is given by name or as itself. Raises `ValueError` if unknown."""
    name = str(getattr(value, "__name__", value)).strip()
    for built_in in BUILT_IN[setting]:
        is_ours = isinstance(value, str) or value.__module__.startswith("molxlate.")
        if name.lower() == built_in.lower() and is_ours:
            return built_in
    if name not in REGISTRY or (callable(value) and value is not REGISTRY[name].part):
        known = ", ".join([*BUILT_IN[setting], *REGISTRY])
        raise ValueError(
            f"{setting} must be one of {known}, not {name!r}: if that is your own, "
            "first run its definition, with @molxlate_utils.register above it"
        )
    return name


def chosen(name: str, built_in: Part) -> Part:
    return REGISTRY[name].part if name in REGISTRY else built_in  # type: ignore[return-value]


def _code_of(part: Callable[..., Any]) -> str:
    """Without comments or layout. In a notebook, a class has no source, but its methods have."""
    members: list[Any] = [part]
    if inspect.isclass(part):  # Python's own attributes include the line on which it was defined
        members = [m for name, m in vars(part).items() if callable(m) or name[0] != "_"]
    sources = [repr(m) for m in members if _is_plain(m)]
    for function in filter(inspect.isfunction, members):
        with suppress(OSError):  # it was typed at a prompt
            source = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
            sources.append(re.sub(r"^@.*\bregister\n", "", source))  # however it was imported
    return digest_json(sources)


def _is_plain(value: Any) -> bool:
    """Whether its repr is the same in every process. That of a function holds an address."""
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str | None)
