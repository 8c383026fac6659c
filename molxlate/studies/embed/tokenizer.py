"""Texts and molecules as tokens: byte pairs learnt from the data, so that nothing is unknown."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from rdkit import Chem
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from molxlate.parallel.isolation import Isolated
from molxlate.studies.embed.config import EmbedConfig, InputKind
from molxlate.studies.molecules import each_of
from molxlate.studies.texts import read_lines
from molxlate.synth.molecules import UndrawableError, parse, standard_inchi

SPACE = "Ġ"  # as a byte-level vocabulary spells it
PAD = 0  # tokens count from 1; this also begins the decoder's input
_MOST_LINES = 200_000  # that a vocabulary is learnt from
_LONGEST_TOKEN = {"text": 24, "smiles": 10, "inchi": 10}
# Typeset punctuation would come apart into bytes, which would count as rare words.
_PLAIN_MARKS = {
    r"[\x{2018}-\x{201b}]": "'",
    r"[\x{201c}-\x{201f}«»]": '"',
    r"\p{Pd}": "-",
    r"[\p{P}&&\P{ASCII}]": ",",
}


def lines_of(kind: InputKind, file: Path) -> Iterable[str]:
    if kind == "text" and {".smi", ".smiles", ".inchi"} & set(file.suffixes):
        raise ValueError(f"{file} lists molecules: they need a run with kind=smiles or kind=inchi")
    return read_lines(file) if kind == "text" else each_of(file)


def cleaned(kind: InputKind, texts: Sequence[str], parser: Isolated) -> list[str]:
    """As a model of this kind takes them, with "" for each that it cannot."""
    for place, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise ValueError(f"text {place} is not text, but {text!r:.40}")
    if kind == "text":
        return [text.strip() for text in texts]
    return [own or "" for own in parser.map(partial(_canonical, kind), texts)]


def _canonical(kind: InputKind, molecule: str) -> str:
    """One string for each molecule. A malformed InChI can crash this."""
    try:
        parsed = parse(molecule.strip())
        inchi = standard_inchi(parsed)
    except UndrawableError:
        return ""
    if kind == "inchi":
        return inchi
    # An InChI leaves open which tautomer is meant, so a SMILES must take the same way to match it.
    with suppress(UndrawableError):
        parsed = parse(inchi)
    return str(Chem.MolToSmiles(parsed))


class BytePairTokenizer:
    def __init__(self, stored: str) -> None:
        self.stored = stored
        try:
            self._tokenizer = Tokenizer.from_str(stored)
        except Exception as error:  # it raises nothing narrower
            raise ValueError(f"its tokenizer is damaged: {error}") from error
        self.size: int = self._tokenizer.get_vocab_size() + 1

    @classmethod
    def learn(cls, lines: Iterable[str], config: EmbedConfig) -> "BytePairTokenizer":
        tokenizer, is_text = Tokenizer(models.BPE()), config.kind == "text"
        if is_text:  # in a molecule, case tells an aromatic atom from another
            plain = [normalizers.Replace(Regex(marks), by) for marks, by in _PLAIN_MARKS.items()]
            tokenizer.normalizer = normalizers.Sequence(
                [normalizers.NFKC(), normalizers.Lowercase(), *plain]
            )
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(is_text, use_regex=is_text)
        trainer = trainers.BpeTrainer(
            vocab_size=config.tokens,
            min_frequency=2,
            show_progress=False,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            max_token_length=_LONGEST_TOKEN[config.kind],
        )
        tokenizer.train_from_iterator(map(_evenly_spaced, islice(lines, _MOST_LINES)), trainer)
        return cls(tokenizer.to_str())

    @property
    def spellings(self) -> list[str]:
        """Of each token, from padding on. A word's first begins with `SPACE`."""
        return ["", *map(self._tokenizer.id_to_token, range(self.size - 1))]

    def pieces(self, texts: Sequence[str], most: int) -> tuple[list[list[int]], list[int]]:
        """The texts in even pieces of at most `most` tokens, and which text each is of."""
        pieces, owners = [], []
        encodings = self._tokenizer.encode_batch_fast([*map(_evenly_spaced, texts)])
        for owner, encoding in enumerate(encodings):
            tokens = [token + 1 for token in encoding.ids]
            count = -(-len(tokens) // most)
            for piece in range(count):
                pieces.append(
                    tokens[piece * len(tokens) // count : (piece + 1) * len(tokens) // count]
                )
                owners.append(owner)
        return pieces, owners


def _evenly_spaced(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
