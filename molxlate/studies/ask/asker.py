"""Answering questions with a trained run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from molxlate.core.paths import StrPath
from molxlate.nn.best import load_best
from molxlate.nn.compiled import Compiled
from molxlate.studies import runs
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.network import MemoryNetwork
from molxlate.studies.ask.question_set import QuestionSet
from molxlate.studies.ask.stories import Question, WordVocabulary, facts_of, read_stories, words_of
from molxlate.studies.batches import LONGEST, Rows, by_size, in_order, padded_size

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class DatasetInfo:
    """What a run took from its data, besides its weights. The fields' names are stored."""

    words: Sequence[str]
    answers: Sequence[str]
    usual: Mapping[str, str]  # each training question's commonest answer: a guess without facts
    channels: int = 0  # of a picture's regions; 0 for a run on stories
    samples: Sequence[Sequence[Any]] = ()  # a few questions with their stories, to try in the app

    @classmethod
    def of(cls, asked: Iterable[tuple[str, str]], sentences: Iterable[str] = ()) -> "DatasetInfo":
        counts = defaultdict[str, Counter[str]](Counter)
        for question, answer in asked:
            counts[question][answer] += 1
        usual = {question: own.most_common(1)[0][0] for question, own in counts.items()}
        answers = sorted(set().union(*counts.values()))
        return cls(WordVocabulary.of([*counts, *sentences]).words, answers, usual)


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    confidence: float
    attention: Floats = field(repr=False)  # (episodes, facts): each row sums to one
    facts: Sequence[str] = field(default=(), repr=False)

    @property
    def headline(self) -> str:
        return f"{self.question} {self.text} (confidence {self.confidence:.3f})"

    def __str__(self) -> str:
        rows = zip(self.attention.T, self.facts, strict=False)
        lines = ["  ".join([*(f"{share:.2f}" for share in own), fact]) for own, fact in rows]
        return "\n".join([*lines, self.headline])


class ErrorRates(NamedTuple):
    questions: int
    error: float
    question_only_error: float  # of the commonest training answer to each question

    def __str__(self) -> str:
        return (
            f"{self.error:.2%} wrong of {self.questions:,} questions; "
            f"{self.question_only_error:.2%} from the question alone"
        )


class Asker:
    def __init__(self, config: AskConfig, info: DatasetInfo, run: Path) -> None:
        self.config, self.knowledge, self.run = config, info, run
        self.words, answers = WordVocabulary(info.words), len(info.answers)
        self.network = MemoryNetwork(config, len(info.words), answers, info.channels)
        self._forward = Compiled(self.network.forward, [self.network], batch_size=128)

    @classmethod
    def load(cls, run: StrPath) -> "Asker":
        with runs.description(run := Path(run), "ask") as stored:
            config = AskConfig().but(**stored["config"])
            asker = cls(config, DatasetInfo(**stored["knowledge"]), run)
        load_best(asker.network, run)
        return asker

    def describe(self) -> None:
        runs.describe(self.run, "ask", self.config, knowledge=asdict(self.knowledge))

    def ask(self, story: str | Iterable[str], question: str) -> Answer:
        """`story` is a text, or its sentences."""
        self.require_stories()
        if not 0 < len(facts := facts_of(story)) <= LONGEST:
            raise ValueError(f"a story must have 1 to {LONGEST} sentences, not {len(facts):,}")
        if not words_of(question):
            raise ValueError("the question is empty")
        return replace(self.answer(_widened(self.words.encode(facts)), question), facts=facts)

    def answer(self, facts: NDArray[Any], question: str) -> Answer:
        words = _widened(self.words.encode([question]))
        encoded = QuestionSet([facts], words, np.zeros(1, np.int32))
        ((probabilities, attention),) = self.predict(encoded)
        best, attention = int(probabilities.argmax()), attention[:, : len(facts)]
        return Answer(
            question.strip(), self.knowledge.answers[best], float(probabilities[best]), attention
        )

    def evaluate(self, stories: StrPath) -> ErrorRates:
        """On a file in the bAbI format."""
        questions = [question for story in read_stories(Path(stories)) for question in story]
        self.require_stories()
        try:
            encoded = self.encode(questions)
        except ValueError as error:
            raise ValueError(f"{stories}: {error}") from None
        return self.error_rates(encoded, [question[1:] for question in questions])

    def encode(self, questions: Sequence[Question]) -> QuestionSet:
        return QuestionSet.of_stories(questions, self.words, self.knowledge.answers)

    def error_rates(self, encoded: QuestionSet, asked: Sequence[tuple[str, str]]) -> ErrorRates:
        """Whatever was `asked` but is not among `encoded` counts as wrong."""
        usual = self.knowledge.usual
        commonest = Counter(usual.values()).most_common(1)[0][0]
        question_only = np.mean([usual.get(text, commonest) != answer for text, answer in asked])
        right = round((1 - self.measures(encoded)["error"]) * len(encoded.facts))
        return ErrorRates(len(asked), 1 - right / len(asked), float(question_only))

    def measures(self, encoded: QuestionSet) -> dict[str, float]:
        probabilities = np.array([own for own, _ in self.predict(encoded)])
        error = float(np.mean(probabilities.argmax(axis=1) != encoded.answers))
        of_truth = float(np.mean(probabilities[np.arange(len(probabilities)), encoded.answers]))
        # Among weights with as many errors, which is often none, the surest are kept.
        return {"distance": error + (1 - of_truth) / len(probabilities), "error": error}

    def predict(self, encoded: QuestionSet) -> list[tuple[Floats, Floats]]:
        """For each question, the probability of each answer, and the attention."""

        def run_batch(rows: Rows, size: int) -> Iterable[tuple[Floats, Floats]]:
            logits, attention = self._forward(encoded.batch(rows, size))
            return zip(softmax(logits, axis=-1), attention, strict=True)

        return in_order(by_size(encoded.lengths, most_rows=1024), run_batch)

    def require_stories(self) -> None:
        if self.knowledge.channels:
            raise ValueError(f"{self.run} was trained on drawings, not on stories")


def _widened(sentences: NDArray[np.int32]) -> NDArray[np.int32]:
    """Padded to one of a few widths, as each new width is compiled."""
    words = sentences.shape[1]
    return np.pad(sentences, ((0, 0), (0, padded_size(max(words, 16)) - words)))
