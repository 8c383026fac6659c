"""Pairs laid out as the sequences that the encoder reads.

    [CLS] anchor [SEP] context or its title ; sibling anchors [SEP] target [SEP] target [SEP] ...

All targets of a sequence are scored in one pass, each with the others as its siblings. Appending
the siblings to each pair in turn would show the encoder the same, and cost a pass for each.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from zlib import crc32

import numpy as np

from molxlate.nn.train.feed import Batch
from molxlate.studies.batches import padded
from molxlate.studies.match.config import MatchConfig
from molxlate.studies.match.pairs import Pair

NO_OWNER, ANCHOR = -1, -2  # owners of tokens, besides the rows of pairs
_MOST_TITLE_TOKENS = 24


@dataclass(frozen=True)
class PhraseTokenizer:
    """A tokenizer, as far as sequences need one."""

    tokenize: Callable[[list[str]], Sequence[Sequence[int]]]
    start: int
    end: int
    pad: int


@dataclass
class TokenSequence:
    tokens: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)

    def add(self, tokens: Sequence[int], owner: int) -> None:
        self.tokens += tokens
        self.owners += [owner] * len(tokens)


class SequenceBuilder:
    def __init__(
        self,
        pairs: Sequence[Pair],
        config: MatchConfig,
        titles: Mapping[str, str],
        tokenizer: PhraseTokenizer,
    ) -> None:
        self._pairs, self._config, self._tokenizer = pairs, config, tokenizer
        self._titles = {p.context: titles.get(p.context.casefold(), p.context) for p in pairs}
        self._scores = np.nan_to_num([pair.score for pair in pairs]).astype(np.float32)
        texts = list({";", *self._titles.values(), *(text for p in pairs for text in p[:2])})
        tokenized = tokenizer.tokenize([f" {text}" for text in texts])  # as within a sentence
        self._tokens = {text: [*map(int, t)] for text, t in zip(texts, tokenized, strict=True)}
        anchors = defaultdict[str, dict[str, None]](dict)
        groups = defaultdict[object, list[int]](list)
        for row in sorted(range(len(pairs)), key=lambda row: pairs[row][:3]):
            anchor, _, context, *_ = pair = pairs[row]
            self._check(pair)
            anchors[context][anchor] = None
            key = {"none": row, "anchor": anchor, "context": (anchor, context)}[config.siblings]
            groups[key].append(row)
        self._anchors = {context: list(own) for context, own in anchors.items()}
        self._groups = list(groups.values())

    def sequences(self, seed: int) -> list[TokenSequence]:
        """Every pair once. A group's order depends on the seed, and not on the other groups."""
        return [sequence for rows in self._groups for sequence in self._group(rows, seed)]

    def alone(self, rows: Iterable[int], seed: int) -> list[TokenSequence]:
        """These pairs, each without its siblings."""
        return [sequence for row in rows for sequence in self._group([row], seed)]

    def batch(self, sequences: Sequence[TokenSequence], size: int) -> Batch:
        owners = padded([sequence.owners for sequence in sequences], size, NO_OWNER)
        tokens = [sequence.tokens for sequence in sequences]
        return {
            "tokens": padded(tokens, size, self._tokenizer.pad),
            "real": np.arange(size) < np.array([*map(len, tokens)])[:, None],
            "owners": owners,
            "scores": self._scores[owners.clip(0)],
        }

    def _check(self, pair: Pair) -> None:
        lengths = [len(self._tokens[text]) for text in pair[:2]]
        if not all(lengths) or sum(lengths) + 4 > self._config.max_tokens:
            cause = f"is longer than max_tokens, {self._config.max_tokens}"
            raise ValueError(
                f"the pair {pair.anchor[:40]!r} and {pair.target[:40]!r} "
                + (cause if all(lengths) else "has a phrase in which the encoder finds no token")
            )

    def _group(self, rows: Sequence[int], seed: int) -> Iterator[TokenSequence]:
        anchor = self._pairs[rows[0]].anchor
        rng = np.random.default_rng([seed, crc32(anchor.encode())])
        contexts = groupby(
            sorted(rng.permutation(rows).tolist(), key=self._context), key=self._context
        )
        parts = [(self._heading(anchor, context, rng), list(own)) for context, own in contexts]
        parts = [parts[place] for place in rng.permutation(len(parts))]
        # Sequences are filled evenly, so that the last target is not left without siblings.
        room = self._config.max_tokens - len(self._tokens[anchor]) - 2
        room -= min(room // 2, max(len(heading) for heading, _ in parts) + 1)
        total = sum(len(self._target(row)) + 1 for row in rows)
        yield from self._filled(anchor, parts, total / -(-total // room))

    def _filled(
        self, anchor: str, parts: Iterable[tuple[list[int], list[int]]], share: float
    ) -> Iterator[TokenSequence]:
        end, most = [self._tokenizer.end], self._config.max_tokens
        sequence, used = self._begun(anchor), 0
        for heading, rows in parts:
            headed = False
            for row in rows:
                target = self._target(row)
                needed = len(target) + 1 + (0 if headed else len(heading) + 1)
                if used and (used >= share or len(sequence.tokens) + needed > most):
                    yield sequence
                    sequence, used, headed = self._begun(anchor), 0, False
                if not headed:
                    shown = heading[: max(0, most - len(sequence.tokens) - len(target) - 2)]
                    sequence.add(shown + end * bool(shown), NO_OWNER)
                sequence.add(target + end, row)
                used, headed = used + len(target) + 1, True
        yield sequence

    def _begun(self, anchor: str) -> TokenSequence:
        sequence = TokenSequence()
        sequence.add([self._tokenizer.start, *self._tokens[anchor], self._tokenizer.end], ANCHOR)
        return sequence

    def _heading(self, anchor: str, context: str, rng: np.random.Generator) -> list[int]:
        heading = self._tokens[self._titles[context]][:_MOST_TITLE_TOKENS]
        if count := self._config.sibling_anchors:
            known = self._anchors[context]
            drawn = rng.choice(len(known), min(count + 1, len(known)), replace=False)
            for other in [known[place] for place in drawn if known[place] != anchor][:count]:
                heading += self._tokens[";"] + self._tokens[other]
        return heading

    def _context(self, row: int) -> str:
        return self._pairs[row].context

    def _target(self, row: int) -> list[int]:
        return self._tokens[self._pairs[row].target]
