"""Training batches: squares cut from synthetic and real pages at any scale, and damaged afresh."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np

from molxlate.documents.finding.detector import BOND_LENGTHS
from molxlate.images.geometry import rescaled, window
from molxlate.images.ink import Pixels
from molxlate.nn.train.feed import Batch
from molxlate.synth.damage import compressed
from molxlate.synth.lists import read_molecules
from molxlate.synth.pages.blocks import BOND_LENGTH, INK, MARGIN, MARK, NO_STRUCTURE, Block
from molxlate.synth.pages.layouts import draw_page

SIDE = 256
_DRAWN_BOND_LENGTH = 38
_AGES = 0, 5, 17, 40  # a page serves several batches, so many pages apart: drawing it is costly
_REAL_SHARE = 0.375
_REAL_SCALES = 0.65, 1.25


@dataclass(frozen=True)
class Tiles:
    """Calling it gives the batch with that number."""

    molecules: Path
    batch_size: int
    seed: int = 0
    fonts: tuple[Path, ...] = ()
    real_pages: tuple[Path, ...] = ()  # model-labelled blocks, as pictures

    def __call__(self, number: int) -> Batch:
        rng, tiles = Random(f"tiles {self.seed} {number}"), []
        real = round(_REAL_SHARE * self.batch_size) if self.real_pages else 0
        for place in range(real):
            page = _stored(self, number - _AGES[place % len(_AGES)])
            tiles.append(_tile(page, _log_uniform(*_REAL_SCALES, rng), rng))
        for place in range(self.batch_size - real):
            page = _drawn(self, number // 2 - _AGES[place % len(_AGES)])
            longest = rng.choice((BOND_LENGTHS[1], 0.5 * BOND_LENGTHS[1]))
            length = _log_uniform(0.9 * BOND_LENGTHS[0], 1.1 * longest, rng)
            tiles.append(_tile(page, length / _DRAWN_BOND_LENGTH, rng))
        return {name: np.stack([tile[name] for tile in tiles]) for name in tiles[0]}


@lru_cache(maxsize=4 * max(_AGES))
def _drawn(tiles: Tiles, number: int) -> Block:
    return draw_page(_molecules(tiles.molecules), tiles.fonts, Random(f"{tiles.seed} {number}"))


@lru_cache(maxsize=2 * max(_AGES))
def _stored(tiles: Tiles, number: int) -> Block:
    path = Random(f"{tiles.seed} {number}").choice(tiles.real_pages)
    return np.asarray(cv2.imread(str(path)), np.uint8)


_molecules = lru_cache(maxsize=1)(read_molecules)


def _log_uniform(low: float, high: float, rng: Random) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _tile(page: Block, scale: float, rng: Random) -> Batch:
    """The ink, (SIDE, SIDE), its truth at half that size and its bond lengths at a quarter."""
    side = round(SIDE / scale)

    def interest(corner: list[int]) -> float:
        """Marks, and what has been mistaken for them, count for more than other ink."""
        sample = page[max(corner[1], 0) :, max(corner[0], 0) :][:side:8, :side:8]
        marked = np.count_nonzero((sample[..., MARK] > 0) & (sample[..., MARK] <= MARGIN))
        return rng.random() * math.sqrt(np.count_nonzero(sample[..., INK] > 128) + marked)

    ranges = [sorted((-side // 8, length - side + side // 8)) for length in page.shape[1::-1]]
    left, top = max(([rng.randint(*ends) for ends in ranges] for _ in range(4)), key=interest)
    ink, marks, lengths = (
        window(page[..., plane], left, top, side, side) for plane in (INK, MARK, BOND_LENGTH)
    )
    tile = {
        "ink": _damaged(ink, rng, is_drawn=marks.max() < NO_STRUCTURE),
        "marks": cv2.resize(marks, (SIDE // 2,) * 2, interpolation=cv2.INTER_NEAREST_EXACT),
        "bond_lengths": np.float32(scale)
        * cv2.resize(lengths, (SIDE // 4,) * 2, interpolation=cv2.INTER_NEAREST_EXACT),
    }
    turns = rng.choice((1, 1, 3)) if rng.random() < 0.1 else 0
    return {name: np.rot90(plane, turns) for name, plane in tile.items()}


def _damaged(ink: Pixels, rng: Random, *, is_drawn: bool) -> Pixels:
    """At the tile's size, as a scan, a coarse picture or a compressed one."""
    noise, side = np.random.default_rng(rng.getrandbits(32)), len(ink)
    if rng.random() < 0.25 and is_drawn:
        ink = np.asarray(cv2.threshold(ink, rng.uniform(60, 170), 255, 0)[1], np.uint8)
        ink.flat[noise.integers(0, ink.size, rng.choice((0, 0, 20, 300)))] = 255
    if rng.random() < 0.15 and side > 2 * SIDE:  # a PDF's hairlines are a pixel wide at any scale
        ink = np.asarray(cv2.dilate(ink, np.ones((2, 2), np.uint8)), np.uint8)
    if rng.random() < 0.15:
        ink = rescaled(ink, SIDE / side * rng.uniform(0.65, 1))
    ink = rescaled(ink, SIDE / len(ink))
    levels = 255 * (np.arange(256) / 255) ** rng.uniform(0.6, 1.3) * rng.triangular(0.4, 1, 1)
    paper = rng.uniform(0, 50) if rng.random() < 0.1 else 0
    ink = (paper + levels * (1 - paper / 255)).astype(np.uint8)[ink]
    return compressed(ink, rng, least_quality=30) if rng.random() < 0.2 else ink
