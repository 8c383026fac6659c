"""Train and evaluate the runs behind docs/studies-results.md.

python benchmarks/studies.py DATA WORK                 all of them, which takes hours
python benchmarks/studies.py DATA WORK ask embed-lstm  those whose names begin so

DATA holds stsb/, phrases/, babi/, drawings/ and molecules.smi.gz. Runs in WORK go on or are reused,
so give a new WORK after changing the code.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from operator import gt
from pathlib import Path
from typing import Any

import numpy as np

from molxlate.api.read import read_many
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.nn import checkpoint
from molxlate.nn.names import named_variables
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.studies.ask.asker import Asker
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.drawings import evaluate_drawings, train_ask_drawings
from molxlate.studies.ask.stories import read_stories
from molxlate.studies.ask.train import train_ask
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.embedder import Embedder
from molxlate.studies.embed.evaluation import judge_molecules, judge_sentences, read_rated
from molxlate.studies.embed.train import train_embed
from molxlate.studies.match.candidates import write_candidates
from molxlate.studies.match.config import MINILM, MatchConfig
from molxlate.studies.match.ensembles import evaluate_pairs
from molxlate.studies.match.pairs import folds_of, pairs_of
from molxlate.studies.match.reranker import MatchReranker
from molxlate.studies.match.scorer import Scorer
from molxlate.studies.match.train import train_match
from molxlate.studies.metrics import bootstrap_interval, pearson
from molxlate.studies.molecules import each_of

Findings = Iterator[object]
MOLECULES = "molecules.smi.gz"
NAMES = (
    "mary/john/sandra/daniel",
    "apple/football/milk",
    "bathroom/bedroom/garden/hallway/kitchen/office",
)
DRAWINGS = ("bms", "uspto", "uob", "clef", "jpo")
SHALLOW: dict[str, Any] = {"encoder": MINILM, "rate": 1.5e-4, "fgm": 0}  # for quick comparisons
REPORTED_FOLD = 1  # no setting may be chosen by it


def sentences(data: Path, run: Path, **changes: Any) -> Findings:
    """Only the training set's sentences are learnt from, less those that are judged by."""
    training, *others = (
        [text for pair in read_rated(data / f"stsb/stsb-en-{part}.csv") for text in pair[:2]]
        for part in ("train", "dev", "test")
    )
    judged = set(chain(*others))
    yield train_embed(run, EmbedConfig(**changes), [t for t in training if t not in judged])
    embedder = Embedder.load(run)
    for part in ("dev", "test"):
        yield f"{part}: {judge_sentences(embedder, data / f'stsb/stsb-en-{part}.csv')}"


def molecules(data: Path, run: Path, **changes: Any) -> Findings:
    config = EmbedConfig(limit=20_000, max_tokens=128, epochs=2).but(**changes)
    yield train_embed(run, config.but(data_files=[data / MOLECULES]))
    yield judge_molecules(Embedder.load(run), islice(each_of(data / MOLECULES), config.limit, None))


def phrases(data: Path, run: Path, **changes: Any) -> Findings:
    yield train_match(data / "phrases/train.csv", run, MatchConfig(**changes))
    yield evaluate_pairs(data / "phrases/train.csv", run)


def regularisers(data: Path, run: Path, **changes: Any) -> Findings:
    """FGM, AWP and EMA against one baseline, with the same seed and batches.

    Two folds train and two score, which halves the time and narrows the intervals.
    """
    pairs = pairs_of(data / "phrases/train.csv", rated=True)
    fold = folds_of(pairs, 5)
    training, scored = (
        [pair for pair in pairs if fold[pair.anchor.casefold()] in folds]
        for folds in ((2, 3), (0, 4))
    )
    config = MatchConfig(**SHALLOW, alone=0).but(folds=1, orders=1, checkpoints=1, **changes)
    arms = {"ema": {"ema": 0.99}, "fgm": {"fgm": 0.5}, "awp": {"awp": 0.002, "awp_start": 0.5}}
    scores = {}
    for name, arm in arms.items():
        yield train_match(training, run / name, config.but(**arm))
        scorer = Scorer.load(run / name)
        scores[name] = scorer.score(scored)
        if name == "ema":  # the average never feeds back, so its run's own weights are the baseline
            checkpoint.restore(run / name / CHECKPOINT, "model", named_variables(scorer.network))
            baseline = scorer.score(scored)
    ratings, anchors = np.array([p.score for p in scored]), [p.anchor.casefold() for p in scored]

    def gain(name: str, rows: Any = slice(None)) -> float:
        return pearson(scores[name][rows], ratings[rows]) - pearson(baseline[rows], ratings[rows])

    yield f"baseline: {pearson(baseline, ratings):.4f} on {len(scored):,} pairs"
    for name in arms:
        low, high = bootstrap_interval(partial(gain, name), anchors)
        yield f"{name}: {gain(name):+.4f} (95% interval {low:+.4f} to {high:+.4f})"


