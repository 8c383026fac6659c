"""Shards to batches with `tf.data`. Importing this imports TensorFlow.

Every random choice is a function of the seed and a position. `Dataset.shuffle` is of no use here:
it also depends on TensorFlow's global seed, and has to be run through every earlier epoch.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from molxlate.nn.train.feed import Batch
from molxlate.translator.data.augmentation import augmented
from molxlate.translator.data.examples import Fold, PreparedImage
from molxlate.translator.data.shards import labels_of, parsed, tf
from molxlate.translator.tokens import PAD

_OPEN_SHARDS = 16
_WINDOW = 16_384  # records that are shuffled together: about 30 MB
_FOR_EVER = 2**62
_ORDER, _AUGMENTATION = 0, 1  # streams of random numbers


def examples(files: Sequence[str], fold: Fold | None, limit: int | None) -> Iterator[PreparedImage]:
    with tf.device("CPU"):
        records = _in_order(files, fold).take(-1 if limit is None else limit)
        stream = records.map(parsed, tf.data.AUTOTUNE).as_numpy_iterator()
    with _reading(files):
        for one in stream:
            yield PreparedImage(
                one["image_id"].decode(), one["image"][..., 0], one["inchi"].decode()
            )


def labels(files: Sequence[str], fold: Fold | None) -> set[str]:
    with tf.device("CPU"):
        stream = _in_order(files, fold).batch(_WINDOW).map(labels_of).as_numpy_iterator()
    with _reading(files):
        return {inchi.decode() for inchis in stream for inchi in inchis}


def batches(
    files: Sequence[str],
    fold: Fold | None,
    *,
    count: int,
    longest: int,
    first_step: int,
    batch_size: int,
    seed: int,
    augment: bool,
) -> Generator[Batch, None, None]:
    """Batches from `first_step` on. One that straddles two epochs takes from both."""
    position = first_step * batch_size
    first_epoch, passed = divmod(position, count)

    def example(place: Any, record: Any) -> dict[str, Any]:
        features = parsed(record)
        image, tokens = features["image"][..., 0], tf.cast(features["tokens"], tf.int32)
        return {
            "image": augmented(image, _key((seed, _AUGMENTATION), place)) if augment else image,
            "tokens": tf.pad(tokens, [[0, longest - tf.size(tokens)]], constant_values=PAD),
        }

    with tf.device("CPU"):
        stream = (
            tf.data.Dataset.range(first_epoch, _FOR_EVER)
            .flat_map(lambda epoch: _epoch(files, fold, _key((seed, _ORDER), epoch)))
            .skip(passed)
            .enumerate(position)
            .map(example, tf.data.AUTOTUNE, deterministic=True)
            .batch(batch_size)
            .prefetch(2)
            .as_numpy_iterator()
        )
    with _reading(files):
        yield from stream


def _in_order(files: Sequence[str], fold: Fold | None) -> Any:
    paths = tf.data.Dataset.from_tensor_slices(tf.constant(files, tf.string))
    return paths.flat_map(lambda path: _records(path, fold))


def _records(path: Any, fold: Fold | None) -> Any:
    records = tf.data.TFRecordDataset(path)
    if not fold:
        return records
    kept = records.enumerate().filter(lambda place, _: fold.has(place))
    return kept.map(lambda _, record: record)


def _epoch(files: Sequence[str], fold: Fold | None, key: Any) -> Any:
    """Every record once, still encoded: shards in a random order, shuffled a window at a time."""
    return (
        tf.data.Dataset.from_tensor_slices(_shuffled(tf.constant(files), key))
        .interleave(lambda path: _records(path, fold), cycle_length=_OPEN_SHARDS)
        .batch(_WINDOW)
        .enumerate()
        .map(lambda number, window: _shuffled(window, _key(key, number)))
        .prefetch(int(len(files) > _OPEN_SHARDS))  # a large set is read while the last is used
        .unbatch()
    )


def _shuffled(values: Any, key: Any) -> Any:
    uniform = tf.random.stateless_uniform(tf.shape(values), key, dtype=tf.float64)
    return tf.gather(values, tf.argsort(uniform))


def _key(parent: Any, number: Any) -> Any:
    return tf.random.fold_in(tf.convert_to_tensor(parent, tf.int64), number)


@contextmanager
def _reading(files: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except (tf.errors.DataLossError, tf.errors.NotFoundError) as error:
        raise ValueError(
            f"{files[0]} or a shard beside it is damaged or gone: "
            "copy the folder again, or run `molxlate preprocess --overwrite`"
        ) from error
