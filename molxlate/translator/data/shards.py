"""One shard: a TFRecord file of `tf.train.Example`s. Importing this imports TensorFlow."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import molxlate.nn  # noqa: F401 (it sets the environment that TensorFlow reads on import)

# isort: split
import tensorflow as tf

from molxlate.io.outputs import whole_binary_file

if os.environ["KERAS_BACKEND"] != "tensorflow":
    with suppress(RuntimeError):  # TensorFlow is already running
        tf.config.set_visible_devices([], "GPU")  # or it would claim the memory that JAX needs

__all__ = ["labels_of", "parsed", "read_shard", "tf", "write_shard"]

Stored: TypeAlias = tuple[str, str, bytes, Sequence[int]]  # id, label, PNG file and tokens

_FEATURES = {
    "image_id": tf.io.FixedLenFeature((), tf.string),
    "inchi": tf.io.FixedLenFeature((), tf.string),
    "image": tf.io.FixedLenFeature((), tf.string),
    "tokens": tf.io.FixedLenSequenceFeature((), tf.int64, allow_missing=True),
}


def write_shard(path: Path, examples: Iterable[Stored]) -> None:
    try:
        with whole_binary_file(path) as draft, tf.io.TFRecordWriter(str(draft.name)) as writer:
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


def read_shard(path: Path) -> Iterator[Stored]:
    try:
        for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
            features = tf.train.Example.FromString(record).features.feature
            image_id, inchi, png = (
                features[name].bytes_list.value[0] for name in ("image_id", "inchi", "image")
            )
            yield image_id.decode(), inchi.decode(), png, features["tokens"].int64_list.value
    except tf.errors.OpError as error:
        raise ValueError(f"{path} is damaged: delete it, and run the same command again") from error


def labels_of(records: Any) -> Any:
    """The InChIs of a batch of records, with no image decoded."""
    return tf.io.parse_example(records, {"inchi": _FEATURES["inchi"]})["inchi"]


def parsed(record: Any) -> dict[str, Any]:
    """The features of a record as tensors, with the image as (height, width, 1)."""
    features = tf.io.parse_single_example(record, _FEATURES)
    return {**features, "image": tf.io.decode_png(features["image"], channels=1)}
