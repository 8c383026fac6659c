"""The trained studies that the app was given."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, TypeAlias

from molxlate.core.extras import needing
from molxlate.core.paths import StrPath, one_or_many

if TYPE_CHECKING:
    from molxlate.studies.ask.asker import Answer, Asker
    from molxlate.studies.embed.embedder import Embedder

Runs: TypeAlias = StrPath | Iterable[StrPath]

MOST_TEXTS, MOST_CHARACTERS = 1000, 1_000_000  # in one request
NO_EMBEDDER = "train a run with `molxlate embed train`, and give it to `molxlate serve --study RUN`"
NO_ASKER = "train a run with `molxlate ask train`, and give it to `molxlate serve --study RUN`"


class Studies:
    """One run of `embed` and any number of `ask`, which work on one request at a time."""

    def __init__(self, runs: Runs = ()) -> None:
        self.embedder: Embedder | None = None
        self.tasks: dict[str, Asker] = {}  # by the names of their folders
        self._lock = Lock()
        for run in one_or_many(runs):
            with needing("studies"):
                self._add(Path(run))

    def _add(self, run: Path) -> None:
        from molxlate.studies.runs import study_of

        study, name = study_of(run), run.resolve().name
        if study == "embed" and not self.embedder:
            from molxlate.studies.embed.embedder import Embedder

            self.embedder = Embedder.load(run)
        elif study == "ask" and name not in self.tasks:
            from molxlate.studies.ask.asker import Asker

            self.tasks[name] = Asker.load(run)
            self.tasks[name].require_stories()
        else:
            raise ValueError(
                f"{run} has no place in the app, which takes one run of embed, and runs of ask "
                "in folders of different names"
            )

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        if not 0 < len(texts) <= MOST_TEXTS:
            raise ValueError(f"give 1 to {MOST_TEXTS:,} texts, not {len(texts):,}")
        with self._lock:
            return list(self._embedder(*texts).embed(texts).tolist())

    def condense(self, text: str, sentences: int) -> list[str]:
        with self._lock:
            return self._embedder(text).condense(text, sentences)

    def ask(self, task: str, story: str, question: str) -> "Answer":
        _check_length(story, question)
        with self._lock:
            return self.asker(task).ask(story, question)

    def asker(self, task: str) -> "Asker":
        """With only one task, its name may be left out."""
        if not self.tasks:
            raise ValueError(f"there is no task: {NO_ASKER}")
        if not task and len(self.tasks) == 1:
            (task,) = self.tasks
        if task not in self.tasks:
            raise ValueError(f"task must be one of {', '.join(self.tasks)}")
        return self.tasks[task]

    def _embedder(self, *texts: str) -> "Embedder":
        if not self.embedder:
            raise ValueError(f"there is nothing to embed with: {NO_EMBEDDER}")
        _check_length(*texts)
        return self.embedder


def _check_length(*texts: str) -> None:
    if sum(map(len, texts)) > MOST_CHARACTERS:
        raise ValueError(f"the text is too long: the limit is {MOST_CHARACTERS:,} characters")
