"""Scoring pairs with a trained run, or with an encoder's plain cosine."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from molxlate.core.paths import StrPath
from molxlate.nn.backend import Tensor, ops
from molxlate.nn.best import load_best
from molxlate.nn.compiled import Compiled
from molxlate.studies import runs
from molxlate.studies.batches import LONGEST, Rows, by_size, in_order, padded
from molxlate.studies.match.config import MINILM, MatchConfig
from molxlate.studies.match.encoders import ENCODER, PretrainedEncoder, encoded, load_encoder
from molxlate.studies.match.network import MatchNetwork
from molxlate.studies.match.pairs import Pairs, pairs_of
from molxlate.studies.match.sequences import SequenceBuilder
from molxlate.studies.metrics import unit

PairScores: TypeAlias = NDArray[np.float64]


class TrainedOn(NamedTuple):
    """What a run was trained on, in lower case. The fields' names are stored."""

    anchors: list[str]
    contexts: list[str]
    titles: Mapping[str, str]


def described(run: Path) -> tuple[MatchConfig, TrainedOn]:
    if (run / "fold-0").is_dir():
        raise ValueError(f"{run} holds several folds: give one of them, such as {run / 'fold-0'}")
    with runs.description(run, "match") as stored:
        return MatchConfig().but(**stored["config"]), TrainedOn(**stored["seen"])


class Scorer:
    def __init__(
        self, config: MatchConfig, encoder: PretrainedEncoder, trained_on: TrainedOn
    ) -> None:
        self.config, self.tokenizer, self.trained_on = config, encoder.phrase_tokenizer, trained_on
        self.network = MatchNetwork(config, encoder.backbone)
        self._logits = Compiled(self.network.logits, [self.network], batch_size=8)

    @classmethod
    def load(cls, run: StrPath) -> "Scorer":
        config, trained_on = described(run := Path(run))
        encoder = load_encoder(
            str(run.absolute() / ENCODER), dropout=config.dropout, with_weights=False
        )
        scorer = cls(config, encoder, trained_on)
        load_best(scorer.network, run)
        return scorer

    def score(self, pairs: Pairs) -> PairScores:
        """From 0 to 1. Siblings are taken from among these pairs."""
        pairs, config = pairs_of(pairs), self.config
        builder = SequenceBuilder(pairs, config, self.trained_on.titles, self.tokenizer)
        orders = config.orders if config.siblings != "none" or config.sibling_anchors else 1
        sequences = [sequence for order in range(orders) for sequence in builder.sequences(order)]
        sums, counts = np.zeros(len(pairs)), np.zeros(len(pairs))
        for rows, size in by_size([len(sequence.tokens) for sequence in sequences], least=16):
            batch = builder.batch([sequences[row] for row in rows], size)
            scores = (1 + np.tanh(self._logits(batch) / 2)) / 2
            owned = batch["owners"] >= 0
            np.add.at(sums, batch["owners"][owned], scores[owned])
            np.add.at(counts, batch["owners"][owned], 1)
        return sums / counts


def plain_cosines(pairs: Pairs, encoder: str = MINILM) -> PairScores:
    """The baseline: each phrase is encoded alone, and its tokens' vectors are averaged."""
    pairs, loaded = pairs_of(pairs), load_encoder(encoder)
    tokenizer, texts = loaded.phrase_tokenizer, list({text for pair in pairs for text in pair[:2]})
    tokenized = [
        [tokenizer.start, *own[: LONGEST - 2], tokenizer.end] for own in tokenizer.tokenize(texts)
    ]

    def summed(tokens: Tensor) -> Tensor:
        real = ops.not_equal(tokens, tokenizer.pad)
        x = encoded(loaded.backbone, tokens, real, ops.zeros_like(tokens))
        return ops.sum(ops.cast(x, "float32") * ops.cast(real, "float32")[..., None], axis=1)

    def embed(rows: Rows, size: int) -> PairScores:
        tokens = padded([tokenized[row] for row in rows], size, tokenizer.pad)
        return np.asarray(unit(compiled(tokens)))

    compiled = Compiled(summed, [loaded.backbone], batch_size=64)
    vectors = dict(zip(texts, in_order(by_size([*map(len, tokenized)], 8), embed), strict=True))
    return np.array([vectors[pair.anchor] @ vectors[pair.target] for pair in pairs], np.float64)
