"""Trained runs as a model: reading, scoring candidates, and showing where it looks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.images.ink import Pixels
from molxlate.images.loading import load_ink
from molxlate.images.picture import Picture, StrPath
from molxlate.isolation import Isolated
from molxlate.models import BatchModel, GroupPairs, Model, digest_files
from molxlate.result import Draft, Reading
from molxlate.training import devices
from molxlate.training.backend import count_trainable
from molxlate.training.best import BEST
from molxlate.training.compiled import Compiled
from molxlate.translator import graphs, runs
from molxlate.translator.answers import Text, answers
from molxlate.translator.canvas import prepared
from molxlate.translator.drafts import Drafter
from molxlate.translator.examples import Batch
from molxlate.translator.tokens import END, PAD

BEAMS = 4
ROWS_A_DEVICE = 64


@dataclass(frozen=True)
class AttentionMaps:
    """Where a translator looked as it wrote each token."""

    image: Pixels  # (H, W), as it was shown
    tokens: tuple[str, ...]
    maps: NDArray[np.float32]  # (tokens, H, W); each adds up to 1


class Translator(BatchModel):
    """One run, or several as an ensemble. Pass it as `model=` to `read`, `predict` or `submit`.

    `beams=1` is greedy. `refine` runs the first run's refiner over a greedy pass, instead of beams.
    """

    def __init__(
        self,
        *folders: StrPath,
        beams: int | None = None,
        refine: bool = False,
        batch_size: int | None = None,
        precision: str = "auto",
    ) -> None:
        if not folders:
            raise ValueError("a translator needs the folder of at least one run")
        if refine and beams not in (None, 1):
            raise ValueError("the refiner takes the place of beams: ask for one or the other")
        if any(number is not None and number < 1 for number in (beams, batch_size)):
            raise ValueError("beams and batch size must be at least 1")
        self.beams = beams or (1 if refine else BEAMS)
        self.batch_size = batch_size or ROWS_A_DEVICE * devices.device_count()
        first, *_ = paths = [Path(folder) for folder in folders]
        with devices.all_devices(precision):
            self.networks, blueprints = zip(*map(runs.load_network, paths), strict=True)
            refiners = [runs.load_refiner(first, blueprints[0])] if refine else []
        self.vocabulary = blueprints[0].vocabulary
        if any(blueprint.vocabulary != self.vocabulary for blueprint in blueprints):
            raise ValueError("the runs of an ensemble must have the same vocabulary")
        self.sizes = tuple(blueprint.image_size for blueprint in blueprints)
        self.max_tokens: int = min(network.config.max_tokens for network in self.networks)

        self.parser = Isolated()
        self.trained_parameters = count_trainable([*self.networks, *refiners])
        weights = [path / BEST for path in (*paths, *[first / runs.REFINER] * refine)]
        self.fingerprint = f"{digest_files(weights)} with {self.beams} beams"
        write = partial(graphs.write, self.networks, beams=self.beams)
        if refine:
            write = partial(graphs.write_and_refine, self.networks, *refiners)
        self._write = Compiled(write, [*self.networks, *refiners], self.batch_size)
        # Every token of every candidate is held at once, so these batches are smaller.
        self._judge = Compiled(
            partial(graphs.judge, self.networks), self.networks, self.batch_size // 8 or 1
        )
        self._gaze = Compiled(partial(graphs.gaze, self.networks[0]), self.networks[:1], 1)

    def drafter(self, groups: GroupPairs) -> Callable[[], Model]:
        if groups:
            raise ValueError("a translator reads no abbreviations: groups are for the reader")
        return partial(Drafter, self.sizes)

    def finish(self, drafts: Sequence[Draft], *, competition: bool) -> list[Reading]:
        readings = answers(self.write(canvases_of(drafts)), self.parser, competition=competition)
        return [
            replace(reading, path=draft.path, frame=draft.frame)
            for draft, reading in zip(drafts, readings, strict=True)
        ]

    def write(self, batches: Sequence[Batch]) -> list[list[Text]]:
        """Each picture's raw texts, the likeliest first, from a batch for each run."""
        tokens, log_chances, _ = self._write(list(batches))
        return [
            [
                Text(self.vocabulary.decode(ids), chance, END in ids)
                for ids, chance in zip(*row, strict=True)
            ]
            for row in zip(tokens.tolist(), log_chances.tolist(), strict=True)
        ]

    def score(self, picture: Picture, inchis: Sequence[str]) -> list[float]:
        """The chance that it would write each InChI for a picture, from one parallel pass."""
        if isinstance(inchis, str):
            raise TypeError("score takes a list of InChIs")
        return self.chances(self._batches_of(picture), [inchis])[0]

    def chances(
        self, batches: Sequence[Batch], inchis: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """`score` for many pictures. A text that the model cannot write has no chance."""
        encoded = [list(map(self._ids_if_writable, own)) for own in inchis]
        longest = max((len(ids) for own in encoded for ids in own), default=1)
        half = self.max_tokens // 2  # each shape is compiled anew, so there are few
        length = half if longest <= half else self.max_tokens
        count = -(-max(1, *map(len, encoded)) // 5) * 5  # the reader gives up to five
        tokens = np.full((len(encoded), count, length), PAD, np.int32)
        for rows, own in zip(tokens, encoded, strict=True):
            for row, ids in zip(rows, own, strict=False):
                row[: len(ids)] = ids
        chances = np.exp(self._judge(list(batches), tokens)) * tokens.any(axis=-1)
        return [row[: len(own)] for row, own in zip(chances.tolist(), encoded, strict=True)]

    def attention(self, picture: Picture) -> AttentionMaps:
        """The first run's cross-attention in its last layer, over all heads, for the best text."""
        batches = self._batches_of(picture)
        tokens = self._write(batches).tokens[:, 0]
        weights, points = (array[0] for array in self._gaze(batches[0], tokens))
        image, written = batches[0]["image"][0], tokens[0] > END
        columns, rows = np.clip(points.astype(int), 0, np.array(image.shape[::-1]) - 1).T
        maps = np.zeros((written.sum(), *image.shape), np.float32)
        for heat, own in zip(maps, weights[written], strict=True):
            np.add.at(heat, (rows, columns), own)
            heat[:] = cv2.GaussianBlur(heat, (0, 0), self.networks[0].trunk.stride / 2.5)
            heat /= heat.sum()
        names = tuple(self.vocabulary.tokens[token] for token in tokens[0][written])
        return AttentionMaps(image, names, maps)

    def _ids_if_writable(self, text: str) -> list[int]:
        try:
            ids = self.vocabulary.encode(text)
        except ValueError:
            return []
        return ids if len(ids) <= self.max_tokens else []

    def _batches_of(self, picture: Picture) -> list[Batch]:
        ink = load_ink(picture)
        return [{"image": prepared(ink, size)[None]} for size in self.sizes]


def canvases_of(drafts: Sequence[Draft]) -> list[Batch]:
    """A batch for each run."""
    return [{"image": np.stack(own)} for own in zip(*(d.canvases for d in drafts), strict=True)]
