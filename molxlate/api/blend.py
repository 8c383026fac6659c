"""Several submissions to one, by least expected distance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from molxlate.api.evaluate import ambiguous_id, refuse_lost_zeros
from molxlate.api.submit import INCHI_FORM, write_submission
from molxlate.chem.consensus import expected_distances
from molxlate.chem.scores import is_valid
from molxlate.core.competition import FALLBACK_INCHI
from molxlate.core.paths import StrPath, one_or_many
from molxlate.io.locks import claimed
from molxlate.io.tables import read_rows
from molxlate.parallel.isolation import Isolated


@dataclass(frozen=True)
class BlendSummary:
    rows: int
    disputed: int  # rows on which the files' answers differ
    tied: int  # those of them that the distances did not settle
    unanswered: int  # by every file, so that they hold the fallback InChI

    def __str__(self) -> str:
        return (
            f"{self.rows:,} rows; the files' answers differ on {self.disputed:,}, {self.tied:,} "
            f"of them tied; the fallback InChI stands for {self.unanswered:,} that none answers"
        )


def blend(
    submissions: Sequence[StrPath],
    output: StrPath,
    *,
    weights: Sequence[float] | None = None,
    sample: StrPath | None = None,
    workers: int | None = None,
) -> BlendSummary:
    """Write, for each image, the answer whose weighted distance from all the answers is least.

    A tie goes to a valid InChI, and then to the earlier file. The fallback InChI is no answer, nor
    is a cell without the form of an InChI. Rows are in the order of `sample`, or of the first file.
    """
    paths, output = list(map(Path, one_or_many(submissions))), Path(output)
    weights = [1.0] * len(paths) if weights is None else weights
    if len(paths) < 2:
        raise ValueError("a blend needs at least two submissions")
    if len(weights) != len(paths) or not all(0 < weight < math.inf for weight in weights):
        raise ValueError(f"give a weight above 0 for each of the {len(paths)} files, or for none")
    if output.suffix.lower() != ".csv":
        raise ValueError(f"{output}: a submission's name must end in .csv")
    order, parser = Path(sample) if sample else paths[0], Isolated(workers)
    with claimed(output, inputs=[order, *paths]):
        places: dict[str, int] = {}
        for row in read_rows(order):
            places.setdefault(row.image_id, len(places))
        columns: list[list[str]] = []  # (files, images)
        for path in paths:
            columns.append(_answers(path, order, places, columns))
        chosen, ties, disputed = [], {}, 0
        for place, texts in enumerate(zip(*columns, strict=True)):
            best = list({*texts} - {""})
            if len(best) > 1:
                best, disputed = _nearest(texts, weights), disputed + 1
            if len(best) > 1:
                ties[place] = best
            chosen.append(best[0] if best else "")
        _prefer_valid(chosen, ties, parser)
        unanswered = write_submission(output, list(places), chosen)
    return BlendSummary(len(places), disputed, len(ties), unanswered)


def _answers(
    path: Path, order: Path, places: dict[str, int], earlier: list[list[str]]
) -> list[str]:
    """A file's InChIs at their ids' places, with "" for no answer."""
    column: list[str | None] = [None] * len(places)
    others, has_inchi = [], False
    for line, image_id, cell in read_rows(path):
        if (place := places.get(image_id)) is None:
            others.append(image_id)
            continue
        is_inchi = bool(INCHI_FORM.fullmatch(cell))
        text, has_inchi = cell if is_inchi and cell != FALLBACK_INCHI else "", has_inchi or is_inchi
        if column[place] not in (None, text):
            raise ambiguous_id(path, line, image_id)
        # Files mostly agree, so sharing the earlier string saves most of the memory.
        column[place] = next((own[place] for own in earlier if own[place] == text), text)
    missing = [image_id for image_id, text in zip(places, column, strict=True) if text is None]
    if missing or others:
        refuse_lost_zeros(missing, others)
        faults = (("lacks", missing), ("adds", others))
        how = " and ".join(f"{verb} {len(ids):,}, such as {ids[0]}" for verb, ids in faults if ids)
        raise ValueError(f"{path} has other ids than {order}: it {how}")
    if not has_inchi:
        raise ValueError(f"{path} holds no InChI")
    return [text or "" for text in column]


def _nearest(texts: Sequence[str], weights: Sequence[float]) -> list[str]:
    """The answers of least expected distance, in the files' order."""
    totals: dict[str, float] = {}
    for text, weight in zip(texts, weights, strict=True):
        if text:
            totals[text] = totals.get(text, 0) + weight
    distances = expected_distances(list(totals.items()))
    least = min(distances)
    return [text for text, own in zip(totals, distances, strict=True) if math.isclose(own, least)]


def _prefer_valid(chosen: list[str], ties: dict[int, list[str]], parser: Isolated) -> None:
    """Choose each tie's first valid text, if it has one. Parsing is slow, so it stops at that."""
    while ties:
        validity = parser.map(is_valid, [texts[0] for texts in ties.values()])
        left = {}
        for (place, texts), is_sound in zip(ties.items(), validity, strict=True):
            if is_sound:
                chosen[place] = texts[0]
            elif len(texts) > 1:
                left[place] = texts[1:]
        ties = left
