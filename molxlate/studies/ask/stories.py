"""Stories and their questions: in the bAbI format, and as people type them."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.studies.batches import LONGEST, padded
from molxlate.studies.texts import read_text, sentences_of

MOST_WORDS = 32  # in a sentence
_NUMBER = re.compile(r"^\s*\d+[.):]?\s")
_ANSWER = re.compile(r"\?( *\t.*| +[\w,]+( +\d+)* *$)")  # as it follows a question in bAbI
_NUMBERED = re.compile(r"\s*(\d+)\s+(\S.*)")


class Question(NamedTuple):
    facts: tuple[str, ...]  # the story so far
    text: str
    answer: str


Story = list[Question]


def words_of(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.casefold())


def facts_of(story: str | Iterable[str]) -> list[str]:
    """A sentence a line, or wrapped prose; numbered or not. Questions within it are left out."""
    text = story if isinstance(story, str) else "\n\n".join(story)
    lines = [_ANSWER.sub("?", line) for line in text.splitlines()]
    is_prose = any("." in _NUMBER.sub("", line) for line in lines)
    joined = ""
    for before, line in pairwise(["", *lines]):
        # A line goes on from the last if it begins in lower case, or that held several sentences.
        is_wrapped = line.lstrip()[:1].islower() or bool(re.search(r"[^\d][.!?] +\S", before))
        joined += ("\n" if is_prose and is_wrapped else "\n\n") + _NUMBER.sub("", line)
    return [fact for fact in sentences_of(joined) if words_of(fact) and not fact.endswith("?")]


def read_stories(path: Path) -> list[Story]:
    """Numbered lines, from 1 for each story. After a question's "?" comes its answer."""
    stories: list[Story] = []
    facts: list[str] = []
    last = 0
    for place, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            if not (numbered := _NUMBERED.match(line)):
                raise ValueError("it must begin with its number in the story, as in bAbI")
            if (number := int(numbered[1])) not in (1, last + 1):
                raise ValueError(f"its number must be 1 or {last + 1}, not {number}")
            if (last := number) == 1:
                stories.append([])
                facts = []
            if question := _question(numbered[2], facts):
                stories[-1].append(question)
            else:
                facts.append(numbered[2].strip())
        except ValueError as error:
            raise ValueError(f"{path}, line {place}: {error}") from None
    if not any(stories):
        raise ValueError(f"{path} holds no questions")
    return [story for story in stories if story]


def _question(line: str, facts: Sequence[str]) -> Question | None:
    text, mark, rest = line.partition("?" if "?" in line else "\t")
    if not 0 < len(words_of(text)) <= MOST_WORDS:
        raise ValueError(f"a sentence must have 1 to {MOST_WORDS} words")
    if mark != "?" and not rest.strip():
        return None
    # The numbers of the supporting facts follow the answer. Training does without them.
    answer = re.sub(r"\t.*|(\s+\d+)+$", "", rest.strip())
    if not answer:
        raise ValueError("the question has no answer after it")
    if not 0 < len(facts) <= LONGEST:
        raise ValueError(f"a question must follow 1 to {LONGEST} sentences")
    return Question(tuple(facts), f"{text.strip()}?", answer.strip().casefold())


class WordVocabulary:
    """Words are numbered from 1, as 0 is padding."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._numbers = {word: number for number, word in enumerate(words, start=1)}

    @classmethod
    def of(cls, sentences: Iterable[str]) -> "WordVocabulary":
        return cls(sorted({word for sentence in set(sentences) for word in words_of(sentence)}))

    def encode(self, sentences: Sequence[str]) -> NDArray[np.int32]:
        """(sentences, the most words in one). A guess at an unknown word would mislead."""
        numbers = [[*map(self._number, words_of(sentence))] for sentence in sentences]
        if (most := max(map(len, numbers))) > MOST_WORDS:
            raise ValueError(f"a sentence has {most} words, and the limit is {MOST_WORDS}")
        return np.asarray(padded(numbers, most))

    def _number(self, word: str) -> int:
        if word not in self._numbers:
            close = get_close_matches(word, self.words, n=1)
            known = ", ".join(self.words[:60]) + " and more" * (len(self.words) > 60)
            advice = f"did you mean {close[0]}?" if close else f"it knows {known}"
            raise ValueError(f"this run never learnt the word {word[:40]!r}: {advice}")
        return self._numbers[word]
