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
from molxlate.studies.ask.quiz import Quiz
from molxlate.studies.ask.stories import Question, Words, facts_of, read_stories, words_of
from molxlate.studies.batches import LONGEST, Rows, by_size, in_order, size_for

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Knowledge:
    """What a run took from its data, besides its weights."""

    words: Sequence[str]
    answers: Sequence[str]
    usual: Mapping[str, str]  # each training question's commonest answer: a guess without facts
    channels: int = 0  # of a picture's regions; 0 for a run on stories
    samples: Sequence[Sequence[Any]] = ()  # a few questions with their stories, to try in the app

    @classmethod
    def of(cls, asked: Iterable[tuple[str, str]], sentences: Iterable[str] = ()) -> "Knowledge":
        counts = defaultdict[str, Counter[str]](Counter)
        for question, answer in asked:
            counts[question][answer] += 1
        usual = {question: own.most_common(1)[0][0] for question, own in counts.items()}
        answers = sorted(set().union(*counts.values()))
        return cls(Words.of([*counts, *sentences]).words, answers, usual)


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    confidence: float
    attention: Floats = field(repr=False)  # (episodes, facts): each row sums to one
    facts: Sequence[str] = field(default=(), repr=False)

    @property
    def verdict(self) -> str:
        return f"{self.question} {self.text} (confidence {self.confidence:.3f})"

    def __str__(self) -> str:
        rows = zip(self.attention.T, self.facts, strict=False)
        lines = ["  ".join([*(f"{share:.2f}" for share in own), fact]) for own, fact in rows]
        return "\n".join([*lines, self.verdict])


class Marks(NamedTuple):
    questions: int
    error: float
    blind_error: float  # of the commonest training answer to each question

    def __str__(self) -> str:
        return (
            f"{self.error:.2%} wrong of {self.questions:,} questions; "
            f"{self.blind_error:.2%} from the question alone"
        )


class Asker:
    def __init__(self, config: AskConfig, knowledge: Knowledge, run: Path) -> None:
        self.config, self.knowledge, self.run = config, knowledge, run
        self.words, answers = Words(knowledge.words), len(knowledge.answers)
        self.network = MemoryNetwork(config, len(knowledge.words), answers, knowledge.channels)
        self._think = Compiled(self.network.think, [self.network], batch_size=128)

    @classmethod
    def load(cls, run: StrPath) -> "Asker":
        with runs.description(run := Path(run), "ask") as stored:
            asker = cls(AskConfig().but(**stored["config"]), Knowledge(**stored["knowledge"]), run)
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
        return replace(self.answer(_widened(self.words.spelt(facts)), question), facts=facts)

    def answer(self, facts: NDArray[Any], question: str) -> Answer:
        quiz = Quiz([facts], _widened(self.words.spelt([question])), np.zeros(1, np.int32))
        ((probabilities, attention),) = self.think(quiz)
        best, attention = int(probabilities.argmax()), attention[:, : len(facts)]
        return Answer(
            question.strip(), self.knowledge.answers[best], float(probabilities[best]), attention
        )

    def evaluate(self, stories: StrPath) -> Marks:
        """On a file in the bAbI format."""
        questions = [question for story in read_stories(Path(stories)) for question in story]
        self.require_stories()
        try:
            quiz = self.quiz(questions)
        except ValueError as error:
            raise ValueError(f"{stories}: {error}") from None
        return self.marks(quiz, [question[1:] for question in questions])

    def quiz(self, questions: Sequence[Question]) -> Quiz:
        return Quiz.of_stories(questions, self.words, self.knowledge.answers)

    def marks(self, quiz: Quiz, asked: Sequence[tuple[str, str]]) -> Marks:
        """Whatever was `asked` but is not in the quiz counts as wrong."""
        usual = self.knowledge.usual
        commonest = Counter(usual.values()).most_common(1)[0][0]
        blind = np.mean([usual.get(text, commonest) != answer for text, answer in asked])
        right = round((1 - self.measures(quiz)["error"]) * len(quiz.facts))
        return Marks(len(asked), 1 - right / len(asked), float(blind))

    def measures(self, quiz: Quiz) -> dict[str, float]:
        probabilities = np.array([own for own, _ in self.think(quiz)])
        error = float(np.mean(probabilities.argmax(axis=1) != quiz.answers))
        doubt = 1 - float(np.mean(probabilities[np.arange(len(probabilities)), quiz.answers]))
        # Among weights with as many errors, which is often none, the surest are kept.
        return {"distance": error + doubt / len(probabilities), "error": error}

    def think(self, quiz: Quiz) -> list[tuple[Floats, Floats]]:
        """For each question, the chance of each answer, and the attention."""

        def think(rows: Rows, size: int) -> Iterable[tuple[Floats, Floats]]:
            logits, attention = self._think(quiz.batch(rows, size))
            return zip(softmax(logits, axis=-1), attention, strict=True)

        return in_order(by_size(quiz.lengths, most_rows=1024), think)

    def require_stories(self) -> None:
        if self.knowledge.channels:
            raise ValueError(f"{self.run} was trained on drawings, not on stories")


def _widened(sentences: NDArray[np.int32]) -> NDArray[np.int32]:
    """Or each new length of sentence would be compiled."""
    words = sentences.shape[1]
    return np.pad(sentences, ((0, 0), (0, size_for(max(words, 16)) - words)))
