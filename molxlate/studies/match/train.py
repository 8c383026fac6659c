"""Training the pair scorer, on all but one fold of the anchors."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from molxlate.core.paths import StrPath, paths_among
from molxlate.io.locks import claimed_folder
from molxlate.nn import devices
from molxlate.nn.backend import keras
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.folder import CHECKPOINT, claimed_run
from molxlate.nn.train.loop import print_now
from molxlate.studies import runs
from molxlate.studies.batches import shuffled_batches
from molxlate.studies.fit import Report, StudySummary, TrainingData, digest_of, fit
from molxlate.studies.match.config import MatchConfig
from molxlate.studies.match.encoders import ENCODER, load_encoder
from molxlate.studies.match.pairs import Pairs, folds_of, pairs_of, read_titles
from molxlate.studies.match.scorer import Scorer, TrainedOn
from molxlate.studies.match.sequences import SequenceBuilder
from molxlate.studies.metrics import pearson

_LONE_TO_A_GROUP = 6  # so many single pairs have about as many tokens as a sequence of siblings


def train_match(
    pairs: Pairs,
    run: StrPath,
    config: MatchConfig | None = None,
    *,
    titles: StrPath | None = None,
    minutes: float = math.inf,
    report: Report = print_now,
) -> StudySummary:
    """Train on rated pairs, or go on in `run`. `titles` is a table of `code` and `title`."""
    config = runs.as_begun(run := Path(run), config or MatchConfig(), report)
    inputs = paths_among(pairs, titles)
    pairs = pairs_of(pairs, rated=True)
    fold = folds_of(pairs, config.folds)
    held = {anchor for anchor in fold if fold[anchor] == config.fold and config.folds > 1}
    training = [pair for pair in pairs if pair.anchor.casefold() not in held]
    validation = [pair for pair in pairs if pair.anchor.casefold() in held]
    contexts = {pair.context.casefold() for pair in pairs}
    anchors = sorted(fold.keys() - held)
    trained_on = TrainedOn(anchors, sorted(contexts), _useful_titles(titles, contexts))

    with claimed_run(run, inputs), devices.all_devices(config.precision):
        keras.utils.set_random_seed(config.seed)
        is_begun = all((run / name).exists() for name in (CHECKPOINT, runs.STUDY, ENCODER))
        source = str(run.absolute() / ENCODER) if is_begun else config.encoder
        encoder = load_encoder(source, dropout=config.dropout, with_weights=not is_begun)
        scorer = Scorer(config, encoder, trained_on)
        builder = SequenceBuilder(training, config, trained_on.titles, scorer.tokenizer)
        if validation:  # a pair that is too long should fail now
            SequenceBuilder(validation, config, trained_on.titles, scorer.tokenizer)

        def validate() -> dict[str, float]:
            found = pearson(scorer.score(validation), [pair.score for pair in validation])
            return {"pearson": found}  # and no distance: the fold that is reported chooses nothing

        @cache
        def describe() -> None:
            if not is_begun:
                encoder.save_config(run / ENCODER)
            runs.describe(run, "match", config, seen=trained_on._asdict())

        epoch = partial(_epoch, builder, len(training), config)
        digest = digest_of([*pairs, trained_on.titles])
        data = TrainingData(epoch, len(training), digest, validate if validation else None)
        return fit(scorer.network, data, run, config, describe, minutes, report)


def train_folds(
    pairs: Pairs,
    folder: StrPath,
    config: MatchConfig | None = None,
    *,
    titles: StrPath | None = None,
    minutes: float = math.inf,
    report: Report = print_now,
) -> list[StudySummary]:
    """A run for each fold, as `folder`/fold-0 and so on, until the time is up."""
    config, deadline = config or MatchConfig(), time.monotonic() + 60 * minutes
    pairs, summaries = pairs_of(pairs, rated=True), list[StudySummary]()
    with claimed_folder(Path(folder), "training"):
        if (Path(folder) / runs.STUDY).exists():
            raise ValueError(f"{folder} is a run of one fold: give a new folder")
        for first in Path(folder).glob("*fold-0"):  # so that all folds are of one model
            config = runs.as_begun(first, config, report)
        for fold in range(config.folds):
            run, own = Path(folder, f"fold-{fold}"), config.but(fold=fold)
            left = max((deadline - time.monotonic()) / 60, 1e-9)
            # It takes its name only once finished, and so never drags the others' mean down.
            draft = run if run.exists() else run.with_name(f"unfinished-{run.name}")
            summary = train_match(pairs, draft, own, titles=titles, minutes=left, report=report)
            if not summary.finished:
                return [*summaries, summary]
            summaries.append(replace(summary, run=draft.rename(run)))
    return summaries


def _epoch(
    builder: SequenceBuilder, pairs: int, config: MatchConfig, rng: np.random.Generator
) -> Iterator[Batch]:
    """A scorer that had only ever seen groups would misjudge a pair that comes alone."""
    seed, size = int(rng.integers(2**31)), devices.divisible(config.batch_size)
    count = 0 if config.siblings == "none" else int(config.alone * pairs)
    lone = builder.alone(rng.choice(pairs, count, replace=False).tolist(), seed)
    batches = [
        ([sequences[row] for row in rows], length)
        for sequences, many in ((builder.sequences(seed), size), (lone, _LONE_TO_A_GROUP * size))
        if sequences
        for rows, length in shuffled_batches([len(s.tokens) for s in sequences], many, rng)
    ]
    return (builder.batch(*batches[place]) for place in rng.permutation(len(batches)))


def _useful_titles(path: StrPath | None, contexts: set[str]) -> dict[str, str]:
    """Those of codes as long as the contexts: the whole classification has a quarter million."""
    titles = read_titles(path) if path else {}
    if path and contexts.isdisjoint(titles):
        raise ValueError(f"{path} has a title for none of the contexts, such as {min(contexts)!r}")
    lengths = set(map(len, contexts))
    return {code: title for code, title in titles.items() if len(code) in lengths}
