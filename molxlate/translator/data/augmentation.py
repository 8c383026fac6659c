"""Changes to a prepared image that leave its label true, in TensorFlow's own operations."""

import math
from typing import Any

from molxlate.translator.canvas import MOST_SHIFT
from molxlate.translator.data.shards import tf

_WARPED_SHARE = 0.5  # the others stay as sharp as they are in inference
_MOST_TURN = math.radians(5)
_MOST_SCALE = 0.1
_MOST_DROPPED = 0.1  # of the inked pixels
_MOST_SPECKS = 3e-4  # of all pixels


def augmented(image: Any, key: Any) -> Any:
    """A (height, width) uint8 image, changed in a way that depends only on `key`."""
    keys = tf.unstack(tf.random.split(key, 2))
    return with_noise(moved(image, keys[0]), keys[1])


def moved(image: Any, key: Any) -> Any:
    """Shifted, and perhaps scaled and turned a little: never mirrored, and with all of its ink."""
    size = tf.shape(image)
    uniform = tf.random.stateless_uniform([5], key, -1, 1)
    drawing = _cropped(image)
    drawing = tf.cond(
        tf.abs(uniform[0]) < _WARPED_SHARE,
        lambda: _warped(drawing, _MOST_TURN * uniform[1], 1 + _MOST_SCALE * uniform[2], size),
        lambda: drawing,
    )
    room = size - tf.shape(drawing)
    middle = tf.cast(room, tf.float32) / 2
    before = tf.cast(tf.round(middle + uniform[3:] * tf.minimum(middle, MOST_SHIFT)), tf.int32)
    return tf.pad(drawing, tf.stack([before, room - before], axis=1))


def with_noise(image: Any, key: Any) -> Any:
    """With some inked pixels dropped, and a few specks added."""
    keys = tf.unstack(tf.random.split(key, 3))
    shares = tf.random.stateless_uniform([2], keys[0]) * (_MOST_DROPPED, _MOST_SPECKS)
    pixels = tf.reshape(image, [-1])
    inked = tf.where(pixels)  # (inked pixels, 1)
    uniform = tf.random.stateless_uniform(tf.shape(inked)[:1], keys[1])
    dropped = tf.boolean_mask(inked, uniform < shares[0])
    area = tf.size(pixels, tf.int64)
    count = tf.cast(shares[1] * tf.cast(area, tf.float32), tf.int32)
    specks = tf.random.stateless_uniform([count, 1], keys[2], 0, area, tf.int64)
    for places, level in ((dropped, 0), (specks, 255)):
        levels = tf.fill(tf.shape(places)[:1], tf.constant(level, tf.uint8))
        pixels = tf.tensor_scatter_nd_update(pixels, places, levels)
    return tf.reshape(pixels, tf.shape(image))


def _cropped(image: Any) -> Any:
    rows, columns = (tf.where(tf.reduce_max(image, axis))[:, 0] for axis in (1, 0))
    return tf.cond(
        tf.size(rows) > 0,
        lambda: image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1],
        lambda: image,
    )


def _warped(drawing: Any, angle: Any, scale: Any, size: Any) -> Any:
    """Turned and scaled about its middle, but to no more than `size`."""
    cos, sin = tf.cos(angle), tf.sin(angle)
    sides = tf.cast(tf.shape(drawing), tf.float32) + 1  # interpolation spreads each edge
    turned = sides * cos + sides[::-1] * tf.abs(sin)
    scale = tf.minimum(scale, tf.reduce_min(tf.cast(size, tf.float32) / turned))
    shape = tf.minimum(tf.cast(tf.math.ceil(turned * scale), tf.int32), size)
    old_y, old_x = tf.unstack((sides - 2) / 2, 2)
    new_y, new_x = tf.unstack((tf.cast(shape, tf.float32) - 1) / 2, 2)
    a, b = cos / scale, sin / scale  # from a new pixel to where it was
    transform = [a, -b, old_x - a * new_x + b * new_y, b, a, old_y - b * new_x - a * new_y, 0, 0]
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=drawing[None, ..., None],
        transforms=tf.stack(transform)[None],
        output_shape=shape,
        fill_value=0.0,
        interpolation="BILINEAR",
    )[0, ..., 0]
