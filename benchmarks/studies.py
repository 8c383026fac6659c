"""Train and evaluate the runs behind docs/studies-results.md.

python benchmarks/studies.py DATA WORK                 all of them: about three hours on one core
python benchmarks/studies.py DATA WORK ask embed-lstm  those whose names begin so

DATA holds stsb/, phrases/, babi/, drawings/ and molecules.smi.gz. Runs in WORK go on or are reused.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from operator import gt
from pathlib import Path
from typing import Any

from molxlate.api.read import read_many
from molxlate.images.search import find_images
from molxlate.io.tables import read_rows
from molxlate.studies.ask.asker import Asker
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.drawings import evaluate_drawings, train_ask_drawings
from molxlate.studies.ask.train import train_ask
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.embedder import Embedder
from molxlate.studies.embed.evaluation import judge_molecules, judge_sentences, read_rated
from molxlate.studies.embed.train import train_embed
from molxlate.studies.match.candidates import write_candidates
from molxlate.studies.match.config import MatchConfig
from molxlate.studies.match.ensembles import evaluate_pairs
from molxlate.studies.match.pairs import pairs_of
from molxlate.studies.match.reranker import MatchReranker
from molxlate.studies.match.scorer import Scorer
from molxlate.studies.match.train import train_match
from molxlate.studies.metrics import pearson
from molxlate.studies.molecules import each_of

Findings = Iterator[object]
MOLECULES = "molecules.smi.gz"
NAMES = (
    "mary/john/sandra/daniel",
    "apple/football/milk",
    "bathroom/bedroom/garden/hallway/kitchen/office",
)
DRAWINGS = ("bms", "uspto", "uob", "clef", "jpo")


def sentences(data: Path, run: Path, **changes: Any) -> Findings:
    """Only the training set's sentences are learnt from, without their ratings."""
    texts = [text for pair in read_rated(data / "stsb/stsb-en-train.csv") for text in pair[:2]]
    yield train_embed(run, EmbedConfig(**changes), texts)
    embedder = Embedder.load(run)
    for part in ("dev", "test"):
        yield f"{part}: {judge_sentences(embedder, data / f'stsb/stsb-en-{part}.csv')}"


def molecules(data: Path, run: Path, **changes: Any) -> Findings:
    config = EmbedConfig(limit=20_000, tokens=1000, max_tokens=128, epochs=2).but(**changes)
    yield train_embed(run, config.but(data_files=[data / MOLECULES]))
    yield judge_molecules(Embedder.load(run), islice(each_of(data / MOLECULES), config.limit, None))


def phrases(data: Path, run: Path, **changes: Any) -> Findings:
    yield train_match(data / "phrases/train.csv", run, MatchConfig(**changes))


def lone_pairs(data: Path, run: Path, of: str) -> Findings:
    """A sixth of the held-out pairs, each scored as if it had come alone."""
    scorer = Scorer.load(run.with_name(of))
    scorer.config, trained_on = scorer.config.but(siblings="none"), set(scorer.trained_on.anchors)
    pairs = pairs_of(data / "phrases/train.csv", rated=True)
    pairs = [pair for pair in pairs if pair.anchor.casefold() not in trained_on][::6]
    yield f"Pearson {pearson(scorer.score(pairs), [pair.score for pair in pairs]):.3f}"


def ensemble(data: Path, run: Path, members: dict[str, float]) -> Findings:
    runs = [run.with_name(name) for name in members]
    yield evaluate_pairs(data / "phrases/train.csv", runs, list(members.values()))


def reranking(data: Path, run: Path) -> Findings:
    if not (table := run.with_suffix(".csv")).exists():
        write_candidates(data / MOLECULES, table)
    yield train_match(table, run, MatchConfig(epochs=3, orders=1, alone=0))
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
    yield f"test: {Asker.load(run).evaluate(test)}"


def drawings(data: Path, run: Path) -> Findings:
    yield train_ask_drawings(data / MOLECULES, run)
    for folder in (data / "drawings" / name for name in DRAWINGS[:2]):
        rates = evaluate_drawings(Asker.load(run), folder, folder / "labels.csv")
        yield from (f"{folder.name}: {question} {own}" for question, own in rates.items())


briefly = partial(phrases, epochs=1, orders=1, alone=0)
RUNS: dict[str, Callable[[Path, Path], Findings]] = {
    "embed-transformer": sentences,
    "embed-unturned": partial(sentences, orthogonal=0),
    "embed-lstm": partial(sentences, model="lstm"),
    "embed-smiles": partial(molecules, kind="smiles"),
    "embed-inchi": partial(molecules, kind="inchi"),
    "match-main": phrases,
    "match-long": partial(phrases, epochs=8, alone=0),
    "match-deep": partial(
        phrases,
        encoder="sentence-transformers/all-MiniLM-L12-v2",
        epochs=5,
        rate=1e-4,
        dropout=0.1,
        alone=0,
    ),
    "match-brief": briefly,
    "match-single": partial(briefly, siblings="none", batch_size=32),
    "match-anchor": partial(briefly, siblings="anchor"),
    "match-lstm": partial(briefly, head="lstm"),
    "match-mse": partial(briefly, loss="mse"),
    "match-pearson": partial(briefly, loss="pearson"),
    "match-ensemble": partial(ensemble, members={"match-main": 1, "match-deep": 1}),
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
