import os
import shutil
import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import pytest

from drawn_data import LABELS, write_data
from molxlate.translator.data import augmentation, input_pipeline, preprocess
from molxlate.translator.data.records import Records
from molxlate.translator.data.shards import tf
from molxlate.translator.tokens import PAD, VOCABULARY


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Thirty examples, in more shards than are open at once and more than one window."""
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preprocess, "_SMALLEST_SHARD", 7)
        patch.setattr(input_pipeline, "_OPEN_SHARDS", 2)
        patch.setattr(input_pipeline, "_WINDOW", 16)
        preprocess.preprocess(write_data(folder / "data"), folder / "records", validation=0)
        yield Records(folder / "records")


def take(records, count, first=0, batch_size=4, seed=0, augment=False):
    batches = records.batches(first, batch_size=batch_size, seed=seed, augment=augment)
    return list(islice(batches, count))


def labels_of(batch):
    return [VOCABULARY.decode(row) for row in batch["tokens"]]


def test_each_epoch_holds_every_example_once_in_a_new_order(records):
    (batch,) = take(records, 1, batch_size=90)
    epochs = [tuple(labels_of(batch)[start : start + 30]) for start in (0, 30, 60)]
    epochs.append(tuple(labels_of(take(records, 1, batch_size=30, seed=2**32 - 1)[0])))
    assert len(set(epochs)) == 4
    assert all(sorted(epoch) == sorted(LABELS.values()) for epoch in epochs)

    assert (batch["image"].dtype, batch["tokens"].dtype) == (np.uint8, np.int32)
    images = {one.inchi: one.image for one in records.examples("train")}
    for image, row, label in zip(batch["image"], batch["tokens"], labels_of(batch), strict=True):
        ids = VOCABULARY.encode(label)
        assert row.tolist() == ids + [PAD] * (records.longest - len(ids))
        assert np.array_equal(image, images[label])


def test_batches_go_on_from_any_step_whatever_the_global_seed(records):
    from_the_start = take(records, 20, augment=True)
    tf.random.set_seed(7)
    resumed = take(records, 9, first=11, augment=True)
    tf.random.set_seed(None)
    np.testing.assert_equal(resumed, from_the_start[11:])
    images = [image.tobytes() for batch in from_the_start for image in batch["image"]]
    assert len(set(images)) == 80
    assert list(map(labels_of, from_the_start)) == list(map(labels_of, take(records, 20)))


def test_a_distant_step_is_reached_without_going_through_the_epochs_before(records):
    assert len(take(records, 1, first=10**12)[0]["image"]) == 4


def test_examples_are_limited_and_an_empty_split_has_none(records):
    names = [one.image_id for one in records.examples("train")]
    assert [one.image_id for one in records.examples("train", 9)] == names[:9]
    assert list(records.examples("validation")) == []
    with pytest.raises(ValueError, match="a split is one of"):
        records.examples("val")


def test_a_damaged_shard_is_an_error_that_says_so(records, tmp_path):
    shard = shutil.copytree(records.folder, tmp_path / "copy") / "train-00001.tfrecord"
    shard.write_bytes(shard.read_bytes()[::-1])
    with pytest.raises(ValueError, match="damaged"):
        list(Records(shard.parent).examples("train"))
    with pytest.raises(ValueError, match="damaged"):
        take(Records(shard.parent), 9)


def test_tensorflow_is_imported_only_for_reading_and_leaves_keras_on_jax(records):
    pytest.importorskip("jax")
    code = (
        "import sys; from molxlate.translator.data.sources import open_source\n"
        "source = open_source(sys.argv[1]); assert 'tensorflow' not in sys.modules\n"
        "batch = next(source.batches(0, batch_size=2, seed=0, augment=True))\n"
        "from molxlate.nn.backend import keras, ops\n"
        "print(keras.backend.backend(), ops.shape(ops.convert_to_tensor(batch['image'])))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, records.folder], env={**os.environ, "KERAS_BACKEND": "jax"}
    )
    assert printed.decode().strip() == f"jax {(2, *records.image_size)}"


def variants(change, image, count=150):
    keys = tf.data.Dataset.range(count).map(lambda number: tf.stack([number, number]))
    return list(keys.map(lambda key: change(tf.constant(image), key)).as_numpy_iterator())


@pytest.mark.parametrize("margin", [0, 4, 16])
def test_moving_neither_mirrors_nor_cuts_ink(margin):
    """Four squares of different greys, one in each corner of the drawing."""
    drawing = np.zeros((96 - 2 * margin, 160 - 2 * margin), np.uint8)
    drawing[:8, :8], drawing[:8, -8:], drawing[-8:, :8], drawing[-8:, -8:] = 60, 120, 180, 240
    angles, scales, middles = [], [], []
    for moved in variants(augmentation.moved, np.pad(drawing, margin)):
        count, squares, _, centres = cv2.connectedComponentsWithStats(moved)
        assert (moved.shape, count) == ((96, 160), 5)
        order = sorted(range(1, 5), key=lambda square: moved[squares == square].max())
        top_left, top_right, bottom_left, _ = (complex(*centres[square]) for square in order)
        across = (top_right - top_left) / (drawing.shape[1] - 8)
        down = (bottom_left - top_left) / (drawing.shape[0] - 8)
        assert down == pytest.approx(across * 1j, abs=0.03)  # not mirrored, and not squashed
        for square, grey in zip(order, (60, 120, 180, 240), strict=True):
            ink = moved[squares == square].sum()
            assert ink == pytest.approx(64 * grey * abs(across) ** 2, rel=0.06)
        angles.append(abs(np.angle(across, deg=True)))
        scales.append(abs(across))
        middles.append(centres[1:].mean(axis=0))
    assert 4 < max(angles) < 6
    assert 0.8 < min(scales) < 0.95 < max(scales) < 1.12
    assert np.ptp(middles, axis=0).min() >= margin


def test_noise_drops_a_few_pixels_and_adds_a_few_specks():
    image = np.zeros((96, 160), np.uint8)
    image[::8] = 170
    noisy = np.array(variants(augmentation.with_noise, image))
    assert 0.05 < (noisy[:, image > 0] == 0).mean(axis=1).max() < 0.13
    assert 0 < (noisy == 255).sum(axis=(1, 2)).max() < 6
    assert set(np.unique(noisy)) == {0, 170, 255}
