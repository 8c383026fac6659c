"""Sorts the rows of a file into groups, and into the order in which they need a look."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from molxlate.api.evaluate import ambiguous_id, label_rows, refuse_lost_zeros
from molxlate.app.rows import Prediction
from molxlate.chem.scores import first_wrong_layer
from molxlate.results.reading import Kind

FAILED, READ, RIGHT, UNLABELLED = "failed", "read", "right", "no label"
WITHHELD = "withheld"


@dataclass(frozen=True)
class Triage:
    """Rows are known by their places in the file, from 0."""

    # Each row's: one of those above, its kind, or "wrong" and the first wrong layer.
    groups: list[str]
    by_confidence: list[int]  # withheld guesses, failures, answers: each least confident first
    by_need: list[int]  # the groups take turns, so that none crowds out the others
    missing: int  # labels with no row


def read_labels(path: Path) -> dict[str, str]:
    labels: dict[str, str] = {}
    for line, image_id, inchi in label_rows(path):
        if labels.setdefault(image_id, inchi) != inchi:
            raise ambiguous_id(path, line, image_id)
    return labels


def label_of(row: Prediction, labels: Mapping[str, str]) -> str:
    return labels.get(normalize("NFC", row.image_id), "")


def triage(rows: Iterable[Prediction], labels: Mapping[str, str]) -> Triage:
    groups, ranks, unlabelled = [], [], []
    answered: dict[str, int] = {}  # a hash of the InChI given for each labelled id
    for row in rows:
        label = label_of(row, labels)
        if labels and not label:
            unlabelled.append(row.image_id)
        answer = hash(row.inchi)
        if label and answered.setdefault(normalize("NFC", row.image_id), answer) != answer:
            raise ValueError(
                f"{row.image_id} appears again with another InChI, so it is not clear which row "
                "its label is for: give the rows different ids, or leave that label out"
            )
        groups.append(_group(row, label, labelled=bool(labels)))
        ranks.append(_rank(row))
    missing = [image_id for image_id in labels if image_id not in answered]
    refuse_lost_zeros(missing, unlabelled)
    if unlabelled and not answered:
        raise ValueError(
            "the predictions and the labels share no image_id: "
            f"they begin with {unlabelled[0]!r} and {missing[0]!r}"
        )

    by_confidence = sorted(range(len(groups)), key=ranks.__getitem__)
    seen = Counter({RIGHT: len(groups)})  # rows that match their labels come last
    turns = [0] * len(groups)
    for place in by_confidence:
        # Withheld guesses head the queue of the read rows, so that no surer row goes before one.
        queue = READ if groups[place] == WITHHELD else groups[place]
        turns[place] = seen[queue]
        seen[queue] += 1
    return Triage(groups, by_confidence, sorted(by_confidence, key=turns.__getitem__), len(missing))


def _is_generic(row: Prediction) -> bool:
    """In a document, a Markush structure or a fragment is a result, though it has no InChI."""
    return bool(row.place and row.place.kind in (Kind.MARKUSH, Kind.FRAGMENT) and not row.error)


def _rank(row: Prediction) -> float:
    """A withheld guess comes even before a failure: only a look can make an answer of it."""
    if row.withheld:
        return (row.confidence or 0.0) - 3
    return (row.confidence or 0.0) if row.inchi or _is_generic(row) else -1.0


def _group(row: Prediction, label: str, *, labelled: bool) -> str:
    if row.place and _is_generic(row):
        return row.place.kind
    if not row.inchi:
        return WITHHELD if row.withheld else FAILED
    if not label:
        return UNLABELLED if labelled else READ
    return RIGHT if row.inchi == label else f"wrong {first_wrong_layer(row.inchi, label)}"
