"""How good an embedding is: against people's ratings of sentences, and against fingerprints."""

import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from rdkit import DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from molxlate.core.paths import StrPath
from molxlate.io.tables import Header, read_table, split_rows
from molxlate.studies.embed.embedder import Embedder, Vectors
from molxlate.studies.embed.neighbours import top
from molxlate.studies.metrics import angles_among, spearman
from molxlate.studies.molecules import Molecules, listed
from molxlate.studies.texts import read_text
from molxlate.synth.molecules import parse

RatedPair: TypeAlias = tuple[str, str, float]


class Similarity(NamedTuple):
    """Spearman's correlation of each cosine with the ratings."""

    pairs: int
    trained: float
    untrained: float
    tf_idf: float
    angle: float  # the mean between any two sentences, in degrees

    def __str__(self) -> str:
        return (
            f"Spearman on {self.pairs:,} pairs: {self.trained:.3f}; "
            f"untrained {self.untrained:.3f}, TF-IDF {self.tf_idf:.3f}. "
            f"Two sentences are {self.angle:.1f} degrees apart on average"
        )


class Overlap(NamedTuple):
    """The share of a molecule's nearest neighbours that are also its nearest by fingerprint."""

    molecules: int
    neighbours: int
    trained: float
    untrained: float

    def __str__(self) -> str:
        return (
            f"Of the {self.neighbours} nearest among {self.molecules:,} molecules, "
            f"{self.trained:.1%} are also the nearest by Morgan fingerprint; untrained "
            f"{self.untrained:.1%}, by chance {self.neighbours / (self.molecules - 1):.1%}"
        )


def judge_sentences(embedder: Embedder, pairs: StrPath | Iterable[RatedPair]) -> Similarity:
    rated = read_rated(Path(pairs)) if isinstance(pairs, str | PathLike) else list(pairs)
    if len(rated) < 2:
        raise ValueError("a correlation needs at least two rated pairs")
    texts, ratings = [text for pair in rated for text in pair[:2]], [pair[2] for pair in rated]
    vectors, untrained = embedder.embed(texts), _untrained(embedder).embed(texts)
    cosines = [np.sum(own[::2] * own[1::2], axis=1) for own in (vectors, untrained)]
    trained, before, tf_idf = (spearman(own, ratings) for own in (*cosines, tf_idf_cosines(texts)))
    return Similarity(len(rated), trained, before, tf_idf, float(angles_among(vectors).mean()))


def _untrained(embedder: Embedder) -> Embedder:
    return Embedder.untrained(embedder.config, embedder.tokenizer, embedder.network.idf)


def tf_idf_cosines(texts: Sequence[str]) -> list[float]:
    """Of the first text with the second, and so on. Words are weighted by these texts alone."""
    counts = [Counter(re.findall(r"\w+", text.casefold())) for text in texts]
    found_in = Counter(word for own in counts for word in own)
    idf = {word: 1 + math.log((1 + len(texts)) / (1 + n)) for word, n in found_in.items()}
    weights = [{word: n * idf[word] for word, n in own.items()} for own in counts]
    return [
        sum(weight * second.get(word, 0) for word, weight in first.items())
        / (math.hypot(*first.values()) * math.hypot(*second.values()) or 1)
        for first, second in zip(weights[::2], weights[1::2], strict=True)
    ]


def read_rated(path: Path) -> list[RatedPair]:
    """A table of `sentence1`, `sentence2` and `score`; or just those, as STS has no header."""
    text = read_text(path)
    if re.search(r"sentence[ _-]?1", text[:2000], re.IGNORECASE):
        rows: Iterable[Sequence[Any]] = read_table(path, "sentence1", "sentence2", "score")
    else:
        rows = _bare_rows(text, path)
    pairs = []
    for line, *cells in rows:
        try:
            first, second, rating = cells
            if not (first and second and math.isfinite(number := float(rating.replace(",", ".")))):
                raise ValueError
        except ValueError:
            raise ValueError(
                f"{path}, line {line}: {cells!r:.120} is not two sentences and a rating; "
                "a header must name sentence1, sentence2 and score"
            ) from None
        pairs.append((first, second, number))
    return pairs


def _bare_rows(text: str, path: Path) -> Iterator[Sequence[Any]]:
    """The delimiter is what stands before the last rating."""
    last = re.search(r"""([,;\t]) *"?-?\d+([.,]\d+)?"?[,;\s]*$""", text.strip()[-200:])
    header = Header(0, last[1] if last else ",", [])
    for line, row in split_rows(path, io.StringIO(text), header, "is a quote missing?"):
        if cells := [cell.strip() for cell in row if cell.strip()]:
            yield line, *cells


def judge_molecules(
    embedder: Embedder, library: Molecules, *, limit: int = 10_000, neighbours: int = 10
) -> Overlap:
    """Among the first `limit` molecules, for up to 500 of them. Morgan: radius 2, 2,048 bits."""
    if embedder.config.kind == "text":
        raise ValueError("this run was trained on text, not on molecules")
    given = listed(library, limit)
    written = {own: text for own, text in zip(embedder.cleaned(given), given, strict=True) if own}
    if len(clean := list(written)) <= neighbours:
        raise ValueError(f"the list needs more than {neighbours} different molecules")
    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    # From the list's own spelling, as RDKit cannot read every InChI that it writes.
    fingerprints = [morgan.GetFingerprint(parse(text)) for text in written.values()]
    queries = range(0, len(clean), math.ceil(len(clean) / 500))

    def around(query: int, similarities: Sequence[float]) -> set[int]:
        return set(
            [other for other in top(similarities, neighbours + 1) if other != query][:neighbours]
        )

    truth = [
        around(n, DataStructs.BulkTanimotoSimilarity(fingerprints[n], fingerprints))
        for n in queries
    ]

    def overlap(vectors: Vectors) -> float:
        found = (around(n, vectors @ vectors[n]) for n in queries)
        shared = [len(own & true) for own, true in zip(found, truth, strict=True)]
        return float(np.mean(shared)) / neighbours

    trained, untrained = (overlap(own.vectors(clean)) for own in (embedder, _untrained(embedder)))
    return Overlap(len(clean), neighbours, trained, untrained)
