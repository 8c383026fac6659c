"""What a reader's weights depend on: the classes of its outputs, its scale and its shapes.

A folder keeps these in reader.json, so a release may change `CURRENT` and still open older runs.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, Self, get_args

from molxlate.io.versions import StoredFormat
from molxlate.reader import vocabulary

Network = Literal["gauge", "spotter", "linker", "speller"]
NETWORKS: tuple[Network, ...] = get_args(Network)

MANIFEST = "reader.json"
# The version also stands for what no field says, such as the strides and the order of the layers.
_FORMAT = StoredFormat("molxlate reader manifest", 1)


@dataclass(frozen=True)
class ReaderManifest:
    # The classes of each output, in order. The first is the same in every reader.
    symbols: tuple[str, ...]
    charges: tuple[int, ...]
    hydrogens: tuple[int, ...]
    lost_methyls: tuple[str, ...]
    links: tuple[str, ...]
    alphabet: str  # the speller's. Its first two places are the blank and the repeat mark
    # The scale, in pixels.
    bond_length: int  # for the spotter
    strip_bond_length: int  # for the speller
    # The shapes. Widths are channels, from the finest level to the coarsest.
    gauge_widths: tuple[int, ...]
    spotter_widths: tuple[int, ...]
    speller_widths: tuple[int, ...]
    atom_width: int
    link_width: int
    blocks: int
    neighbours: int  # nearest points that the linker considers bonding each point to

    @property
    def features(self) -> int:
        """The channels that the spotter hands to the linker."""
        return self.spotter_widths[1]

    def to_json(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {}
        for name in (field.name for field in fields(cls)):
            value = stored.get(name)
            values[name] = tuple(value) if isinstance(value, list) else value
            if not _is_like(values[name], getattr(VERSION_1, name), name):
                raise ValueError(f"a reader's {name} cannot be {value!r}")
        return cls(**values)

    @staticmethod
    def load(folder: Path) -> "ReaderManifest":
        """A folder without a manifest was written before there were any."""
        if not (folder / MANIFEST).exists():
            return VERSION_1
        with _FORMAT.read(folder / MANIFEST) as stored:
            return ReaderManifest.from_json(stored)

    def save(self, folder: Path) -> None:
        _FORMAT.write(folder / MANIFEST, self.to_json())

    def with_current_classes(self) -> Self:
        classes: dict[str, Any] = {**vocabulary.CLASSES}
        return replace(self, **classes)


def _is_like(value: Any, model: Any, name: str) -> bool:
    if type(value) is not type(model) or not value:
        return False
    if name in vocabulary.CLASSES:
        fixed = 2 if name == "alphabet" else 1  # padding is class 0
        has_types = {type(item) for item in value} == {type(model[0])}
        return has_types and value[:fixed] == model[:fixed] and len(set(value)) == len(value)
    if isinstance(model, tuple):
        return len(value) == len(model) and all(_is_like(item, 1, name) for item in value)
    return bool(value > 0)


# The reader of release 0.1.0. Stored runs rely on these values: never edit them.
VERSION_1 = ReaderManifest(
    symbols=(
        *("none", "C", "N", "O", "S", "F", "Cl", "Br", "I", "P", "B", "Si", "Se", "H", "D", "T"),
        *("SO2", "CO", "CF2", "text", "attachment", "anywhere", "bracket"),
    ),
    charges=(0, 1, -1),
    hydrogens=(0, 1, 2, 3, 4),
    lost_methyls=("none", "right", "down", "left", "up"),
    links=(
        *("none", "single", "double", "triple", "aromatic", "wedge", "hash", "bold", "dashed"),
        *("wavy", "crossed", "reversed wedge", "reversed hash"),
    ),
    alphabet=" |abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
    "()[]-=≡'*·,.+⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻",
    bond_length=24,
    strip_bond_length=42,
    gauge_widths=(8, 32, 48, 64, 96),
    spotter_widths=(16, 48, 96, 128),
    speller_widths=(32, 48, 64, 128),
    atom_width=160,
    link_width=80,
    blocks=4,
    neighbours=12,
)
# A reader trained from nothing. Other shapes go here too.
CURRENT = replace(VERSION_1.with_current_classes(), bond_length=vocabulary.BOND_LENGTH)
