"""More stories from few: people, places and things swap names, in the answer too."""

from collections.abc import Sequence

import numpy as np

from molxlate.nn.train.feed import Batch
from molxlate.studies.ask.stories import WordVocabulary, words_of


class NameSwap:
    def __init__(
        self, groups: Sequence[str], words: WordVocabulary, answers: Sequence[str]
    ) -> None:
        self._groups = [words.encode([group])[0] for group in groups]
        self._count = len(words.words) + 1
        members = [word for group in self._groups for word in group.tolist()]
        if len(set(members)) < len(members):
            raise ValueError("a word can be interchangeable only once, in one group")
        # Each answer's word, and each word's answer. Other answers are left as they are.
        self._word, self._answer = np.zeros(len(answers), int), np.full(self._count, -1)
        for place, answer in enumerate(answers):
            named = [n for n in members if words.words[n - 1] in words_of(answer)]
            if named and len(words_of(answer)) > 1:
                raise ValueError(f"the answer {answer} has several words, so none can be swapped")
            if named:
                self._word[place], self._answer[named] = named[0], place
        for text, group in zip(groups, self._groups, strict=True):
            if len(set(self._answer[group] < 0)) > 1:
                raise ValueError(f"only some of {text} are answers, so they cannot be swapped")

    def __call__(self, batch: Batch, rng: np.random.Generator) -> Batch:
        rows = np.arange(len(batch["answer"]))
        new = np.tile(np.arange(self._count, dtype=np.int32), (len(rows), 1))  # (B, words)
        for group in self._groups:
            new[:, group] = rng.permuted(new[:, group], axis=1)
        answer = self._answer[new[rows, self._word[batch["answer"]]]]
        return batch | {
            "facts": new[rows[:, None, None], batch["facts"]],
            "question": new[rows[:, None], batch["question"]],
            "answer": np.where(answer < 0, batch["answer"], answer).astype(np.int32),
        }
