"""A trained run's score and speed on held-out images."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molxlate.ablation.drawings import Drawings
from molxlate.nn import checkpoint
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.folder import CHECKPOINT
from molxlate.translator.config import SearchMethod
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.sources import Source
from molxlate.translator.networks import build, inference
from molxlate.translator.train.features import FeatureCache
from molxlate.translator.train.validation import distances
from molxlate.translator.translator import Translator

_REPEATS = 3


def measure(
    run: Path,
    search: SearchMethod,
    source: Source,
    size: int,
    drawings: Drawings | None,
    cache: Path,
) -> dict[str, Any]:
    """Accuracy is after RDKit's normalisation. Speeds leave out loading the images, and RDKit."""
    translator = Translator(run, beams=None if search == "beam" else 1, refine=search == "refiner")
    (network,), rows = translator.networks, translator.batch_size
    labels = Labels(source, translator.target)
    with TemporaryDirectory() as scratch:  # only a fixed trunk's features serve another run
        folder = cache if network.config.has_fixed_trunk else Path(scratch)
        kept = FeatureCache(network, folder, lambda _: None)
        features = kept.features(source, "validation", size)
        of_drawings = kept.features(drawings, "validation") if drawings else None

    def scored(batch: dict[str, NDArray[Any]], prefix: str) -> tuple[dict[str, Any], list[str]]:
        inchis = list(map(source.vocabulary.decode, batch.pop("tokens")))
        texts = translator.decode([batch])
        each = distances(texts, inchis, translator.target, translator.parser)
        scores = {"distance": each.mean(), "exact": np.mean(each == 0), "images": len(each)}
        scores["distances"] = each.tolist()
        return {prefix + name: scores[name] for name in scores}, [own[0].text for own in texts]

    wanted = [ids[ids > 0].tolist() for ids in labels.converted(features["tokens"])]
    scores, texts = scored(features, "")

    some = {name: array[: 4 * rows] for name, array in features.items()}
    decoding = _fastest(partial(translator.decode, [some])) / len(some["points"])
    images = np.stack([example.image for example in source.examples("validation", rows // 2 or 1)])
    extract = Compiled(partial(inference.trunk_output, network), [network], rows // 2 or 1)
    extracting = _fastest(partial(extract, {"image": images})) / len(images)

    folders = [run, *[run / build.REFINER] * (search == "refiner")]
    return {
        **scores,
        "parameters": translator.trained_parameters,
        "training_seconds": sum(checkpoint.load_header(f / CHECKPOINT)["seconds"] for f in folders),
        "images_per_second": 1 / (extracting + decoding),
        "decoded_per_second": 1 / decoding,
        **(scored(of_drawings, "drawings_")[0] if of_drawings else {}),
        "boundaries": network.config.boundaries,
        **first_mistakes(list(map(labels.vocabulary.encode, texts)), wanted),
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
