"""Embedding with a trained run, and condensing a text to its key sentences."""

import json
from collections.abc import Iterable, Sequence
from itertools import combinations, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from molxlate.core.paths import StrPath
from molxlate.io.outputs import whole_file
from molxlate.nn.backend import Tensor, keras
from molxlate.nn.best import load_best
from molxlate.nn.compiled import Compiled
from molxlate.parallel.isolation import Isolated
from molxlate.studies import runs
from molxlate.studies.batches import by_size, padded
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.network import Autoencoder
from molxlate.studies.embed.priors import subword_vectors
from molxlate.studies.embed.tokenizer import BytePairTokenizer, cleaned, lines_of
from molxlate.studies.metrics import degrees, unit
from molxlate.studies.texts import sentences_of

Vectors = NDArray[np.float32]
_TEXTS_AT_ONCE = 8192
_MOST_KEPT = 500


class Embedder:
    def __init__(self, config: EmbedConfig, tokenizer: BytePairTokenizer) -> None:
        self.config, self.tokenizer, self._parser = config, tokenizer, Isolated()
        self.network = Autoencoder(config, tokenizer.size)
        self._contexts = Compiled(self.network.context, [self.network], batch_size=128)

    @classmethod
    def load(cls, run: StrPath) -> "Embedder":
        with runs.description(run := Path(run), "embed") as stored:
            config = EmbedConfig().but(**EmbedConfig.former_defaults() | stored["config"])
            embedder = cls(config, BytePairTokenizer(stored["tokenizer"]))
        load_best(embedder.network, run)
        return embedder

    @classmethod
    def untrained(
        cls, config: EmbedConfig, tokenizer: BytePairTokenizer, idf: Tensor = None
    ) -> "Embedder":
        """With the weights that a run starts from, given its inverse document frequencies."""
        keras.utils.set_random_seed(config.seed)
        network = (embedder := cls(config, tokenizer)).network
        if network.idf is not None:
            vectors = subword_vectors(tokenizer.spellings, config.width, config.seed)
            network.words.kernel.assign(vectors * (config.width**0.5 / network.scale))
            if idf is not None:
                network.idf.assign(idf)
        return embedder

    def embed(self, texts: Iterable[str]) -> Vectors:
        """(texts, width), each of length one. A run on molecules takes SMILES and InChIs alike."""
        if isinstance(texts, str):
            raise TypeError("embed takes several texts: put one in a list")
        texts = list(texts)
        clean = self.cleaned(texts)
        if "" in clean:
            place = clean.index("")
            fault = f"no SMILES or InChI: {texts[place]!r:.80}" if texts[place].strip() else "empty"
            raise ValueError(f"text {place + 1} is {fault}")
        return self.vectors(clean)

    def embed_file(self, file: StrPath, output: StrPath) -> tuple[int, int]:
        """Write a JSON line of "text" and "vector" for each. Gives how many have one, and null."""
        lines, written, failed = iter(lines_of(self.config.kind, Path(file))), 0, 0
        with whole_file(Path(output), inputs=[file]) as out:
            while texts := list(islice(lines, _TEXTS_AT_ONCE)):
                clean = self.cleaned(texts)
                vectors = self.vectors(clean).astype(float).round(6).tolist()
                for text, own, vector in zip(texts, clean, vectors, strict=True):
                    print(json.dumps({"text": text, "vector": vector if own else None}), file=out)
                written, failed = written + len(clean), failed + clean.count("")
        return written - failed, failed

    def cleaned(self, texts: Sequence[str]) -> list[str]:
        return cleaned(self.config.kind, texts, self._parser)

    def vectors(self, clean: Sequence[str]) -> Vectors:
        """Of texts that are `cleaned`. A long one is the mean of its pieces."""
        sums = np.zeros((len(clean), self.config.width), np.float32)
        for start in range(0, len(clean), _TEXTS_AT_ONCE):
            texts = clean[start : start + _TEXTS_AT_ONCE]
            pieces, owners = self.tokenizer.pieces(texts, self.config.max_tokens)
            places = np.array(owners, np.intp) + start
            for rows, size in by_size([*map(len, pieces)], least=16):
                contexts = self._contexts(padded([pieces[row] for row in rows], size))
                np.add.at(sums, places[rows], contexts)
        return np.asarray(unit(sums))

    def angles(self, texts: Sequence[str]) -> dict[tuple[int, int], float]:
        """In degrees, between each two of the texts, by their places from 1."""
        vectors = self.embed(texts)
        angles = degrees(vectors @ vectors.T)
        return {(a + 1, b + 1): float(angles[a, b]) for a, b in combinations(range(len(texts)), 2)}

    def condense(self, text: str, sentences: int = 3) -> list[str]:
        """The sentences that together come nearest to the whole text, in their own order."""
        if self.config.kind != "text":
            raise ValueError("this run was trained on molecules, and cannot condense a text")
        if not 1 <= sentences <= _MOST_KEPT:
            raise ValueError(f"a text is condensed to 1 to {_MOST_KEPT} sentences, not {sentences}")
        if not (found := sentences_of(text)):
            raise ValueError("the text is empty")
        return key_sentences(found, self.vectors(found), sentences)


def key_sentences(sentences: Sequence[str], vectors: Vectors, count: int) -> list[str]:
    """Each is chosen for what it adds to those before it, so that the topics are covered."""
    first = {sentence: place for place, sentence in reversed(list(enumerate(sentences)))}
    if count >= len(first):
        return list(dict.fromkeys(sentences))
    whole = unit(np.array([*map(len, sentences)], np.float32) @ vectors)
    is_free, chosen = np.zeros(len(sentences), bool), list[int]()
    is_free[list(first.values())] = True
    towards, so_far = vectors @ whole, np.zeros_like(whole)
    for _ in range(count):
        lengths = np.sqrt((so_far @ so_far + 2 * (vectors @ so_far) + 1).clip(1e-9))
        chosen.append(int(np.where(is_free, (so_far @ whole + towards) / lengths, -2).argmax()))
        is_free[chosen[-1]] = False
        so_far += vectors[chosen[-1]]
    return [sentences[place] for place in sorted(chosen)]