def lone_pairs(data: Path, run: Path, of: str) -> Findings:
    """A sixth of the held-out pairs, each scored as if it had come alone."""
    scorer = Scorer.load(run.with_name(of))
    scorer.config, trained_on = scorer.config.but(siblings="none"), set(scorer.trained_on.anchors)
    pairs = pairs_of(data / "phrases/train.csv", rated=True)
    pairs = [pair for pair in pairs if pair.anchor.casefold() not in trained_on][::6]
    yield f"Pearson {pearson(scorer.score(pairs), [pair.score for pair in pairs]):.3f}"


def reranking(data: Path, run: Path) -> Findings:
    if not (table := run.with_suffix(".csv")).exists():
        write_candidates(data / MOLECULES, table)
    yield train_match(table, run, MatchConfig(**SHALLOW, epochs=3, orders=1, alone=0))
    reranker = MatchReranker(run)
    for name in DRAWINGS:
        labels = {
            row.image_id: row.inchi for row in read_rows(data / f"drawings/{name}/labels.csv")
        }
        paths = [p for p in find_images([data / "drawings" / name]) if Path(p).stem in labels]
        readings = list(read_many(paths, min_confidence=0))
        ambiguous = [reading for reading in readings if len(reading.candidates) > 1]
        reranked = read_many([r.path for r in ambiguous], model=reranker, min_confidence=0)
        before, after = (
            [reading.inchi == labels[reading.image_id] for reading in own]
            for own in (ambiguous, reranked)
        )
        within = sum(labels[r.image_id] in [c.inchi for c in r.candidates] for r in ambiguous)
        mended, broken = sum(map(gt, after, before)), sum(map(gt, before, after))
        yield (
            f"{name}: {len(ambiguous)} of {len(paths)} have several candidates, "
            f"{within} with the true one; right {sum(before)}, reranked {sum(after)} "
            f"({mended} mended, {broken} broken)"
        )


def stories(data: Path, run: Path, task: int, **changes: Any) -> Findings:
    """Task 3 has no 10k file here: it trains on its two others together."""
    (test,), training = data.glob(f"babi/qa{task}_*_test.txt"), run.with_suffix(".txt")
    files = [file for file in sorted(data.glob(f"babi/*qa{task}_*.txt")) if file != test]
    training.write_bytes(b"".join(file.read_bytes() for file in files))
    yield train_ask(training, run, AskConfig(**changes))
    asker = Asker.load(run)
    yield f"test: {asker.evaluate(test)}"
    known, asked = ([*chain(*read_stories(file))] for file in (training, test))
    for name, arranged in (("word for word", tuple), ("with the facts in any order", frozenset)):
        seen = {(arranged(question.facts), question.text) for question in known}
        new = [q for q in asked if (arranged(q.facts), q.text) not in seen]
        rates = asker.error_rates(asker.encode(new), [question[1:] for question in new])
        yield f"{len(asked) - len(new)} are in the training file {name}; the others: {rates}"


def drawings(data: Path, run: Path) -> Findings:
    yield train_ask_drawings(data / MOLECULES, run)
    for folder in (data / "drawings" / name for name in DRAWINGS[:2]):
        rates = evaluate_drawings(Asker.load(run), folder, folder / "labels.csv")
        yield from (f"{folder.name}: {question} {own}" for question, own in rates.items())


plainly = partial(sentences, priors=False, tokens=4000)
briefly = partial(phrases, **SHALLOW, epochs=1, orders=1, alone=0)
RUNS: dict[str, Callable[[Path, Path], Findings]] = {
    "embed-transformer": sentences,
    "embed-plain": plainly,
    "embed-unturned": partial(plainly, orthogonal=0),
    "embed-lstm": partial(plainly, model="lstm"),
    "embed-smiles": partial(molecules, kind="smiles"),
    "embed-inchi": partial(molecules, kind="inchi"),
    "match-main": partial(phrases, fold=REPORTED_FOLD, precision="mixed_bfloat16"),
    "match-regularisers": partial(regularisers, precision="mixed_bfloat16"),
    "match-brief": briefly,
    "match-single": partial(briefly, siblings="none", batch_size=32),
    "match-anchor": partial(briefly, siblings="anchor"),
    "match-lstm": partial(briefly, head="lstm"),
    "match-mse": partial(briefly, loss="mse"),
    "match-pearson": partial(briefly, loss="pearson"),
    "match-lone": partial(lone_pairs, of="match-main"),
    "rerank": reranking,
    "ask-2": partial(stories, task=2),
    "ask-3": partial(stories, task=3, batch_size=32, epochs=30),
    "ask-renamed": partial(stories, task=3, batch_size=32, epochs=60, interchangeable=NAMES),
    "ask-6": partial(stories, task=6, epochs=20),
    "ask-17": partial(stories, task=17),
    "ask-tied": partial(stories, task=17, tied=True),
    "ask-gru": partial(stories, task=17, tied=True, update="gru"),
    "ask-drawings": drawings,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", default=[""], metavar="NAME", help=", ".join(RUNS))
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    for name in (name for start in given.names for name in RUNS if name.startswith(start)):
        for finding in RUNS[name](given.data, given.work / name):
            print(f"[{name}] {finding}", flush=True)


if __name__ == "__main__":
    main()
