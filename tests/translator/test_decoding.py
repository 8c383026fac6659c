"""The compiled, cached search against the plainest one. It also runs on several devices."""

from functools import partial

import numpy as np
import pytest

from molxlate.nn import devices
from molxlate.nn.backend import keras, ops
from molxlate.nn.compiled import Compiled
from molxlate.translator.config import Config
from molxlate.translator.networks import beam_search, inference
from molxlate.translator.networks.decoder import DecoderBlock, shifted
from molxlate.translator.networks.network import TranslatorNetwork
from molxlate.translator.networks.trunks import TokensToTokenTrunk
from molxlate.translator.parts import register
from molxlate.translator.tokens import END, PAD

VOCABULARY, LENGTH = 9, 12
PLAIN = Config(
    encoder="t2t",
    width=16,
    heads=2,
    encoder_layers=0,
    decoder_layers=1,
    max_tokens=LENGTH,
    dropout=0,
)


@register
def strided_by_head(length):
    """One head sees every earlier token, and the other every second one."""
    gaps = np.arange(length)[:, None] - np.arange(length)
    return np.stack([gaps >= 0, (gaps >= 0) & (gaps % 2 == 0)])


@register
class SquashedBlock(DecoderBlock):
    def cross_attend(self, x, memory, mask, training):
        return super().cross_attend(2 * ops.tanh(x), memory, mask, training)


OWN_PARTS = PLAIN.but(mask=strided_by_head, decoder_block="SquashedBlock")
EVERYTHING = PLAIN.but(
    decoder_layers=2, positions="learned", convolutions=2, serial_blocks=3, boundaries=(2, 5)
)


def network(config, seed=0):
    keras.utils.set_random_seed(seed)
    with devices.all_devices():
        made = TranslatorNetwork(config, VOCABULARY, TokensToTokenTrunk(8))
        for block in made.decoder.serial:  # so that texts end, at lengths that vary
            block.project.kernel.assign(block.project.kernel.numpy() * 2)
            block.project.bias.assign(np.eye(VOCABULARY)[END] * 0.5)
    return made


def pictures(count):
    rng = np.random.default_rng(1)
    return {
        "features": 3 * rng.normal(size=(count, 3, 8)).astype(np.float32),
        "points": rng.uniform(0, 99, (count, 3, 2)).astype(np.float32),
        "present": np.arange(3) <= rng.integers(0, 3, (count, 1)),
    }


def uncached(networks, batch, beams):
    """Each picture's (log probability, tokens), best first, with no cache."""

    def scores_at_every_position(batch, tokens):
        texts = shifted(ops.reshape(tokens, (-1, LENGTH)))
        logits = [
            n.decoder.teacher_forced(texts, n.cache_memory(n.extract_features(batch)))[0]
            for n in networks
        ]
        return ops.reshape(beam_search.log_probabilities(networks, logits), (*tokens.shape, -1))

    count = len(batch["points"])
    forward, found = Compiled(scores_at_every_position, networks, count), [[(0.0, ())]] * count
    for place in range(LENGTH):
        tokens = np.full((count, beams, LENGTH), PAD, np.int32)
        for row, own in enumerate(found):
            for beam, (_, text) in enumerate(own):
                tokens[row, beam, : len(text)] = text
        probabilities = forward(batch, tokens)[:, :, place]
        for row, own in enumerate(found):
            longer = [
                (total + probabilities[row, beam, token], (*text, token))
                for beam, (total, text) in enumerate(own)
                for token in range(END, VOCABULARY)
                if END not in text
            ]
            found[row] = sorted([*longer, *(t for t in own if END in t[1])], reverse=True)[:beams]
    return found


