"""A look inside a translator's network, on a few of its training images."""

import pandas as pd

from molxlate.core.paths import StrPath
from molxlate.nn.backend import count_trainable, ops
from molxlate.nn.compiled import Compiled
from molxlate.nn.train.feed import Batch
from molxlate.translator.data.labels import Labels
from molxlate.translator.data.sources import open_source
from molxlate.translator.networks import inference
from molxlate.translator.networks.decoder import shifted
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.tokens import PAD, VOCABULARIES
from molxlate.translator.train.features import stacked


def first_batch(data: StrPath, network: TranslatorNetwork, count: int = 8) -> Batch:
    """The "image", (B, H, W), and "tokens", (B, T), of the first training examples."""
    source = open_source(data)
    batch = stacked(source.examples("train", count), source)
    tokens = Labels(source, network.config.target).converted(batch["tokens"])
    return batch | {"tokens": tokens[:, (tokens != PAD).any(axis=0)]}


def parts_table(network: TranslatorNetwork, batch: Batch) -> pd.DataFrame:
    """Each stage of a forward pass: what does it, the shape that it gives, and what it trains."""
    encoder, decoder = network.encoder, network.decoder
    output = network.extract_features(batch)
    encoded, before = encoder.run(output), shifted(ops.convert_to_tensor(batch["tokens"]))
    logits, _ = decoder.teacher_forced(before, decoder.cache_memory(encoded, output.present))
    embedded = decoder.embedding(before)
    stages = {
        "trunk": ([network.trunk], output.features),
        "encoder": ([encoder], encoded),
        "decoder.embedding": ([decoder.embedding], embedded),
        "decoder.convolutions": (decoder.convolutions, embedded),  # each block keeps the shape
        "decoder.blocks": (decoder.blocks, embedded),
        "decoder.feed_forwards": (decoder.feed_forwards, embedded),
        "decoder.serial": (decoder.serial, logits),
    }
    rows = {
        name: (f"{len(own)} x {type(own[0]).__name__}", tuple(gives.shape), count_trainable(own))
        for name, (own, gives) in stages.items()
        if own
    }
    return pd.DataFrame.from_dict(rows, "index", columns=["layers", "gives", "trained parameters"])


def greedy_texts(network: TranslatorNetwork, batch: Batch) -> list[str]:
    """What it writes from the images alone, with its cache, as in a submission."""
    decode = Compiled(
        lambda images: inference.decode([network], [{"image": images}], beams=1).tokens[:, 0],
        [network],
        len(batch["image"]),
    )
    return list(map(VOCABULARIES[network.config.target].decode, decode(batch["image"])))
