"""Reranking: the reader proposes candidates, and a second model scores them."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from molxlate.core.paths import StrPath
from molxlate.reader.folder import open_reader, reader_identity
from molxlate.results.model import BatchModel, Draft, Model
from molxlate.results.options import Options
from molxlate.results.reading import LOW_CONFIDENCE, Reading
from molxlate.translator.answers import reading_of
from molxlate.translator.canvas import Size
from molxlate.translator.drafts import Drafter
from molxlate.translator.preparation import LATEST, Preparation
from molxlate.translator.translator import Translator, canvases_of

# Added to each of the scorer's probabilities. Where all are near zero, as on a drawing
# unlike its training data, the reader's order stands.
_SMOOTHING = 0.02


class BaseReranker(BatchModel):
    """The reader in the folder `reader`, or the shipped one, and a scorer of its candidates.

    `scorer` is its fingerprint. It is given each picture on canvases of these `sizes`.
    """

    def __init__(
        self,
        reader: StrPath | None,
        scorer: str,
        sizes: tuple[Size, ...] = (),
        preparation: Preparation = LATEST,
    ) -> None:
        self._reader = Path(reader).absolute() if reader else None
        self._sizes, self.preparation = sizes, preparation
        open_reader(self._reader)  # a wrong folder should fail now
        self.fingerprint = f"{reader_identity(self._reader)['model']} reranked by {scorer}"

    @abstractmethod
    def probabilities(self, drafts: Sequence[Draft]) -> Iterable[Sequence[float]]:
        """For each draft, the scorer's probability of each of its candidates."""

    def drafter(self, options: Options) -> Callable[[], Model]:
        return partial(Drafter, self._sizes, self.preparation, partial(open_reader, self._reader))

    def finish(self, drafts: Sequence[Draft], options: Options) -> list[Reading]:
        return list(map(reranked, drafts, self.probabilities(drafts)))


class Reranker(BaseReranker):
    """With a translator as the scorer."""

    def __init__(self, translator: Translator, reader: StrPath | None = None) -> None:
        super().__init__(reader, translator.fingerprint, translator.sizes, translator.preparation)
        self._translator, self.batch_size = translator, translator.batch_size

    def probabilities(self, drafts: Sequence[Draft]) -> Iterable[Sequence[float]]:
        inchis = [[candidate.inchi for candidate in draft.candidates] for draft in drafts]
        return self._translator.probabilities(canvases_of(drafts), inchis)


def reranked(reading: Reading, probabilities: Sequence[float]) -> Reading:
    """The candidates share out the confidence that they had together, by both models' odds."""
    reading = Reading(**{field.name: getattr(reading, field.name) for field in fields(Reading)})
    before = [candidate.confidence for candidate in reading.candidates]
    after = [
        own * (probability + _SMOOTHING)
        for own, probability in zip(before, probabilities, strict=True)
    ]
    if not sum(after):
        return reading
    scale = min(1, sum(before)) / sum(after)
    weighted = (
        c._replace(confidence=w * scale) for c, w in zip(reading.candidates, after, strict=True)
    )
    candidates = sorted(
        weighted, key=lambda candidate: (not candidate.inchi, -candidate.confidence)
    )
    if candidates[0].inchi == reading.candidates[0].inchi:
        # For the competition, the reader may have had its reasons to take another than the first.
        candidates.sort(key=lambda candidate: candidate.inchi != reading.inchi)
    new = reading_of(candidates, with_molfile=candidates[0].inchi != reading.inchi)
    warnings = *(w for w in reading.warnings if w != LOW_CONFIDENCE), *new.warnings
    if new.inchi == reading.inchi:  # its atoms, bonds and layout still hold
        return replace(
            reading, confidence=new.confidence, candidates=new.candidates, warnings=warnings
        )
    return replace(new, box=reading.box, warnings=warnings, path=reading.path, frame=reading.frame)
