"""What trained networks compute, from pictures to tokens. Each is compiled as one graph.

`batches` has an entry for each network, since the runs of an ensemble may differ in canvas.
"""

from collections.abc import Sequence
from functools import partial

from molxlate.nn.backend import Tensor, ops
from molxlate.nn.compiled import fused
from molxlate.translator.networks.beam_search import Hypotheses, log_probabilities, search
from molxlate.translator.networks.decoder import Memory, shifted
from molxlate.translator.networks.network import TranslatorNetwork, picked
from molxlate.translator.networks.refiner import Refiner
from molxlate.translator.tokens import END, PAD, START

Ensemble = Sequence[TranslatorNetwork]
EnsembleInputs = Sequence[dict[str, Tensor]]


def decode(
    networks: Ensemble, batches: EnsembleInputs, *, beams: int, keep_steps: bool = False
) -> Hypotheses:
    """Pictures to texts. No label comes in, so validation is as hard as real use."""
    loop = fused(partial(search, networks, beams=beams, keep_steps=keep_steps))
    hypotheses: Hypotheses = loop(_memories(networks, batches))
    return hypotheses


def decode_and_refine(networks: Ensemble, refiner: Refiner, batches: EnsembleInputs) -> Hypotheses:
    """Two texts for each picture: the refiner's, and then the greedy one that it corrected."""
    first = decode(networks, batches, beams=1, keep_steps=True)
    scores, greedy = ops.log_softmax(refiner.refine(first.steps)), first.tokens[:, 0]
    tokens = ops.cast(ops.argmax(scores[..., START:], axis=-1), "int32") + START
    unedited = ops.stack([ops.full_like(greedy, START), greedy], axis=-1)
    both = ops.stack([tokens, ops.reshape(unedited, tokens.shape)], axis=1)
    ends = ops.cast(both == END, "int32")
    both = ops.where(ops.cumsum(ends, axis=-1) - ends > 0, PAD, both)
    each = ops.where(both == PAD, 0, picked(scores[:, None], both))
    return Hypotheses(both, ops.sum(each, axis=-1), first.steps[:, :0])


def score(networks: Ensemble, batches: EnsembleInputs, tokens: Tensor) -> Tensor:
    """The log probability, (B, N), of each given text, (B, N, T), in one parallel pass."""
    texts = ops.reshape(tokens, (-1, tokens.shape[-1]))
    logits = [
        network.decoder.teacher_forced(shifted(texts), memory)[0]
        for network, memory in zip(networks, _memories(networks, batches), strict=True)
    ]
    each = ops.where(texts == PAD, 0, picked(log_probabilities(networks, logits), texts))
    return ops.reshape(ops.sum(each, axis=-1), tokens.shape[:2])


def cross_attention(
    network: TranslatorNetwork, batch: dict[str, Tensor], tokens: Tensor
) -> list[Tensor]:
    """The last block's attention for tokens, (B, T): weights, (B, T, M), on points, (B, M, 2)."""
    output = network.extract_features(batch)
    _, weights = network.decoder.teacher_forced(shifted(tokens), network.cache_memory(output))
    return [ops.mean(weights, axis=1), ops.broadcast_to(output.points, (*output.present.shape, 2))]


def trunk_output(network: TranslatorNetwork, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """The trunk's features of pictures, in a form that can replace them in a batch."""
    features, points, present = network.extract_features(batch)
    points = ops.broadcast_to(points, (*present.shape, 2))
    return {"features": ops.cast(features, "float16"), "points": points, "present": present}


def _memories(networks: Ensemble, batches: EnsembleInputs) -> list[Memory]:
    return [
        n.cache_memory(n.extract_features(batch))
        for n, batch in zip(networks, batches, strict=True)
    ]
