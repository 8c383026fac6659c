"""Compare predicted InChIs with true ones."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from random import Random

import Levenshtein
import numpy as np
from rdkit import Chem, rdBase

from molxlate.parallel.isolation import Isolated

_STEREO_LAYERS = re.compile(r"/[btms][^/]*")
_LAYER_NAMES = {
    "c": "connections",
    "h": "hydrogens",
    "q": "charge",
    "p": "charge",
    "b": "double-bond stereo",
    "t": "tetrahedral stereo",
    "m": "tetrahedral stereo",
    "s": "tetrahedral stereo",
    "i": "isotopes",
}
_LAYERS = ("prefix", "formula", *dict.fromkeys(_LAYER_NAMES.values()), "other")
_RESAMPLES = 2000
MOST_CHECKED = 50_000  # wrong answers: RDKit takes fifty times as long over each as all the rest


@dataclass(frozen=True)
class Estimate:
    """A mean, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class Scores:
    """How well a set of predictions matches its labels. Shares run from 0 to 1."""

    count: int
    mean_distance: Estimate
    exact: Estimate
    exact_without_stereo: Estimate
    valid: Estimate
    errors: dict[str, int]  # each wrong answer once: "no prediction", or its first wrong layer
    unchecked: int = field(default=0, kw_only=True)  # wrong answers whose validity is estimated

    def __str__(self) -> str:
        lines = {
            "images": f"{self.count:,}",
            "mean Levenshtein distance": f"{self.mean_distance:.2f}",
            "exact": f"{self.exact:.1%}",
            "exact without stereo": f"{self.exact_without_stereo:.1%}",
            "valid": f"{self.valid:.1%}",
        }
        lines |= {f"errors: {layer}": f"{count:,}" for layer, count in self.errors.items()}
        table = "\n".join(f"{name:<28}{value}" for name, value in lines.items())
        notes = ["Ranges are 95% bootstrap intervals."]
        if self.unchecked:
            notes.append(
                f"Validity is estimated from {MOST_CHECKED:,} of the "
                f"{MOST_CHECKED + self.unchecked:,} wrong answers, chosen at random."
            )
        return "\n".join([table, *notes])


def is_valid(inchi: str) -> bool:
    """Whether RDKit can build a molecule from an InChI."""
    with rdBase.BlockLogs():
        return inchi.startswith("InChI=") and Chem.MolFromInchi(inchi) is not None


def without_stereo(inchi: str) -> str:
    """An InChI less its double-bond and tetrahedral layers."""
    return _STEREO_LAYERS.sub("", inchi)


def first_wrong_layer(predicted: str, true: str) -> str:
    """The first layer in which two different InChIs part; later layers depend on it."""
    ours, theirs = _layers(predicted), _layers(true)
    return next((name for name in _LAYERS if ours.get(name) != theirs.get(name)), "other")


def score(
    pairs: Iterable[tuple[str, str]],
    *,
    mapper: Callable[[Callable[[str], bool], list[str]], Iterable[bool | None]] | None = None,
    check_all: bool = False,
) -> Scores:
    """Score (predicted, true) pairs. A missing prediction is the empty string.

    Wrong answers are checked for validity by `mapper`: by default, in processes that may crash.
    Unless `check_all`, a seeded sample of `MOST_CHECKED` of them stands for any more.
    """
    distances: Counter[int] = Counter()
    errors: Counter[str] = Counter()
    sample: list[str] = []
    wrong, only_stereo_wrong, rng = 0, 0, Random(0)
    for predicted, true in pairs:
        if not predicted:
            distances[len(true)] += 1
            errors["no prediction"] += 1
        elif predicted == true:
            distances[0] += 1
        else:
            distances[Levenshtein.distance(predicted, true)] += 1
            errors[first_wrong_layer(predicted, true)] += 1
            wrong += 1
            if check_all or wrong <= MOST_CHECKED:
                sample.append(predicted)
            elif (place := rng.randrange(wrong)) < MOST_CHECKED:  # reservoir sampling
                sample[place] = predicted
            only_stereo_wrong += without_stereo(predicted) == without_stereo(true)
    count, exact = distances.total(), distances[0]
    if count == 0:
        raise ValueError("there is nothing to score")
    mapper, texts = mapper or Isolated().map, Counter(sample)
    validity = zip(texts.values(), mapper(is_valid, list(texts)), strict=True)
    valid = sum(times for times, is_sound in validity if is_sound)
    unchecked = wrong - len(sample)

    def share(hits: int) -> Estimate:
        return _bootstrap_mean({0: count - hits, 1: hits})

    return Scores(
        count=count,
        mean_distance=_bootstrap_mean(distances),
        exact=share(exact),
        exact_without_stereo=share(exact + only_stereo_wrong),
        valid=_sampled_share(count, exact, wrong, valid) if unchecked else share(exact + valid),
        errors={name: errors[name] for name in ("no prediction", *_LAYERS) if errors[name]},
        unchecked=unchecked,
    )


def _layers(inchi: str) -> dict[str, str]:
    main, has_isotopes, isotopes = inchi.partition("/i")  # they have an /h and a /t of their own
    prefix, *parts = main.split("/")
    layers = {"prefix": prefix, "isotopes": has_isotopes + isotopes}
    for place, part in enumerate(parts):
        name = _LAYER_NAMES.get(part[:1], "formula" if place == 0 else "other")
        layers[name] = f"{layers.get(name, '')}/{part}"
    return layers


def _bootstrap_mean(tally: Mapping[int, int]) -> Estimate:
    """Resample each value's count: the same as resampling rows, and as quick for millions."""
    values, counts = np.array(sorted(tally.items())).T
    total = counts.sum()
    resampled = np.random.default_rng(0).multinomial(total, counts / total, size=_RESAMPLES)
    low, high = np.quantile(resampled @ values / total, [0.025, 0.975])
    return Estimate(float(counts @ values / total), float(low), float(high))


def _sampled_share(count: int, exact: int, wrong: int, valid: int) -> Estimate:
    """The share of valid answers, if `valid` of the `MOST_CHECKED` wrong ones were.

    Both the rows and the sample are resampled, so the interval allows for the sampling.
    """
    rng, share = np.random.default_rng(0), valid / MOST_CHECKED
    kinds = np.array([exact, wrong, count - exact - wrong]) / count
    exacts, wrongs, _ = rng.multinomial(count, kinds, size=_RESAMPLES).T
    shares = rng.binomial(MOST_CHECKED, share, size=_RESAMPLES) / MOST_CHECKED
    low, high = np.quantile((exacts + wrongs * shares) / count, [0.025, 0.975])
    return Estimate((exact + wrong * share) / count, float(low), float(high))
