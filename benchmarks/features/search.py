"""The `small` translator's three ways to decode. `decoding.py` has `base`, beside its peers."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import decoding
from features.inputs import Inputs
from features.rows import Row, warm_seconds
from molxlate.translator.config import PRESETS
from molxlate.translator.tokens import VOCABULARY

_CONFIG = PRESETS["small"].but(max_tokens=decoding.CONFIG.max_tokens)
_WAYS: dict[str, tuple[Callable[..., decoding.Decode], int]] = {
    "greedy": (decoding.ours, 1),
    "4 beams": (partial(decoding.ours, beams=4), 4),
    "greedy and the refiner": (partial(decoding.ours, refine=True), 1),
}


def decode(inputs: Inputs) -> Iterator[Row]:
    """Weights are random, and each text is forced to the length of a real InChI."""
    each = (len(VOCABULARY.encode(inchi)) for inchi in inputs.inchis)
    lengths = np.array([length for length in each if length <= _CONFIG.max_tokens], np.int32)
    for batch in [1] if inputs.quick else [1, 64]:
        own = lengths[:batch] if batch > 1 else np.median(lengths, keepdims=True).astype(np.int32)
        for name, (way, beams) in _WAYS.items():
            taken, floor = (
                warm_seconds(partial(decoder, own), 1 if batch > 1 else 5)
                for decoder in (way(batch, _CONFIG), decoding.products_alone(batch, _CONFIG, beams))
            )
            what = f"decoding, `small`, {name}"
            yield Row(what, batch, "text", taken, "its products with the weights", floor)
