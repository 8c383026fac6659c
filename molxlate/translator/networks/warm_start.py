"""A new network that begins with the weights of another run."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.nn.names import named_variables
from molxlate.translator.canvas import Size
from molxlate.translator.config import OF_THE_WEIGHTS, Config
from molxlate.translator.networks.build import blank_network, load_network
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.spec import ModelSpec
from molxlate.translator.tokens import Vocabulary

_BY_TOKEN = re.compile(r"decoder/(embedding|serial/\d+/project)/")
_BY_POSITION = "decoder/positions/table"
# The last layer of a residual branch. At zero, a layer that is added changes nothing yet.
_CLOSING = re.compile(r"(/out|/narrow|convolutions/\d+/kernel)/kernel$")


def warm_network(
    run: Path, config: Config, image_size: Size, vocabulary: Vocabulary
) -> tuple[TranslatorNetwork, ModelSpec]:
    """Every weight that the two share is copied. The image size and the target may differ.

    A serial block that is added starts as a copy of the first, and any other layer as the identity.
    """
    source, theirs = load_network(run)
    changed = [s for s in OF_THE_WEIGHTS if getattr(config, s) not in ("", vars(theirs.config)[s])]
    if changed:
        raise ValueError(
            f"the run to start from has another value of {' and '.join(changed)}: "
            "keep its own, by giving no preset and no change to that, or start from nothing"
        )
    weights = checkpoint.values(named_variables(source))
    spec = replace(theirs, config=config, image_size=image_size, vocabulary=vocabulary)
    keras.utils.set_random_seed(config.seed)
    network = blank_network(spec)
    for name, variable in named_variables(network).items():
        old = weights.get(name, weights.get(re.sub(r"serial/\d+", "serial/0", name)))
        if "seed_generator" in name or (_BY_TOKEN.match(name) and vocabulary != theirs.vocabulary):
            continue
        if name == _BY_POSITION:  # either may be the longer
            old = np.concatenate([weights[name], variable.numpy()[len(weights[name]) :]])
            old = old[: variable.shape[0]]
        if old is not None and old.shape == tuple(variable.shape):
            variable.assign(old)
        elif _CLOSING.search(name):
            variable.assign(np.zeros(variable.shape))
    return network, spec
