"""Trained runs as a model: reading, scoring candidates, and attention maps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from molxlate.core.paths import StrPath
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.images.picture import Picture
from molxlate.io.digests import digest_files
from molxlate.nn import devices
from molxlate.nn.backend import count_trainable
from molxlate.nn.best import BEST
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.parallel.isolation import Isolated
from molxlate.results.model import BatchModel, Draft, Model
from molxlate.results.options import Options
from molxlate.results.reading import Reading
from molxlate.translator.answers import Hypothesis, answers, hypotheses_of, smiles_of
from molxlate.translator.canvas import prepared
from molxlate.translator.drafts import Drafter
from molxlate.translator.folder import run_folder
from molxlate.translator.networks import build, inference
from molxlate.translator.spec import require_same_code
from molxlate.translator.tokens import END, PAD

BEAMS = 4
ROWS_A_DEVICE = 64


@dataclass(frozen=True)
class AttentionMaps:
    """A translator's cross-attention over the image, for each token that it decoded."""

    image: Pixels  # (H, W), as it was prepared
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
        first, *_ = paths = [run_folder(folder) for folder in folders]
        with devices.all_devices(precision):
            self.networks, specs = zip(*map(build.load_network, paths), strict=True)
            refiners = [build.load_refiner(first, specs[0])] if refine else []
        for path, spec in zip(paths, specs, strict=True):
            require_same_code(path, spec.config)
        self.vocabulary, self.target = specs[0].vocabulary, specs[0].config.target
        if any(spec.vocabulary != self.vocabulary for spec in specs):
            raise ValueError("the runs of an ensemble must have the same target and vocabulary")
        self.preparation = specs[0].preparation
        if any(not spec.preparation.is_compatible(self.preparation) for spec in specs):
            raise ValueError("the runs of an ensemble must have the same image preparation")
        self.sizes = tuple(spec.image_size for spec in specs)
        self.max_tokens: int = min(network.config.max_tokens for network in self.networks)

        self.parser = Isolated()
        self.trained_parameters = count_trainable([*self.networks, *refiners])
        weights = [path / BEST for path in (*paths, *[first / build.REFINER] * refine)]
        self.fingerprint = f"{digest_files(weights)} with {self.beams} beams"
        decode = partial(inference.decode, self.networks, beams=self.beams)
        if refine:
            decode = partial(inference.decode_and_refine, self.networks, *refiners)
        self._decode = Compiled(decode, [*self.networks, *refiners], self.batch_size)
        # Every token of every candidate is held at once, so these batches are smaller.
        self._score = Compiled(
            partial(inference.score, self.networks), self.networks, self.batch_size // 8 or 1
        )
        self._cross_attention = Compiled(
            partial(inference.cross_attention, self.networks[0]), self.networks[:1], 1
        )

    def drafter(self, options: Options) -> Callable[[], Model]:
        if options.groups:
            raise ValueError("a translator reads no abbreviations: groups are for the reader")
        return partial(Drafter, self.sizes, self.preparation)

    def finish(self, drafts: Sequence[Draft], options: Options) -> list[Reading]:
        readings = answers(
            self.decode(canvases_of(drafts)),
            self.parser,
            self.target,
            competition=options.competition,
        )
        return [
            replace(reading, path=draft.path, frame=draft.frame)
            for draft, reading in zip(drafts, readings, strict=True)
        ]

    def decode(self, batches: Sequence[Batch]) -> list[list[Hypothesis]]:
        """Each picture's hypotheses, the most probable first, from a batch for each run."""
        return hypotheses_of(self._decode(list(batches)), self.vocabulary)

    def score(self, picture: Picture, inchis: Sequence[str]) -> list[float]:
        """Each InChI's probability, given a picture, from one parallel pass."""
        if isinstance(inchis, str):
            raise TypeError("score takes a list of InChIs")
        return self.probabilities(self._batches_of(picture), [inchis])[0]

    def probabilities(
        self, batches: Sequence[Batch], inchis: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """`score` for many pictures. A text that its tokens cannot spell gets 0."""
        if self.target == "smiles":
            texts = iter(self.parser.map(smiles_of, [inchi for own in inchis for inchi in own]))
            inchis = [[next(texts) or "" for _ in own] for own in inchis]
        encoded = [list(map(self._encode_or_empty, own)) for own in inchis]
        longest = max((len(ids) for own in encoded for ids in own), default=1)
        half = self.max_tokens // 2  # each shape is compiled anew, so there are few
        length = half if longest <= half else self.max_tokens
        count = -(-max(1, *map(len, encoded)) // 5) * 5  # the reader gives up to five
        tokens = np.full((len(encoded), count, length), PAD, np.int32)
        for rows, own in zip(tokens, encoded, strict=True):
            for row, ids in zip(rows, own, strict=False):
                row[: len(ids)] = ids
        probabilities = np.exp(self._score(list(batches), tokens)) * tokens.any(axis=-1)
        return [row[: len(own)] for row, own in zip(probabilities.tolist(), encoded, strict=True)]

    def attention(self, picture: Picture) -> AttentionMaps:
        """The first run's cross-attention in its last layer, over all heads, for the best text."""
        batches = self._batches_of(picture)
        tokens = self._decode(batches).tokens[:, 0]
        weights, points = (array[0] for array in self._cross_attention(batches[0], tokens))
        image, is_text = batches[0]["image"][0], tokens[0] > END
        columns, rows = np.clip(points.astype(int), 0, np.array(image.shape[::-1]) - 1).T
        maps = np.zeros((is_text.sum(), *image.shape), np.float32)
        for heat, own in zip(maps, weights[is_text], strict=True):
            np.add.at(heat, (rows, columns), own)
            heat[:] = cv2.GaussianBlur(heat, (0, 0), self.networks[0].trunk.stride / 2.5)
            heat /= heat.sum()
        names = tuple(self.vocabulary.tokens[token] for token in tokens[0][is_text])
        return AttentionMaps(image, names, maps)

    def _encode_or_empty(self, text: str) -> list[int]:
        try:
            ids = self.vocabulary.encode(text)
        except ValueError:
            return []
        return ids if text and len(ids) <= self.max_tokens else []

    def _batches_of(self, picture: Picture) -> list[Batch]:
        ink = load_ink(picture)
        return [{"image": prepared(ink, size, self.preparation)[None]} for size in self.sizes]


def canvases_of(drafts: Sequence[Draft]) -> list[Batch]:
    """A batch for each run."""
    return [{"image": np.stack(own)} for own in zip(*(d.canvases for d in drafts), strict=True)]
