"""The model that --model, --rerank, --beams and --refine ask for."""

from pathlib import Path

from molxlate.api import models
from molxlate.core.extras import needing
from molxlate.studies.runs import STUDY
from molxlate.translator.folder import is_translator

HOW_TO_READ = "to read with it: molxlate predict --model {} PATH"


def chosen_model(
    folders: list[Path] | None, rerank: list[Path] | None, beams: int | None, refine: bool
) -> models.ModelChoice:
    translators = [folder for folder in folders or () if is_translator(folder)]
    readers = [folder for folder in folders or () if folder not in translators]
    if len(readers) > 1 or (readers and translators):
        raise ValueError(f"{readers[0]} is not a translator's run, so it cannot join an ensemble")
    if translators and rerank:
        raise ValueError("--rerank weighs a reader's candidates, but --model names a translator")
    if (beams or refine) and not translators:
        raise ValueError("--beams and --refine need a translator's run as --model")
    reader = readers[0] if readers else None
    if not (translators or rerank):
        return reader
    if rerank and any((run / own / STUDY).exists() for run in rerank for own in ("", "fold-0")):
        if len(rerank) > 1:
            raise ValueError("a match run weighs candidates alone: give --rerank once")
        with needing("studies"):
            from molxlate.studies.match.reranker import MatchReranker

            return MatchReranker(rerank[0], reader)
    with needing("train"):
        from molxlate.translator.reranker import Reranker
        from molxlate.translator.translator import Translator

        if rerank:
            return Reranker(Translator(*rerank), reader)
        return Translator(*translators, beams=beams, refine=refine)
