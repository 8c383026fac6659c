"""A list of molecules as an endless source of fresh drawings. Needs no TensorFlow."""

import itertools
import math
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np

from molxlate.core.paths import StrPath
from molxlate.images.geometry import window
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_ink
from molxlate.io.digests import digest_json
from molxlate.nn.train.feed import Batch, prefetched
from molxlate.parallel.cores import usable_cores
from molxlate.parallel.pool import ordered_map
from molxlate.synth.lists import Entry, read_entries
from molxlate.synth.molecules import parse, standard_inchi
from molxlate.synth.pictures import picture
from molxlate.synth.styles import Style
from molxlate.translator import canvas
from molxlate.translator.canvas import Size, on_canvas
from molxlate.translator.data.examples import PreparedImage
from molxlate.translator.data.manifest import checked_split
from molxlate.translator.data.splits import is_held_out
from molxlate.translator.preparation import LATEST, Preparation
from molxlate.translator.tokens import PAD, VOCABULARY

_HELD_OUT = 0.02  # of the molecules, by their InChI, however and however often they are listed
_SURVEYED = 20_000  # molecules that give the label lengths and the validation split
_SIZE_SAMPLE = 300
# Every label is padded to the limit, so a rare giant is not allowed to set it.
_USUAL_SHARE, _HEADROOM = 0.999, 1.25
_TRIES = 1000  # for each place in a batch
_SHOWN = 10  # molecules passed over that get a warning


class _Drawn(NamedTuple):
    entry: Entry
    inchi: str = ""
    drawing: Pixels | None = None
    fault: str = ""


class Synthetic:
    """Drawings in the competition's style. `passed_over` gathers causes, by line of the list."""

    def __init__(
        self,
        molecules: StrPath,
        size: Size | None = None,
        workers: int | None = None,
        preparation: Preparation = LATEST,
    ) -> None:
        self._path, self._workers = Path(molecules).resolve(), workers
        self.vocabulary, self.preparation = VOCABULARY, preparation
        self.passed_over: dict[int, str] = {}
        entries = list(read_entries(self._path))
        self._digest = digest_json([entry.text for entry in entries])
        sample = Random(0).sample(entries, min(len(entries), _SURVEYED))
        survey = list(ordered_map(_labelled, sample, chunk_size=256, workers=workers))
        if all(one.fault for one in survey):
            raise ValueError(
                f"{molecules} holds no molecule that can be read (line {survey[0].entry.line}: "
                f"{survey[0].fault}): give a list of SMILES or InChIs, or a folder of records"
            )
        labelled = list(self._usable(survey))
        lengths = np.array([len(VOCABULARY.encode(one.inchi)) for one in labelled])
        self.longest = math.ceil(_HEADROOM * np.quantile(lengths, _USUAL_SHARE, method="higher"))
        held_out = np.array([is_held_out(one.inchi, _HELD_OUT) for one in labelled])
        self._held_out = list(itertools.compress(labelled, held_out))
        self._trained = [one.entry for one in itertools.compress(labelled, ~held_out)]
        self.lengths: Sequence[int] = np.bincount(lengths[~held_out])[: self.longest + 1].tolist()

        with closing(self._drawings(self._trained[:_SIZE_SAMPLE], ahead=not size)) as drawings:
            shapes = [
                drawing.shape for _, drawing in itertools.islice(drawings, 1 if size else None)
            ]
        if not shapes:
            raise ValueError(
                f"every molecule of {molecules} is held out or cannot be drawn: give a longer list"
            )
        self.image_size = canvas.checked_size(size) if size else canvas.size_for(shapes)

    def count(self, split: str) -> int | None:
        if checked_split(split) == "train":
            return None
        return len(self._validation) if split == "validation" else 0

    def identity(self) -> dict[str, Any]:
        return {"molecules": self._digest, "image size": list(self.image_size)}

    def examples(self, split: str, limit: int | None = None) -> Iterator[PreparedImage]:
        """Training examples go round a sample of the list for ever, drawn afresh each time."""
        drawings: Iterable[tuple[_Drawn, Pixels]] = ()
        if checked_split(split) == "train":
            ahead = limit is None or limit > _SIZE_SAMPLE
            drawings = self._drawings(itertools.cycle(self._trained), ahead=ahead)
        elif split == "validation":
            drawings = self._validation
        return (
            PreparedImage(f"line-{one.entry.line}", on_canvas(drawing, self.image_size), one.inchi)
            for one, drawing in itertools.islice(drawings, limit)
        )

    def held_out_labels(self) -> set[str]:
        return {one.inchi for one in self._held_out}

    def batches(
        self, first_step: int, *, batch_size: int, seed: int, augment: bool
    ) -> Generator[Batch, None, None]:
        """Molecules are picked at random. Each drawing has its own damage; `augment` shifts it."""
        make = _BatchMaker(
            self._path,
            self._digest,
            self.image_size,
            self.preparation,
            self.longest,
            batch_size,
            seed,
            augment,
        )
        with closing(prefetched(make, first_step, self._workers or usable_cores())) as batches:
            for batch in batches:
                for line, fault in batch.pop("faults").tolist():
                    self._report(int(line), fault)
                yield batch

    @cached_property
    def _validation(self) -> list[tuple[_Drawn, Pixels]]:
        return list(self._drawings([one.entry for one in self._held_out], ahead=True))

    def _drawings(
        self, entries: Iterable[Entry], *, ahead: bool
    ) -> Generator[tuple[_Drawn, Pixels], None, None]:
        """Those that can be drawn. Workers draw `ahead`, a waste if only a few are taken."""
        draw = partial(_drawn_at, longest=self.longest, preparation=self.preparation)
        jobs = enumerate(entries)
        drawn = ordered_map(draw, jobs, chunk_size=16, workers=self._workers if ahead else 1)
        with closing(drawn):
            yield from (
                (one, one.drawing) for one in self._usable(drawn) if one.drawing is not None
            )

    def _usable(self, results: Iterable[_Drawn]) -> Iterator[_Drawn]:
        for one in results:
            if one.fault:
                self._report(one.entry.line, one.fault)
            else:
                yield one

    def _report(self, line: int, fault: str) -> None:
        if line in self.passed_over:
            return
        self.passed_over[line] = fault
        if (count := len(self.passed_over)) <= _SHOWN:
            last = "; any more are passed over without a warning" * (count == _SHOWN)
            warnings.warn(f"{self._path}, line {line} is passed over: {fault}{last}", stacklevel=1)


