"""A trained run's score and speed on held-out images."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import Levenshtein
import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.translator.answers import answers
from molxlate.translator.config import SearchMethod
from molxlate.translator.data.sources import Source
from molxlate.translator.networks import build, inference
from molxlate.translator.train.training_set import TrainingSet
from molxlate.translator.translator import Translator

_REPEATS = 3


def measure(
    run: Path, search: SearchMethod, source: Source, size: int, cache: Path
) -> dict[str, Any]:
    """Accuracy is after RDKit's normalisation. Speeds leave out loading the images, and RDKit."""
    translator = Translator(run, beams=None if search == "beam" else 1, refine=search == "refiner")
    (network,), vocabulary, rows = translator.networks, translator.vocabulary, translator.batch_size
    with TemporaryDirectory() as scratch:  # only a fixed trunk's features serve another run
        folder = cache if network.config.has_fixed_trunk else Path(scratch)
        features = TrainingSet(network, source, folder, lambda _: None).features("validation", size)
    labels = list(map(vocabulary.decode, features.pop("tokens")))
    texts = translator.decode([features])
    inchis = [reading.inchi for reading in answers(texts, translator.parser, competition=True)]
    distances = np.array(list(map(Levenshtein.distance, inchis, labels)))

    some = {name: array[: 4 * rows] for name, array in features.items()}
    decoding = _fastest(partial(translator.decode, [some])) / len(some["points"])
    images = np.stack([example.image for example in source.examples("validation", rows // 2 or 1)])
    extract = Compiled(partial(inference.trunk_output, network), [network], rows // 2 or 1)
    extracting = _fastest(partial(extract, {"image": images})) / len(images)

    folders = [run, *[run / build.REFINER] * (search == "refiner")]
    decoded = [vocabulary.encode(own[0].inchi) for own in texts]
    return {
        "distance": distances.mean(),
        "exact": np.mean(distances == 0),
        "images": len(labels),
        "parameters": translator.trained_parameters,
        "training_seconds": sum(checkpoint.load_header(f / CHECKPOINT)["seconds"] for f in folders),
        "images_per_second": 1 / (extracting + decoding),
        "decoded_per_second": 1 / decoding,
        "boundaries": network.config.boundaries,
        **first_mistakes(decoded, list(map(vocabulary.encode, labels))),
    }


def first_mistakes(
    texts: Sequence[Sequence[int]], labels: Sequence[Sequence[int]]
) -> dict[str, list[int]]:
    """At each position, how many texts were right until there, and how many of those went wrong.

    Only a first mistake says anything about a position: after it, the rest is misaligned.
    """
    reached, wrong = np.zeros((2, max(map(len, labels))), int)
    for text, label in zip(texts, labels, strict=True):
        for place, (ours, theirs) in enumerate(zip_longest(text[: len(label)], label)):
            reached[place] += 1
            if ours != theirs:
                wrong[place] += 1
                break
    return {"reached": reached.tolist(), "wrong": wrong.tolist()}


def _fastest(work: Callable[[], object]) -> float:
    """In seconds. The first call may compile."""
    times = []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
