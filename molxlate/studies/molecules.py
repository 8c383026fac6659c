"""Lists of molecules, and drawings of them to learn from."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from pathlib import Path
from random import Random
from typing import TypeAlias

from molxlate.core.paths import StrPath
from molxlate.synth.lists import read_entries
from molxlate.synth.molecules import UndrawableError
from molxlate.synth.pictures import MIXED, picture

Molecules: TypeAlias = StrPath | Iterable[str]  # a file, or the SMILES and InChIs themselves


def each_of(molecules: Molecules) -> Iterator[str]:
    if isinstance(molecules, str | PathLike):
        return (entry.text for entry in read_entries(Path(molecules)))
    return map(str.strip, molecules)


def listed(molecules: Molecules, limit: int) -> list[str]:
    if limit < 1:
        raise ValueError(f"limit must be at least 1, not {limit}")
    return list(islice(each_of(molecules), limit))


def drawn(seed: int, molecule: str) -> tuple[bytes, str] | None:
    """A worn drawing in any style, and its InChI."""
    try:
        png, truth = picture(molecule, MIXED, Random(seed), fonts=())
    except UndrawableError:
        return None
    return png, truth["InChI"]