@dataclass(frozen=True)
class _BatchMaker:
    """Sent to a worker for every batch, so it holds the list's path and not the list."""

    path: Path
    digest: str
    size: Size
    preparation: Preparation
    longest: int
    batch_size: int
    seed: int
    augment: bool

    def __call__(self, step: int) -> Batch:
        images = np.empty((self.batch_size, *self.size), np.uint8)
        tokens = np.full((self.batch_size, self.longest), PAD, np.int32)
        faults: list[tuple[str, str]] = []
        for place in range(self.batch_size):
            rng = Random(f"{self.seed} {step} {place}")
            inchi, drawing = self._pick(rng, faults)
            image, ids = on_canvas(drawing, self.size), VOCABULARY.encode(inchi)
            images[place] = _shifted(image, rng) if self.augment else image
            tokens[place, : len(ids)] = ids
        return {"image": images, "tokens": tokens, "faults": np.array(faults, str)}

    def _pick(self, rng: Random, faults: list[tuple[str, str]]) -> tuple[str, Pixels]:
        entries = _entries(self.path, self.digest)
        for _ in range(_TRIES):
            one = _drawn(rng.choice(entries), rng, self.longest, self.preparation)
            if one.drawing is None:
                faults.append((str(one.entry.line), one.fault))
            elif not is_held_out(one.inchi, _HELD_OUT):
                return one.inchi, one.drawing
        raise ValueError(f"hardly any molecule of {self.path} can be drawn: give another list")


@lru_cache(maxsize=1)
def _entries(path: Path, digest: str) -> list[Entry]:
    entries = list(read_entries(path))
    if digest_json([entry.text for entry in entries]) != digest:
        raise ValueError(f"{path} has changed since it was opened: start again")
    return entries


def _labelled(entry: Entry, longest: float = math.inf) -> _Drawn:
    try:
        inchi = standard_inchi(parse(entry.text))
        length = len(VOCABULARY.encode(inchi))
    except ValueError as error:
        return _Drawn(entry, fault=str(error))
    if length > longest:
        return _Drawn(entry, fault=f"its label has {length} tokens, and the limit is {longest}")
    return _Drawn(entry, inchi)


def _drawn(entry: Entry, rng: Random, longest: int, preparation: Preparation) -> _Drawn:
    if (labelled := _labelled(entry, longest)).fault:
        return labelled
    try:
        png, _ = picture(entry.text, Style.COMPETITION, rng, fonts=())
        return labelled._replace(drawing=canvas.tidy_drawing(load_ink(png), preparation))
    except (ValueError, RuntimeError) as error:  # RDKit's own run to several lines
        return _Drawn(entry, fault=" ".join(str(error).split()))


def _drawn_at(job: tuple[int, Entry], longest: int, preparation: Preparation) -> _Drawn:
    return _drawn(job[1], Random(f"example {job[0]}"), longest, preparation)


def _shifted(image: Pixels, rng: Random) -> Pixels:
    """Moved a little, but not off the canvas."""
    left, top, width, height = cv2.boundingRect(image)
    right, down = (
        rng.randint(-min(before, canvas.MOST_SHIFT), min(side - before - extent, canvas.MOST_SHIFT))
        for before, extent, side in ((left, width, image.shape[1]), (top, height, image.shape[0]))
    )
    return window(image, -right, -down, image.shape[1], image.shape[0])