@pytest.mark.parametrize(
    ("configs", "beams"),
    [
        ([PLAIN], 1),
        ([EVERYTHING], 1),
        ([EVERYTHING, PLAIN.but(convolutions=1, kernel_size=2)], 3),
        ([OWN_PARTS, PLAIN], 2),
    ],
    ids=["plain", "every option", "ensemble with beams", "registered parts"],
)
def test_cached_and_uncached_decoding_give_the_same_tokens(configs, beams, monkeypatch):
    monkeypatch.setattr(beam_search, "_PRUNE_MARGIN", 1e6)
    monkeypatch.setattr(beam_search, "_FEWEST_ROWS", 2)  # so that finished rows leave a small batch
    monkeypatch.setattr("molxlate.translator.networks.decoder.PAGE", 4)
    networks = [network(config, seed) for seed, config in enumerate(configs)]
    count = 4 * devices.device_count()
    batch = pictures(2 * count - 1)  # the last batch is padded
    decode = Compiled(partial(inference.decode, networks, beams=beams), networks, count)
    texts, expected = decode([batch] * len(networks)), uncached(networks, batch, beams)

    decoded = [
        [tuple(t for t in text if t != PAD) for text in own] for own in texts.tokens.tolist()
    ]
    assert decoded == [[text for _, text in own] for own in expected]
    assert np.allclose(
        texts.log_probabilities, [[c for c, _ in own] for own in expected], atol=1e-3
    )
    assert len({len(text) for own in decoded for text in own}) > 1

    score = Compiled(partial(inference.score, networks), networks, count)
    assert np.allclose(
        score([batch] * len(networks), texts.tokens), texts.log_probabilities, atol=1e-3
    )


@pytest.fixture(scope="module")
def logits_of():
    model = network(EVERYTHING)
    forward = Compiled(
        lambda batch, tokens: model.decoder.teacher_forced(
            tokens, model.cache_memory(model.extract_features(batch))
        )[0],
        [model],
        1,
    )
    return model, forward


def test_no_position_attends_to_a_later_one(logits_of):
    _, forward = logits_of
    tokens = np.full((1, LENGTH), 4, np.int32)
    before = forward(pictures(1), tokens)[0]
    for place in range(LENGTH):
        after = forward(pictures(1), np.where(np.arange(LENGTH) == place, 5, tokens))[0]
        moved = np.abs(after - before).max(axis=-1) > 1e-6
        assert moved.tolist() == [position >= place for position in range(LENGTH)]


def test_absent_points_are_not_attended_to(logits_of):
    _, forward = logits_of
    tokens, batch = np.full((1, LENGTH), 4, np.int32), pictures(1)
    batch["present"][:] = True, True, False
    before = forward(batch, tokens)
    batch["features"][:, 2] += 1
    assert np.array_equal(forward(batch, tokens), before)


def test_each_serial_block_owns_its_range_of_positions(logits_of):
    model, forward = logits_of
    tokens = np.full((1, LENGTH), 4, np.int32)
    before = forward(pictures(1), tokens)[0]
    kernel = model.decoder.serial[1].feed_forward.widen.kernel  # of its own feed-forward block
    kernel.assign(-kernel.numpy())
    moved = np.abs(forward(pictures(1), tokens)[0] - before).max(axis=-1) > 1e-6
    assert np.flatnonzero(moved).tolist() == [2, 3, 4]


def test_decoding_stops_as_soon_as_every_text_has_ended(monkeypatch):
    model, step = network(PLAIN.but(max_tokens=16)), beam_search._step

    def counting(*arguments):
        state = step(*arguments)
        texts = state.hypotheses._replace(steps=state.hypotheses.steps + 1)
        return state._replace(hypotheses=texts)

    def decode(batch, lengths):
        memory = model.cache_memory(model.extract_features(batch))
        return beam_search.search([model], [memory], 1, keep_steps=True, lengths=lengths)

    monkeypatch.setattr(beam_search, "_step", counting)
    texts = Compiled(inference.fused(decode), [model], 1)(pictures(1), np.int32([5]))
    assert texts.tokens[0, 0, 4] == END
    assert texts.steps[0, -1, 0] == 5


def test_beams_far_behind_a_finished_one_are_pruned():
    model = network(PLAIN.but(max_tokens=16, label_smoothing=0))
    model.decoder.serial[0].project.kernel.assign(np.zeros((VOCABULARY, 16)))
    model.decoder.serial[0].project.bias.assign(np.eye(VOCABULARY)[END] * 20)
    tokens = Compiled(partial(inference.decode, [model], beams=2), [model], 1)([pictures(1)]).tokens
    assert tokens[0, :, :2].tolist() == [[END, PAD], [END + 1, PAD]]
