import json
from dataclasses import replace

import numpy as np
import pytest

from molxlate.nn.backend import keras, ops
from molxlate.nn.train.loop import Plan, train
from molxlate.reader.manifest import VERSION_1
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import save_weights
from molxlate.translator.config import PRESETS
from molxlate.translator.networks import beam_search, build, trunks
from molxlate.translator.networks.network import cross_entropy, token_measures
from molxlate.translator.networks.refiner import Refiner, edits_between
from molxlate.translator.spec import ModelSpec
from molxlate.translator.tokens import END, PAD, START, VOCABULARY

SMALL = PRESETS["tiny"].but(width=16, heads=2, decoder_layers=1, max_tokens=8, points=16)
SIZE = 64, 96
# One block at each level, and few channels: KerasHub's own backbone, with nothing to download.
LAYOUT = {
    "stackwise_kernel_sizes": [3] * 4,
    "stackwise_num_repeats": [1] * 4,
    "stackwise_input_filters": [8] * 4,
    "stackwise_output_filters": [8] * 4,
    "stackwise_expansion_ratios": [1] * 4,
    "stackwise_squeeze_and_excite_ratios": [0.25] * 4,
    "stackwise_strides": [2] * 4,
    "stackwise_block_types": ["v1"] * 4,
    "stackwise_width_coefficients": [1.0] * 4,
    "stackwise_depth_coefficients": [1.0] * 4,
}


def batch():
    image = np.zeros((2, *SIZE), np.uint8)
    image[0, 30, 20:70] = image[1, 10:50, 40] = 255
    return {"image": image, "tokens": np.int32([[3, 9, 7, END], [3, END, PAD, PAD]])}


def trained_parts(network):
    """The parts that a step's gradient reaches."""
    import tensorflow as tf

    parts = {"trunk": network.trunk, "encoder": network.encoder, "decoder": network.decoder}
    with tf.GradientTape() as tape:
        loss = network(batch(), training=True)["loss"]
    weights = {name: [w.value for w in part.trainable_weights] for name, part in parts.items()}
    gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
    sizes = {name: float(tf.linalg.global_norm(own)) for name, own in gradients.items() if own}
    assert np.isfinite(list(sizes.values())).all()
    return {name for name, size in sizes.items() if size}


@pytest.fixture(scope="module")
def efficientnet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("efficientnet")
    backbone = trunks.blank_backbone(LAYOUT)
    backbone.save_to_preset(str(folder))
    return backbone, str(folder)


@pytest.mark.parametrize("finetune", [False, True])
@pytest.mark.parametrize("encoder", ["efficientnet", "t2t", "reader"])
def test_each_encoder_is_fixed_or_learns(encoder, finetune, efficientnet):
    weights = efficientnet[1] if encoder == "efficientnet" else ""
    config = SMALL.but(encoder=encoder, finetune=finetune, weights=weights, level=4)
    network, _ = build.new_network(config, SIZE, VOCABULARY)
    before = [weight.numpy() for weight in network.trunk.weights]
    learns = finetune or encoder == "t2t"
    assert trained_parts(network) == {"encoder", "decoder", *["trunk"] * learns}
    if not learns:  # not even batch normalisation's statistics
        assert all(map(np.array_equal, before, network.trunk.weights))
    features, points, present = network.extract_features(batch())
    assert features.shape == (2, network.trunk.count(SIZE), network.trunk.channels)
    assert points.shape[1:] == (present.shape[1], 2)


def test_efficientnet_comes_from_a_folder_and_a_run_rebuilds_it_without(efficientnet, tmp_path):
    backbone, folder = efficientnet
    config = SMALL.but(encoder="efficientnet", weights=folder, level=3)
    network, spec = build.new_network(config, SIZE, VOCABULARY)
    assert np.array_equal(network.trunk.weights[0], backbone.weights[0])
    assert network.trunk.count(SIZE) == 8 * 12

    spec.save(tmp_path)
    stored = json.loads((tmp_path / "translator.json").read_text())
    stored["config"]["weights"] = "gone"
    (tmp_path / "translator.json").write_text(json.dumps(stored))
    rebuilt = build.blank_network(ModelSpec.load(tmp_path))
    assert [v.shape for v in rebuilt.variables] == [v.shape for v in network.variables]


def test_a_run_is_rebuilt_from_the_manifest_of_the_reader_that_gave_its_trunk(tmp_path):
    narrow = replace(VERSION_1, atom_width=32, blocks=1)
    save_weights(Networks(narrow), tmp_path)
    config = SMALL.but(weights=str(tmp_path))
    network, spec = build.new_network(config, SIZE, VOCABULARY)
    spec.save(tmp_path)
    rebuilt = build.blank_network(ModelSpec.load(tmp_path))
    assert [v.shape for v in rebuilt.variables] == [v.shape for v in network.variables]
    assert rebuilt.extract_features(batch()).features.shape[-1] == 32

    stored = json.loads((tmp_path / "translator.json").read_text())
    del stored["reader"]
    (tmp_path / "translator.json").write_text(json.dumps(stored))
    assert ModelSpec.load(tmp_path).reader == VERSION_1

    replace(narrow, bond_length=32).save(tmp_path)
    with pytest.raises(ValueError, match=r"bonds of 32 pixels, but image preparation . gives 24"):
        build.new_network(config, SIZE, VOCABULARY)


