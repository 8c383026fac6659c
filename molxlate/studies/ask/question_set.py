"""Questions as arrays, whether their facts are sentences or regions of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molxlate.nn.train.feed import Batch
from molxlate.studies.ask.stories import Question, WordVocabulary
from molxlate.studies.batches import Rows, padded


@dataclass(frozen=True)
class QuestionSet:
    facts: Sequence[NDArray[Any]]  # for each question, (N, W) words or (N, C) features
    questions: NDArray[np.int32]  # (questions, W)
    answers: NDArray[np.int32]  # (questions,): places among the run's answers, or -1

    @classmethod
    def of_stories(
        cls, questions: Sequence[Question], words: WordVocabulary, answers: Sequence[str]
    ) -> "QuestionSet":
        sentences = list({fact: None for question in questions for fact in question.facts})
        encoded, row = words.encode(sentences), {fact: n for n, fact in enumerate(sentences)}
        facts = [encoded[[row[fact] for fact in question.facts]] for question in questions]
        return cls.of(facts, [question[1:] for question in questions], words, answers)

    @classmethod
    def of(
        cls,
        facts: Sequence[NDArray[Any]],
        asked: Sequence[tuple[str, str]],
        words: WordVocabulary,
        answers: Sequence[str],
    ) -> "QuestionSet":
        """`asked` is each question with its right answer."""
        place = {answer: n for n, answer in enumerate(answers)}
        truth = np.array([place.get(answer, -1) for _, answer in asked], np.int32)
        return cls(facts, words.encode([text for text, _ in asked]), truth)

    @cached_property
    def lengths(self) -> Rows:
        return np.array([len(facts) for facts in self.facts])

    def batch(self, rows: Rows, size: int) -> Batch:
        kind = np.float32 if self.facts[0].dtype.kind == "f" else np.int32
        return {
            "facts": padded([self.facts[row] for row in rows], size, dtype=kind),
            "real": np.arange(size) < self.lengths[rows, None],
            "question": self.questions[rows],
            "answer": self.answers[rows],
        }
