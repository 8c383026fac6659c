"""Time the trained studies through each interface, beside a peer or a floor from the same run.

python benchmarks/studies_speed.py DATA WORK

WORK holds the runs of benchmarks/studies.py. The ratio is our time over the other's.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import molxlate
from features.rows import Row, command, seconds, warm_seconds
from molxlate.app.server import Server
from molxlate.app.uploads import UploadReader
from molxlate.studies.ask.asker import Asker
from molxlate.studies.ask.drawings import ask_drawing
from molxlate.studies.ask.stories import read_stories
from molxlate.studies.embed.embedder import Embedder
from molxlate.studies.embed.evaluation import read_rated
from molxlate.studies.embed.neighbours import nearest
from molxlate.studies.match.pairs import pairs_of, write_pairs
from molxlate.studies.match.scorer import Scorer, plain_cosines
from molxlate.studies.molecules import listed
from molxlate.synth.molecules import parse

CAFFEINE = Path(__file__).parents[1] / "examples" / "caffeine.png"


def python(data: Path, work: Path) -> Iterator[Row]:
    rated = read_rated(data / "stsb/stsb-en-test.csv")[::3]
    texts = [text for pair in rated for text in pair[:2]]
    embedder = Embedder.load(work / "embed-transformer")
    taken = seconds(lambda: Embedder.load(work / "embed-transformer").embed(texts))
    peer = seconds(partial(plain_cosines, [pair[:2] for pair in rated]))
    yield Row("`Embedder.load` and `embed`", len(texts), "text", taken, "the same by MiniLM", peer)
    taken, floor = (
        warm_seconds(partial(embedder.embed, own), 3) for own in (texts * 10, texts[:1])
    )
    count = 10 * len(texts)
    yield Row("`embed`, warm", count, "text", taken, "one at a time, scaled", count * floor)

    library = listed(data / "molecules.smi.gz", 30_000)[20_000:]
    taken = seconds(partial(nearest, Embedder.load(work / "embed-smiles"), "CCO", library))
    floor = seconds(lambda: [*map(parse, library)])
    yield Row("`nearest`", len(library), "molecule", taken, "RDKit's parsing", floor)

    pairs, scorer = pairs_of(data / "phrases/train.csv")[:600], Scorer.load(work / "match-main")
    taken = warm_seconds(partial(scorer.score, pairs), 1)
    scorer.config = scorer.config.but(siblings="none")
    peer = warm_seconds(partial(scorer.score, pairs), 1)
    yield Row("`score`, warm", len(pairs), "pair", taken, "a pass a pair, no siblings", peer)

    asker, (test,) = Asker.load(work / "ask-2"), data.glob("babi/qa2_*_test.txt")
    facts, question, _ = read_stories(test)[0][0]
    taken = warm_seconds(partial(asker.evaluate, test), 1)
    floor = warm_seconds(partial(asker.ask, facts, question), 20)
    yield Row("`evaluate`, warm", 1000, "question", taken, "`ask` for each, scaled", 1000 * floor)
    drawing_asker = Asker.load(work / "ask-drawings")
    taken = warm_seconds(partial(ask_drawing, drawing_asker, CAFFEINE, "How many rings?"), 20)
    floor = warm_seconds(partial(molxlate.read, CAFFEINE), 20)
    yield Row("`ask_drawing`, warm", 1, "image", taken, "`read`", floor)


def app(data: Path, work: Path) -> Iterator[Row]:
    uploads = UploadReader(studies=[work / "embed-transformer", work / "ask-2"])
    texts = [pair[0] for pair in read_rated(data / "stsb/stsb-en-test.csv")[:500]]
    facts, question, _ = uploads.studies.asker("").knowledge.samples[0]
    requests: list[tuple[str, int, str, dict[str, object]]] = [
        ("embed", 1, "text", {"texts": texts[:1]}),
        ("condense", len(texts), "sentence", {"text": "\n\n".join(texts), "sentences": 3}),
        ("ask", 1, "question", {"task": "", "story": "\n".join(facts), "question": question}),
    ]
    with closing(Server(uploads)) as server:
        for name, count, unit, body in requests:
            post = partial(_post, f"{server.url}api/{name}", body)
            call = partial(getattr(uploads.studies, name), **body)
            taken, floor = (warm_seconds(way, 10) for way in (post, call))
            yield Row(f"`POST /api/{name}`", count, unit, taken, "the call in Python", floor)


def _post(url: str, body: object) -> None:
    with urlopen(url, json.dumps(body).encode()) as response:
        response.read()


def commands(data: Path, work: Path) -> Iterator[Row]:
    (story := work / "story.txt").write_text("Mary got the milk. Mary went to the garden.")
    write_pairs(pairs_of(data / "phrases/train.csv")[:20], table := work / "pairs.csv")
    importing = [sys.executable, "-c", "import molxlate.nn.backend"]
    floor = seconds(partial(subprocess.run, importing, capture_output=True, check=True))
    for count, unit, arguments in (
        (2, "sentence", ["embed", "condense", work / "embed-transformer", story]),
        (20, "pair", ["match", "submit", table, work / "match-main", "-o", work / "scores.csv"]),
        (1, "question", ["ask", "story", work / "ask-2", story, "Where is the milk?"]),
    ):
        what = f"`{arguments[0]} {arguments[1]}`, cold"
        yield Row.of(what, count, unit, command(*arguments), "importing Keras", floor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    given = parser.parse_args()
    print(Row.header())
    for part in (python, app, commands):
        for row in part(given.data, given.work):
            print(row, flush=True)


if __name__ == "__main__":
    main()
