"""A user's own parts, as they would be defined in a notebook."""

import numpy as np
import pytest

import molxlate_utils as mx
from molxlate.translator import parts
from molxlate.translator.networks.build import new_network
from molxlate.translator.tokens import VOCABULARY


@pytest.fixture(autouse=True)
def registry():
    before = dict(parts.REGISTRY)
    yield
    parts.REGISTRY.clear()
    parts.REGISTRY.update(before)


def only_itself(length):
    return np.eye(length, dtype=bool)


def as_ours(length):
    return np.tri(length, dtype=bool)


def test_a_replaced_mask_changes_the_loss_and_the_decoded_text_alike(trained):
    config = trained.config.but(start_from=trained.run)
    masks = "causal_mask", mx.register(as_ours), mx.register(only_itself)
    networks = [mx.build_network(trained.records, config.but(mask=mask)) for mask in masks]
    batch = mx.first_batch(trained.records, networks[0])
    ours, same, other = ((float(n(batch)["loss"]), mx.greedy_texts(n, batch)) for n in networks)
    assert set(ours[1]) == set(trained.inchis)
    assert same == ours
    assert other[0] > ours[0] + 0.01
    assert other[1] != ours[1]


def test_a_run_trains_with_its_parts_and_names_those_that_are_missing_or_edited(trained, tmp_path):
    @mx.register
    class Patches(mx.Trunk):
        stride, channels = 32, 4

        def __init__(self, width):
            super().__init__()
            self.project, self.built = mx.Linear(1, self.channels), True

        def extract(self, ink, training=False):
            cells = mx.ops.average_pool(mx.ops.cast(ink, "float32")[..., None], self.stride)
            return mx.grid_output(self.project(cells), self.stride)

    @mx.register
    class Negated(mx.Encoder):
        def run(self, output, training=False):
            return -super().run(output, training)

    @mx.register
    def raised(logits, tokens, smoothing):
        return 1000 + mx.cross_entropy(logits, tokens, smoothing)

    config = trained.config.but(encoder=Patches, transformer_encoder=Negated, loss=raised)
    config, run = config.but(steps=2, refiner_steps=0, width=8), tmp_path / "run"
    network, lines = mx.build_network(trained.records, config), []
    before = network.trunk.project.kernel.numpy()
    mx.train_translator(trained.records, run, network, report=lines.append)
    assert "loss 100" in lines[-1]
    (opened,) = mx.Translator(run).networks
    assert type(opened.encoder) is Negated
    assert np.array_equal(opened.trunk.project.kernel, network.trunk.project.kernel)
    assert not np.array_equal(opened.trunk.project.kernel, before)

    with pytest.raises(ValueError, match=r"other settings \(loss\)"):
        mx.train_translator(trained.records, run, config.but(loss="cross_entropy"))

    @mx.register
    def raised(logits, tokens, smoothing):
        return 2000 + mx.cross_entropy(logits, tokens, smoothing)

    with pytest.raises(ValueError, match=r"other settings \(the code of raised\)"):
        mx.train_translator(trained.records, run, config)
    mx.Translator(run)  # reading takes no loss

    @mx.register
    class Negated(mx.Encoder):
        def run(self, output, training=False):
            return super().run(output, training)

    with pytest.raises(ValueError, match=r"the code of Negated is not what .* was trained with"):
        mx.Translator(run)
    del parts.REGISTRY["Negated"]
    with pytest.raises(ValueError, match=r"not 'Negated': .*register"):
        mx.Translator(run)


def test_the_constants_of_a_class_count_as_its_code():
    def code(scale):
        mx.register(type("Scaled", (mx.DecoderBlock,), {"SCALE": scale}))
        return parts.REGISTRY["Scaled"].code

    assert code(1.0) == code(1.0) != code(5.0)
    assert code((1, [2])) != code((1, [3]))
    assert code((as_ours,)) == code((only_itself,))  # an address would differ in the next process


@pytest.mark.parametrize(
    ("name", "part"), [("self_mask", lambda before: True), ("drop", mx.keras.layers.Dropout(0.5))]
)
def test_a_method_or_a_dropout_that_is_set_by_hand_is_refused(trained, tmp_path, name, part):
    network = mx.build_network(trained.records, trained.config)
    setattr(network.decoder, name, part)
    with pytest.raises(ValueError, match="not what its config and data describe"):
        mx.train_translator(trained.records, tmp_path / "run", network)


def test_a_part_that_is_replaced_in_any_other_way_is_refused(trained, tmp_path):
    class Mine(mx.DecoderBlock):
        pass

    network = mx.build_network(trained.records, trained.config)
    network.decoder.blocks = [Mine(network.config)]
    with pytest.raises(ValueError, match="not what its config and data describe"):
        mx.train_translator(trained.records, tmp_path / "run", network)
    with pytest.raises(ValueError, match="first run its definition"):
        trained.config.but(decoder_block=Mine)
    with pytest.raises(AttributeError, match="would change no model"):
        mx.causal_mask = only_itself

    def causal_mask(length):
        return only_itself(length)

    with pytest.raises(ValueError, match="a name of its own"):
        mx.register(causal_mask)
    with pytest.raises(ValueError, match="first run its definition"):
        trained.config.but(mask=causal_mask)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("made", "message"),
    [
        (np.ones((3, 3)), "must give .length, length."),
        (np.tri(16, k=-1), "attend to itself or to one before"),
        (np.ones((16, 16)), "shows later tokens in training"),
    ],
)
def test_a_mask_that_decoding_cannot_follow_is_named(made, message):
    @mx.register
    def faulty(length):
        return made

    config = mx.PRESETS["tiny"].but(encoder="t2t", mask=faulty, max_tokens=16)
    with pytest.raises((ValueError, UserWarning), match=f"faulty.*{message}"):
        new_network(config, (32, 32), VOCABULARY)
