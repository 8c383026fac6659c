"""Beam search as one loop that compiles. Greedy decoding is the same with one beam.

B is the pictures, N the beams, T the most tokens, and V the vocabulary. The cache is never
reordered when beams overtake each other: each beam notes which slot held its token at each step,
and attends to those alone.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from molxlate.nn.backend import Tensor, keras, ops
from molxlate.translator.networks.decoder import Cache, Memory
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.tokens import END, PAD, START

_IMPOSSIBLE = -1e9
_PRUNE_MARGIN = 12  # a beam is pruned once a finished one is e**12 times as probable
_FEWEST_ROWS = 16  # a batch is not halved below this, as reading the weights then takes the time


class Hypotheses(NamedTuple):
    """Each picture's beams, the most probable first. One without END was cut off or pruned."""

    tokens: Tensor  # (B, N, T)
    log_probabilities: Tensor  # (B, N)
    steps: Tensor  # (B, T, V): the first beam's log probabilities; T is 0 unless asked for


class _Beams(NamedTuple):
    hypotheses: Hypotheses
    last: Tensor  # (B, N)
    done: Tensor  # (B, N)
    slots: Tensor  # (B, N, T): which beam decoded each of this one's tokens
    caches: list[Cache]  # one for each network


def log_probabilities(networks: Sequence[TranslatorNetwork], logits: Sequence[Tensor]) -> Tensor:
    """The log of the networks' mean probability of each token, without label smoothing.

    Smoothing teaches a network to spread some probability over all tokens, which would make
    every long text improbable. Tokens that hardly rise above that floor leave the total.
    """
    each = []
    for network, own in zip(networks, logits, strict=True):
        own = ops.log_softmax(own)
        floor = 20 * network.config.label_smoothing / network.vocabulary
        probabilities = ops.exp(own)
        counted = probabilities >= ops.minimum(
            floor, ops.max(probabilities, axis=-1, keepdims=True)
        )
        each.append(own - ops.log(ops.sum(ops.where(counted, probabilities, 0), -1, keepdims=True)))
    return ops.logsumexp(ops.stack(each), axis=0) - math.log(len(each))


def search(
    networks: Sequence[TranslatorNetwork],
    memories: Sequence[Memory],
    beams: int,
    *,
    keep_steps: bool = False,
    lengths: Tensor = None,
) -> Hypotheses:
    """Decode each picture's text. `lengths`, (B,), forces how many tokens it has, for timing."""
    batch, limit = memories[0].mask.shape[0], min(n.config.max_tokens for n in networks)
    start = _Beams(
        Hypotheses(
            tokens=ops.full((batch, beams, limit), PAD, "int32"),
            log_probabilities=ops.tile(
                ops.where(ops.arange(beams) == 0, 0.0, _IMPOSSIBLE)[None], (batch, 1)
            ),
            steps=ops.zeros((batch, limit * keep_steps, networks[0].vocabulary)),
        ),
        last=ops.full((batch, beams), START, "int32"),
        done=ops.zeros((batch, beams), "bool"),
        slots=ops.zeros((batch, beams, limit), "int32"),
        caches=[network.decoder.empty_cache(batch, beams, limit) for network in networks],
    )
    return _finish(networks, ops.zeros((), "int32"), start, list(memories), lengths)


def _finish(
    networks: Sequence[TranslatorNetwork],
    place: Tensor,
    state: _Beams,
    memories: list[Memory],
    lengths: Tensor,
) -> Hypotheses:
    """Go on until half of the pictures are finished, and then with the other half alone."""
    batch, _, limit = state.slots.shape
    rest = batch // 2 if batch >= 2 * _FEWEST_ROWS else 0

    def is_busy(place: Tensor, state: _Beams) -> Tensor:
        unfinished = ops.sum(ops.cast(~ops.all(state.done, axis=1), "int32"))
        return (unfinished > rest) & (place < limit)

    def advance(place: Tensor, state: _Beams) -> tuple[Tensor, _Beams]:
        return place + 1, _step(networks, place, state, memories, lengths)

    place, state = ops.while_loop(is_busy, advance, (place, state))
    if not rest:
        return state.hypotheses
    order = ops.argsort(ops.cast(ops.all(state.done, axis=1), "int32"))  # the unfinished first
    going = order[:rest]
    caches = [
        Cache(_rows(c.keys_values, going, axis=1), _rows(c.windows, going)) for c in state.caches
    ]
    fewer = _rows(state._replace(caches=[]), going)._replace(caches=caches)
    later = _finish(networks, place, fewer, *_rows((memories, lengths), going))
    joined = map(ops.concatenate, zip(later, _rows(state.hypotheses, order[rest:]), strict=True))
    return Hypotheses(*_rows(list(joined), ops.argsort(order)))


def _rows(arrays: Any, rows: Tensor, axis: int = 0) -> Any:
    return keras.tree.map_structure(lambda x: x if x is None else ops.take(x, rows, axis), arrays)


def _step(
    networks: Sequence[TranslatorNetwork],
    place: Tensor,
    state: _Beams,
    memories: list[Memory],
    lengths: Tensor,
) -> _Beams:
    (batch, beams, limit), vocabulary = state.slots.shape, networks[0].vocabulary
    places, own, ids = ops.arange(limit), ops.arange(beams), ops.arange(vocabulary)
    slots = ops.where(places == place, own[:, None], state.slots)
    filled = (slots[..., None] == own) & (places <= place)[:, None]  # (B, N, T, N)
    logits, caches = zip(
        *(
            network.decoder.step(state.last, place, filled, memory, cache)
            for network, memory, cache in zip(networks, memories, state.caches, strict=True)
        ),
        strict=True,
    )
    scores = log_probabilities(networks, logits)  # (B, N, V)

    steps = state.hypotheses.steps
    if steps.shape[1]:
        latest = ops.where(state.done[:, :1, None], 0.0, scores[:, :1])
        steps = ops.slice_update(steps, ops.stack([0 * place, place, 0 * place]), latest)
    allowed = ids >= END
    if lengths is not None:
        allowed = allowed & ((ids == END) == (lengths == place + 1)[:, None, None])
    scores = ops.where(allowed, scores, _IMPOSSIBLE)
    scores = ops.where(state.done[..., None], ops.where(ids == PAD, 0.0, _IMPOSSIBLE), scores)
    totals = ops.reshape(state.hypotheses.log_probabilities[..., None] + scores, (batch, -1))
    totals, choices = ops.top_k(totals, beams)
    parents, last = choices // vocabulary, choices % vocabulary

    def inherited(x: Tensor) -> Tensor:
        """(B, N, ...), as each new beam's parent had it."""
        if beams == 1:
            return x
        rows = ops.reshape(parents + beams * ops.arange(batch)[:, None], (-1,))
        return ops.reshape(ops.take(ops.reshape(x, (-1, *x.shape[2:])), rows, axis=0), x.shape)

    done = last <= END
    done = done | (
        totals < ops.max(ops.where(done, totals, _IMPOSSIBLE), 1, keepdims=True) - _PRUNE_MARGIN
    )
    tokens = ops.where(places == place, last[..., None], inherited(state.hypotheses.tokens))
    kept = [Cache(cache.keys_values, [*map(inherited, cache.windows)]) for cache in caches]
    return _Beams(Hypotheses(tokens, totals, steps), last, done, inherited(slots), kept)