def test_a_stored_layout_cannot_name_code_to_import():
    with pytest.raises(ValueError, match="damaged"):
        trunks.blank_backbone({**LAYOUT, "activation": {"module": "os", "config": "system"}})


def test_the_readers_trunk_finds_the_ends_of_a_bond():
    network, _ = build.new_network(SMALL, SIZE, VOCABULARY)
    image = np.zeros((1, *SIZE), np.uint8)
    image[0, 32, 36:60] = 255
    _, points, present = map(np.asarray, network.extract_features({"image": image}))
    assert np.allclose(sorted(points[present].tolist()), [[36, 32], [60, 32]], atol=3)
    assert len(network.trunk.weights) < len(Networks().weights)  # neither gauge nor speller


def test_padding_counts_in_neither_loss_nor_accuracy():
    logits = np.random.default_rng(0).normal(size=(1, 6, 5)).astype(np.float32)
    logits[0, 0, 3] = logits[0, 1, 4] = logits[0, 2:, PAD] = 9
    tokens = np.int32([[3, END, PAD, PAD, PAD, PAD]])
    measures = token_measures(cross_entropy(logits, tokens, smoothing=0.1), logits, tokens)
    expected = keras.losses.categorical_crossentropy(
        np.eye(5)[tokens[0, :2]], logits[0, :2], from_logits=True, label_smoothing=0.1
    )
    assert float(measures["loss"]) == pytest.approx(np.mean(expected), rel=1e-5)
    assert (float(measures["accuracy"]), float(measures["weight"])) == (0.5, 2)


def test_token_noise_changes_only_real_tokens_and_only_in_training():
    network, _ = build.new_network(SMALL.but(encoder="t2t", token_noise=0.3), SIZE, VOCABULARY)
    tokens = np.tile(np.int32([7] * 6 + [END, PAD]), (200, 1))
    noisy = np.asarray(network._with_noise(tokens))
    assert np.mean(noisy[:, :6] != 7) == pytest.approx(0.3, abs=0.05)
    assert noisy[:, :6].min() > END
    assert np.array_equal(noisy[:, 6:], tokens[:, 6:])
    assert network(batch())["loss"] == network(batch())["loss"]
    assert len({float(network(batch(), training=True)["loss"]) for _ in range(4)}) > 1


def test_probabilities_leave_out_what_label_smoothing_adds():
    network, _ = build.new_network(SMALL.but(encoder="t2t"), SIZE, VOCABULARY)
    truth = np.zeros(len(VOCABULARY), np.float32)
    truth[[5, 6]] = 0.75, 0.25
    smoothed = 0.9 * truth + 0.1 / len(truth)
    probabilities = np.exp(beam_search.log_probabilities([network], [ops.log(smoothed)]))
    assert probabilities[[5, 6]] == pytest.approx([0.75, 0.25], abs=1e-3)


def test_position_noise_shifts_a_pictures_points_together_and_only_in_training():
    network, _ = build.new_network(SMALL.but(encoder="t2t", position_noise=9), SIZE, VOCABULARY)
    output = network.extract_features(batch())
    shifts = np.asarray(network._displaced(output).points - output.points)
    assert 0 < np.abs(shifts).max() <= 9
    assert np.allclose(shifts, shifts[:, :1], atol=1e-4)
    assert not np.allclose(shifts[0], shifts[1])
    assert network(batch())["loss"] == network(batch())["loss"]
    assert network(batch(), training=True)["loss"] != network(batch())["loss"]


def test_the_refiner_starts_as_the_first_pass_and_learns_to_replace_insert_and_delete(tmp_path):
    label = [3, 4, 5, 6, END]
    firsts = [[*label, PAD], [3, 7, 5, 6, END, PAD], [3, 5, 6, END, PAD, PAD], [3, 4, 7, 5, 6, END]]
    steps = np.log(0.9 * np.eye(8)[firsts] + 0.1 / 8) * np.not_equal(firsts, PAD)[..., None]
    edits = np.stack([edits_between(first, label) for first in firsts])
    example = {"steps": steps.astype(np.float32), "edits": edits}

    def texts():
        rows = np.argmax(refiner.refine(example["steps"])[..., START:], -1) + START
        return [[t for t in row[: list(row).index(END) + 1] if t != START] for row in rows]

    keras.utils.set_random_seed(0)
    refiner = Refiner(16, vocabulary=8)
    assert texts() == [[token for token in first if token != PAD] for first in firsts]
    train(refiner, lambda _: [example] * 150, tmp_path, Plan(150, 0.02, 10), {}, report=len)
    assert texts() == [label] * 4
