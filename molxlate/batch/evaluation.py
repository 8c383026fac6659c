"""Score a file of predictions against a file of labels."""

from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from molxlate.batch.tables import read_rows, unescape_formula
from molxlate.chem.scoring import Scores, score
from molxlate.images.picture import StrPath
from molxlate.isolation import Isolated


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


def evaluate(predictions: StrPath, labels: StrPath, *, workers: int | None = None) -> Evaluation:
    """Score two tables with the columns `image_id` and `InChI`, matching their rows by id."""
    true = _read_labels(Path(labels))
    predicted = _read_inchis(Path(predictions), labels=true)
    missing = [image_id for image_id in true if image_id not in predicted]
    unlabelled = [image_id for image_id in predicted if image_id not in true]
    _refuse_lost_zeros(missing, unlabelled)
    if predicted and len(missing) == len(true):
        raise ValueError(
            f"{predictions} and {labels} share no image_id: "
            f"they begin with {unlabelled[0]!r} and {missing[0]!r}"
        )
    scores = score(
        ((predicted.get(image_id, ""), inchi) for image_id, inchi in true.items()),
        mapper=Isolated(workers).map,
    )
    return Evaluation(**vars(scores), missing=len(missing), unlabelled=len(unlabelled))


def _read_labels(path: Path) -> dict[str, str]:
    labels = _read_inchis(path, labels={})
    if not labels:
        raise ValueError(f"{path} holds no labels")
    for image_id, inchi in labels.items():
        if not inchi.startswith("InChI="):
            raise ValueError(f"{path}: the label of {image_id} is not an InChI: {inchi!r}")
    return labels


def _read_inchis(path: Path, labels: dict[str, str]) -> dict[str, str]:
    inchis: dict[str, str] = {}
    for line, cell, inchi in read_rows(path):
        image_id = normalize("NFC", unescape_formula(cell))  # macOS splits é in file names
        if (label := labels.get(image_id)) == inchi:
            inchi = label  # most are right: holding those once saves 300 MB on a submission
        if inchis.setdefault(image_id, inchi) != inchi:
            raise ValueError(f"{path}, line {line}: {image_id} appears again, with another InChI")
    return inchis


def _refuse_lost_zeros(missing: list[str], unlabelled: list[str]) -> None:
    """Stop where a spreadsheet took ids for numbers, rather than score those rows as wrong."""
    numbers = {image_id.lstrip("0"): image_id for image_id in missing if image_id.isdigit()}
    for image_id in filter(str.isdigit, unlabelled):
        if label_id := numbers.get(image_id.lstrip("0")):
            raise ValueError(
                f"the ids {image_id} and {label_id} differ only in leading zeros, "
                "which a spreadsheet may have dropped; keep ids as text"
            )
