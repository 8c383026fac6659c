"""Score a file of predictions against a file of labels."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from unicodedata import normalize

from molxlate.chem.scores import Scores, score
from molxlate.core.paths import StrPath
from molxlate.io.tables import read_rows, unescape_formula
from molxlate.parallel.isolation import Isolated


@dataclass(frozen=True)
class Evaluation(Scores):
    """Scores over every label, and how well the two files' ids agree."""

    missing: int  # labels with no row among the predictions; they count as wrong
    unlabelled: int  # predictions with no label; they are not scored

    def __str__(self) -> str:
        lines = [super().__str__()]
        if self.missing:
            lines.append(f"Labels missing from the predictions, counted as wrong: {self.missing:,}")
        if self.unlabelled:
            lines.append(f"Predictions with no label, not scored: {self.unlabelled:,}")
        return "\n".join(lines)


def evaluate(
    predictions: StrPath, labels: StrPath, *, workers: int | None = None, check_all: bool = False
) -> Evaluation:
    """Score two tables with the columns `image_id` and `InChI`, matching their rows by id.

    With `check_all`, every wrong answer is checked for validity, however many there are.
    """
    mapper = Isolated(workers).map
    with TemporaryFile() as store:
        match = _Match(Path(labels), store)
        scores = score(match.pairs(Path(predictions)), mapper=mapper, check_all=check_all)
    return Evaluation(**vars(scores), missing=len(match.missing), unlabelled=len(match.unlabelled))


class _Match:
    """Finds each prediction's label. Only ids are held in memory: labels wait in `store`."""

    def __init__(self, labels: Path, store: IO[bytes]) -> None:
        self._labels, self._store = labels, store
        self._places: dict[str, int] = {}
        self._offsets = array("q", [0])  # of each label in the store, and of the end of the last
        self.missing: list[str] = []
        self.unlabelled: dict[str, int] = {}  # the hash of each one's InChI
        for line, image_id, inchi in label_rows(labels):
            if (place := self._places.get(image_id)) is None:
                self._places[image_id] = len(self._places)
                self._offsets.append(self._offsets[-1] + store.write(inchi.encode()))
            elif self._label(place) == inchi:
                store.seek(self._offsets[-1])
            else:
                raise ambiguous_id(labels, line, image_id)

    def pairs(self, predictions: Path) -> Iterator[tuple[str, str]]:
        """Each label once, after its prediction or the empty string. Raises if the ids disagree."""
        seen = bytearray(len(self._places))
        hashes = array("q", [0]) * len(seen)  # of the predictions, to compare one that comes again
        for line, image_id, inchi in _rows(predictions):
            if (place := self._places.get(image_id)) is None:
                if self.unlabelled.setdefault(image_id, hash(inchi)) != hash(inchi):
                    raise ambiguous_id(predictions, line, image_id)
            elif not seen[place]:
                seen[place], hashes[place] = True, hash(inchi)
                yield inchi, self._label(place)
            elif hashes[place] != hash(inchi):
                raise ambiguous_id(predictions, line, image_id)

        self.missing = [image_id for image_id, place in self._places.items() if not seen[place]]
        refuse_lost_zeros(self.missing, self.unlabelled)
        if self.unlabelled and not any(seen):
            raise ValueError(
                f"{predictions} and {self._labels} share no image_id: "
                f"they begin with {next(iter(self.unlabelled))!r} and {self.missing[0]!r}"
            )
        for image_id in self.missing:
            yield "", self._label(self._places[image_id])

    def _label(self, place: int) -> str:
        start = self._store.seek(self._offsets[place])
        return self._store.read(self._offsets[place + 1] - start).decode()


def label_rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """The line, id and InChI of each label. There must be one at least."""
    line = 0
    for line, image_id, inchi in _rows(path):
        if not inchi.startswith("InChI="):
            raise ValueError(f"{path}: the label of {image_id} is not an InChI: {inchi!r}")
        yield line, image_id, inchi
    if not line:
        raise ValueError(f"{path} holds no labels")


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    for line, cell, inchi in read_rows(path):
        yield line, normalize("NFC", unescape_formula(cell)), inchi  # macOS splits é in file names


def ambiguous_id(path: Path, line: int, image_id: str) -> ValueError:
    return ValueError(
        f"{path}, line {line}: {image_id} appears again, with another InChI. Give each row an id "
        "of its own: a file's frames share one, and so do files of the same name"
    )


def refuse_lost_zeros(missing: list[str], unlabelled: Iterable[str]) -> None:
    """Stop where a spreadsheet took ids for numbers, rather than score those rows as wrong."""
    numbers = {image_id.lstrip("0"): image_id for image_id in missing if image_id.isdigit()}
    for image_id in filter(str.isdigit, unlabelled):
        if label_id := numbers.get(image_id.lstrip("0")):
            raise ValueError(
                f"the ids {image_id} and {label_id} differ only in leading zeros, "
                "which a spreadsheet may have dropped; keep ids as text"
            )
