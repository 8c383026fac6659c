"""An endless, seeded supply of clean drawings to train on, which can be kept on disk."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from molxlate.core.version import __version__
from molxlate.io.digests import digest, digest_json
from molxlate.io.outputs import whole_binary_file
from molxlate.synth.drawing import Drawing
from molxlate.synth.lists import read_molecules
from molxlate.synth.molecules import NATURAL, SMALL, UndrawableError, parse, sample
from molxlate.synth.styles import SHARES, Style, draw

CACHED_DRAWINGS = 200_000  # about 2 GB; past these, a cache is used again from its start
_FAVOURED = {Style.DATABASE: NATURAL, Style.HAND: SMALL}
_PATIENCE = 1000  # failures in a row before a list is given up on


def _molecules(path: Path) -> list[str]:
    return _read_once(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _read_once(path: Path, _modified: int) -> list[str]:
    molecules = read_molecules(path)
    for text in molecules[:_PATIENCE]:  # `sample` makes some up, so it would hide a useless list
        with suppress(UndrawableError):
            parse(text)
            return molecules
    raise _useless(path)


def _useless(molecules: Path) -> ValueError:
    return ValueError(f"{molecules} holds hardly any molecules that can be drawn")


def digest_file(path: Path) -> str:
    """Stands for a file's contents."""
    return _hash_once(path, path.stat().st_mtime_ns)  # a notebook may rewrite it between runs


@cache
def _hash_once(path: Path, _modified: int) -> str:
    return digest([path.read_bytes()])


@dataclass(frozen=True)
class DrawingStream:
    """Drawings come in numbered chunks of `chunk_size`."""

    molecules: Path
    chunk_size: int
    seed: int = 0
    fonts: tuple[Path, ...] = ()
    cache: Path | None = None
    shares: Mapping[Style, float] = field(default_factory=SHARES.copy)

    def identity(self) -> dict[str, Any]:
        """All that decides what is drawn."""
        return {
            "molecules": digest_file(self.molecules),
            "fonts": [digest_file(font) for font in self.fonts],
            "seed": self.seed,
            "styles": None if self.shares == SHARES else dict(self.shares),
        }

    def chunk(self, number: int) -> list[tuple[Style, Drawing]]:
        if self.cache is None:
            return self._draw(number)
        number %= CACHED_DRAWINGS // self.chunk_size
        key = digest_json([__version__, SHARES, self.chunk_size, self.identity()])
        path = self.cache / key / f"{number}.npz"
        if not path.exists():
            _save(path, self._draw(number))
        return _load(path)

    def _draw(self, number: int) -> list[tuple[Style, Drawing]]:
        rng, molecules = Random(f"draw {self.seed} {number}"), _molecules(self.molecules)
        styles = rng.choices(list(self.shares), list(self.shares.values()), k=self.chunk_size)
        return [(style, self._draw_one(molecules, style, rng)) for style in styles]

    def _draw_one(self, molecules: list[str], style: Style, rng: Random) -> Drawing:
        for _ in range(_PATIENCE):
            try:
                molecule = sample(molecules, rng, _FAVOURED.get(style, ()))
                return draw(molecule, style, rng, fonts=self.fonts, faithful=False)
            except UndrawableError:
                continue
        raise _useless(self.molecules)


def _save(path: Path, chunk: list[tuple[Style, Drawing]]) -> None:
    truths = [drawing.truth() | {"ink": style} for style, drawing in chunk]
    with whole_binary_file(path, sync=False) as file:
        np.savez_compressed(file, *(d.ink for _, d in chunk), truths=json.dumps(truths).encode())


def _load(path: Path) -> list[tuple[Style, Drawing]]:
    with np.load(path) as stored:
        return [
            (Style(truth.pop("ink")), Drawing.from_truth(stored[f"arr_{place}"], truth))
            for place, truth in enumerate(json.loads(stored["truths"].item()))
        ]
