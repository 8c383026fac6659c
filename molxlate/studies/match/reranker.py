"""The pair scorer as a second opinion on the reader's candidates."""

from collections.abc import Sequence
from pathlib import Path

from molxlate.core.paths import StrPath
from molxlate.io.digests import digest_files
from molxlate.nn.best import BEST
from molxlate.results.model import Draft
from molxlate.studies.match.candidates import CONTEXT, candidate_pairs
from molxlate.studies.match.scorer import Scorer
from molxlate.translator.reranker import BaseReranker


class MatchReranker(BaseReranker):
    """`run` was trained on a table of `molxlate match candidates`."""

    batch_size = 1

    def __init__(self, run: StrPath, reader: StrPath | None = None) -> None:
        self._scorer = Scorer.load(run)
        if self._scorer.trained_on.contexts != [CONTEXT]:
            raise ValueError(
                f"{run} was trained on phrases, not on a table of `molxlate match candidates`"
            )
        super().__init__(reader, digest_files([Path(run, BEST)]))

    def probabilities(self, drafts: Sequence[Draft]) -> list[list[float]]:
        return [self._scorer.score(candidate_pairs(draft.candidates)).tolist() for draft in drafts]
