"""Two models together: the reader proposes, and a judge, such as a translator, weighs."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from molxlate import models
from molxlate.images.picture import StrPath
from molxlate.result import LOW_CONFIDENCE, Draft, Reading
from molxlate.translator.answers import reading_of
from molxlate.translator.canvas import Size
from molxlate.translator.drafts import Drafter
from molxlate.translator.translator import Translator, canvases_of

# Added to each of the judge's chances. Where it believes in no candidate, as on a drawing
# unlike its training data, the reader's order stands.
_DOUBT = 0.02


class SecondOpinion(models.BatchModel):
    """The reader in the folder `reader`, or the shipped one, and a judge of its candidates.

    The judge is given each picture on canvases of these `sizes`.
    """

    def __init__(self, reader: StrPath | None, judge: str, sizes: tuple[Size, ...] = ()) -> None:
        self._reader, self._sizes = Path(reader).absolute() if reader else None, sizes
        models.load_model(self._reader)  # a wrong folder should fail now
        self.fingerprint = f"{models.identity(reader)['model']} reranked by {judge}"

    @abstractmethod
    def chances(self, drafts: Sequence[Draft]) -> Iterable[Sequence[float]]:
        """For each draft, the judge's belief in each of its candidates."""

    def drafter(self, groups: models.GroupPairs) -> Callable[[], models.Model]:
        return partial(Drafter, self._sizes, partial(models.load_model, self._reader, groups))

    def finish(self, drafts: Sequence[Draft], *, competition: bool) -> list[Reading]:
        return list(map(reranked, drafts, self.chances(drafts)))


class Reranker(SecondOpinion):
    """With a translator as the judge."""

    def __init__(self, translator: Translator, reader: StrPath | None = None) -> None:
        super().__init__(reader, translator.fingerprint, translator.sizes)
        self._translator, self.batch_size = translator, translator.batch_size

    def chances(self, drafts: Sequence[Draft]) -> Iterable[Sequence[float]]:
        inchis = [[candidate.inchi for candidate in draft.candidates] for draft in drafts]
        return self._translator.chances(canvases_of(drafts), inchis)


def reranked(reading: Reading, chances: Sequence[float]) -> Reading:
    """The candidates share out the confidence that they had together, by both models' odds."""
    reading = Reading(**{field.name: getattr(reading, field.name) for field in fields(Reading)})
    before = [candidate.confidence for candidate in reading.candidates]
    after = [own * (chance + _DOUBT) for own, chance in zip(before, chances, strict=True)]
    if not sum(after):
        return reading
    scale = min(1, sum(before)) / sum(after)
    weighed = (
        c._replace(confidence=w * scale) for c, w in zip(reading.candidates, after, strict=True)
    )
    candidates = sorted(weighed, key=lambda candidate: (not candidate.inchi, -candidate.confidence))
    if candidates[0].inchi == reading.candidates[0].inchi:
        # For the competition, the reader may have had its reasons to take another than the first.
        candidates.sort(key=lambda candidate: candidate.inchi != reading.inchi)
    new = reading_of(candidates, with_molfile=candidates[0].inchi != reading.inchi)
    warnings = [w for w in reading.warning.split("; ") if w != LOW_CONFIDENCE]
    warning = "; ".join(filter(None, [*warnings, new.warning]))
    if new.inchi == reading.inchi:  # its atoms, bonds and layout still hold
        return replace(
            reading, confidence=new.confidence, candidates=new.candidates, warning=warning
        )
    return replace(new, warning=warning, path=reading.path, frame=reading.frame)
