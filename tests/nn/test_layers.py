import numpy as np
import pytest

from molxlate.nn.backend import keras, ops
from molxlate.nn.layers.attention import Attention
from molxlate.nn.layers.blocks import GatedConvolution
from molxlate.nn.layers.masks import causal_mask, padding_mask
from molxlate.nn.layers.positions import DistanceBias, TextPositions, sinusoids, sinusoids_2d


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def test_sine_and_cosine_alternate_by_dimension_and_not_by_position():
    table = np.asarray(sinusoids(np.arange(5), 8))
    angles = np.arange(5)[:, None] / 10_000 ** (np.arange(0, 8, 2) / 8)
    assert table[:, 0::2] == pytest.approx(np.sin(angles), abs=1e-5)
    assert table[:, 1::2] == pytest.approx(np.cos(angles), abs=1e-5)


def test_each_axis_of_a_picture_has_its_own_dimensions():
    origin, right, down = np.asarray(sinusoids_2d(np.float32([[0, 0], [3, 0], [0, 3]]), 8))
    assert (right != origin).tolist() == [True] * 4 + [False] * 4
    assert (down != origin).tolist() == [False] * 4 + [True] * 4


@pytest.mark.parametrize("learned", [False, True])
def test_only_learned_positions_are_trained(learned):
    assert len(TextPositions(6, 8, learned=learned).trainable_weights) == learned


def test_masks():
    assert np.array_equal(causal_mask(3)[0, 0], np.tril(np.ones((3, 3))))
    assert np.asarray(padding_mask(np.array([[1, 1, 0]]))).tolist() == [[[[True, True, False]]]]


def test_attention_agrees_with_that_of_keras():
    attention, x = Attention(16, heads=4), noise(2, 5, 16)
    mask = causal_mask(5) & padding_mask(np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]]))
    found, weights = attention.attend(x, attention.keys_values(x), mask)
    parts = attention.query(x), *ops.split(attention.key_value(x), 2, axis=-1)
    expected = keras.ops.dot_product_attention(
        *(ops.reshape(p, (2, 5, 4, 4)) for p in parts), mask=mask
    )
    assert np.allclose(found, attention.out(ops.reshape(expected, x.shape)), atol=1e-5)
    assert not np.asarray(weights)[1, :, :, 3:].any()


def test_the_text_convolution_mixes_a_token_with_the_two_before_and_no_other():
    convolution, x = GatedConvolution(8, size=3, dropout=0), noise(1, 7, 8)
    changed = x.copy()
    changed[0, 2, 0] += 1
    moved = np.abs(convolution.run(changed)[0] - convolution.run(x)[0]).max(axis=-1)[0] > 1e-6
    assert moved.tolist() == [False, False, True, True, True, False, False]


def test_the_distance_bias_starts_by_favouring_near_points_and_ignores_a_shift():
    bias, points = DistanceBias(heads=2), np.float32([[[0, 0], [1, 0], [3, 0]]])
    near, far = np.asarray(bias(points))[0, :, 0]
    assert near == pytest.approx([0, 0, -8], abs=1e-4)
    assert far == pytest.approx([0, 0, 0], abs=1e-4)
    assert np.allclose(bias(points + 5), bias(points))
