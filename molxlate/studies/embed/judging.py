"""How good an embedding is: against people's ratings of sentences, and against fingerprints."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from rdkit import DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from molxlate.images.picture import StrPath
from molxlate.studies.embed.embedder import Embedder, Vectors
from molxlate.studies.embed.searching import top
from molxlate.studies.measures import angles_among, spearman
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
    vectors, untrained = embedder.embed(texts), _before(embedder).embed(texts)
    cosines = [np.sum(own[::2] * own[1::2], axis=1) for own in (vectors, untrained)]
    trained, before, tf_idf = (spearman(own, ratings) for own in (*cosines, tf_idf_cosines(texts)))
    return Similarity(len(rated), trained, before, tf_idf, float(angles_among(vectors).mean()))


def _before(embedder: Embedder) -> Embedder:
    return Embedder.untrained(embedder.config, embedder.speller)


def tf_idf_cosines(texts: Sequence[str]) -> list[float]:
    """Of the first text with the second, and so on. Words are weighted by these texts alone."""
    counts = [Counter(re.findall(r"\w+", text.casefold())) for text in texts]
    found_in = Counter(word for own in counts for word in own)
    rarity = {word: 1 + math.log((1 + len(texts)) / (1 + n)) for word, n in found_in.items()}
    weights = [{word: n * rarity[word] for word, n in own.items()} for own in counts]
    return [
        sum(weight * second.get(word, 0) for word, weight in first.items())
        / (math.hypot(*first.values()) * math.hypot(*second.values()) or 1)
        for first, second in zip(weights[::2], weights[1::2], strict=True)
    ]


def read_rated(path: Path) -> list[RatedPair]:
    """Rows of sentence, sentence and rating, as in the STS benchmark, under a header or not."""
    text, pairs = read_text(path), []
    last = re.search(r"""([,;\t]) *"?-?\d+([.,]\d+)?"?[,;\t ]*$""", text.strip()[-200:])
    reader = csv.reader(
        io.StringIO(text), delimiter=last[1] if last else ",", skipinitialspace=True
    )
    try:
        rows = ([cell for cell in map(str.strip, row) if cell] for row in reader)
        for place, cells in enumerate(filter(None, rows)):
            if len(cells) == 3 and re.fullmatch(r"-?\d*[.,]?\d+", cells[2]):
                pairs.append((cells[0], cells[1], float(cells[2].replace(",", "."))))
            elif place or len(cells) != 3:
                raise csv.Error("a row must be two sentences and a number")
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}") from error
    return pairs


def judge_molecules(
    embedder: Embedder, library: Molecules, *, limit: int = 10_000, neighbours: int = 10
) -> Overlap:
    """Among the first `limit` molecules, for up to 500 of them. Morgan: radius 2, 2,048 bits."""
    if embedder.config.kind == "text":
        raise ValueError("this run was trained on text, not on molecules")
    clean = list(dict.fromkeys(filter(None, embedder.cleaned(listed(library, limit)))))
    if len(clean) <= neighbours:
        raise ValueError(f"the list needs more than {neighbours} different molecules")
    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    prints = [morgan.GetFingerprint(parse(molecule)) for molecule in clean]
    queries = range(0, len(clean), math.ceil(len(clean) / 500))

    def around(query: int, likeness: Sequence[float]) -> set[int]:
        return set(
            [other for other in top(likeness, neighbours + 1) if other != query][:neighbours]
        )

    truth = [around(n, DataStructs.BulkTanimotoSimilarity(prints[n], prints)) for n in queries]

    def overlap(vectors: Vectors) -> float:
        found = (around(n, vectors @ vectors[n]) for n in queries)
        shared = [len(own & true) for own, true in zip(found, truth, strict=True)]
        return float(np.mean(shared)) / neighbours

    trained, untrained = (overlap(own.vectors(clean)) for own in (embedder, _before(embedder)))
    return Overlap(len(clean), neighbours, trained, untrained)
