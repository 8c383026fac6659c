"""One shard: a TFRecord file of `tf.train.Example`s. Importing this imports TensorFlow."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import molxlate.training  # noqa: F401 (it sets the environment that TensorFlow reads on import)

# isort: split
import tensorflow as tf

if os.environ["KERAS_BACKEND"] != "tensorflow":
    with suppress(RuntimeError):  # TensorFlow is already running
        tf.config.set_visible_devices([], "GPU")  # or it would claim the memory that JAX needs

__all__ = ["parsed", "tf", "write_shard"]

_FEATURES = {
    "image_id": tf.io.FixedLenFeature((), tf.string),
    "inchi": tf.io.FixedLenFeature((), tf.string),
    "image": tf.io.FixedLenFeature((), tf.string),
    "tokens": tf.io.FixedLenSequenceFeature((), tf.int64, allow_missing=True),
}


def write_shard(path: Path, examples: Iterable[tuple[str, str, bytes, Sequence[int]]]) -> None:
    """Write each id, label, PNG file and tokens."""
    try:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for image_id, inchi, png, tokens in examples:
                example = tf.train.Example()
                features = example.features.feature
                features["image_id"].bytes_list.value.append(image_id.encode())
                features["inchi"].bytes_list.value.append(inchi.encode())
                features["image"].bytes_list.value.append(png)
                features["tokens"].int64_list.value.extend(tokens)
                writer.write(example.SerializeToString(deterministic=True))
    except tf.errors.OpError as error:
        raise OSError(f"cannot write {path}: {error.message}") from error
    with path.open("ab") as file:
        os.fsync(file.fileno())


def parsed(record: Any) -> dict[str, Any]:
    """The features of a record as tensors, with the image as (height, width, 1)."""
    features = tf.io.parse_single_example(record, _FEATURES)
    return {**features, "image": tf.io.decode_png(features["image"], channels=1)}
