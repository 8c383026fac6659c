"""Phrase pairs: their tables, their folds and the submission."""

import csv
import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from molxlate.core.paths import StrPath
from molxlate.io.outputs import whole_file
from molxlate.io.tables import escape_formula, fault_in_id, read_table, unescape_formula


class Pair(NamedTuple):
    anchor: str
    target: str
    context: str = ""
    score: float = math.nan  # from 0, unrelated, to 1, the same
    id: str = ""


Pairs: TypeAlias = StrPath | Iterable[Any]


def pairs_of(source: Pairs, *, rated: bool = False) -> list[Pair]:
    """From a table of `anchor`, `target` and, if it has them, `context`, `score` and `id`.

    That is a file, a DataFrame, or rows: mappings, named tuples, or tuples in this order.
    """
    if isinstance(source, str | PathLike):
        rows = read_table(Path(source), *Pair._fields)
        pairs = [_checked(Pair(*row), f"{source}, line {line}", rated) for line, *row in rows]
    else:
        given = source.to_dict("records") if hasattr(source, "to_dict") else source
        pairs = [_checked(_pair(row, n), f"pair {n}", rated) for n, row in enumerate(given, 1)]
    if not pairs:
        raise ValueError(f"{source if isinstance(source, str | PathLike) else 'it'} holds no pairs")
    return pairs


def _pair(row: Any, place: int) -> Pair:
    named = row._asdict() if hasattr(row, "_asdict") else row
    if isinstance(named, Mapping) and {"anchor", "target"} <= named.keys():
        return Pair(**{name: named[name] for name in Pair._fields if name in named})
    if isinstance(named, tuple | list) and 2 <= len(named) <= len(Pair._fields):
        return Pair(*named)
    raise ValueError(f"pair {place} must hold an anchor and a target, but is {row!r:.60}")


def check_ids(pairs: Sequence[Pair]) -> None:
    """Those of a submission."""
    for name, times in Counter(pair.id for pair in pairs if pair.id).items():
        if cause := fault_in_id(name):
            raise ValueError(cause)
        if times > 1:
            raise ValueError(f"the id {name} is given to {times} pairs")


def _checked(pair: Pair, place: str, rated: bool) -> Pair:
    texts = {}
    for name in ("anchor", "target", "context"):
        text = getattr(pair, name)
        if not isinstance(text, str) or (name != "context" and not text.strip()):
            raise ValueError(f"{place}: the {name} is {'empty' if text == '' else 'not text'}")
        texts[name] = " ".join(unescape_formula(text).split())
    score = _score(pair.score, place) if rated else math.nan
    return Pair(**texts, score=score, id=unescape_formula(str(pair.id)))


def _score(cell: object, place: str) -> float:
    try:
        score = float(str(cell).replace(",", "."))  # below 1, a comma can only be a decimal one
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        found = "missing" if str(cell) in ("", "nan") else f"{cell!r}"
        raise ValueError(f"{place}: the score is {found}, and must be a number from 0 to 1")
    return score


def read_titles(path: StrPath) -> dict[str, str]:
    """A table of `code` and `title`, such as the Cooperative Patent Classification's."""
    titles: dict[str, str] = {}
    for line, code, title in read_table(Path(path), "code", "title"):
        if title and titles.setdefault(code.casefold(), title) != title:
            raise ValueError(f"{path}, line {line}: {code} is listed twice, with different titles")
    return titles


def folds_of(pairs: Sequence[Pair], folds: int) -> Mapping[str, int]:
    """Each anchor's fold, by its lower case. Neither a seed nor the order of rows moves it."""
    anchors = {pair.anchor.casefold() for pair in pairs}
    if len(anchors) < folds:
        raise ValueError(f"{folds} folds need as many anchors, but there are {len(anchors)}")
    dealt = sorted(anchors, key=lambda anchor: hashlib.sha256(anchor.encode()).digest())
    return {anchor: place % folds for place, anchor in enumerate(dealt)}


def write_pairs(pairs: Iterable[Pair], path: Path, inputs: Iterable[StrPath] = ()) -> None:
    _write(path, Pair._fields, pairs, inputs)


def write_submission(
    pairs: Sequence[Pair], scores: Iterable[float], path: Path, inputs: Iterable[StrPath] = ()
) -> None:
    """`id` and `score`, as the competition takes them. Pairs without ids keep their phrases."""
    names = ("id",) if all(pair.id for pair in pairs) else ("anchor", "target", "context")
    rows = (
        (*(getattr(pair, name) for name in names), f"{score:.5f}")
        for pair, score in zip(pairs, scores, strict=True)
    )
    _write(path, (*names, "score"), rows, inputs)


def _write(
    path: Path, names: Sequence[str], rows: Iterable[Sequence[object]], inputs: Iterable[StrPath]
) -> None:
    with whole_file(path, inputs=inputs) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(names)
        writer.writerows([escape_formula(str(cell)) for cell in row] for row in rows)
