"""The reader's convolutional networks, and all four together.

B is the batch, H and W are pixels. Every network takes ink from 0 to 255 and any size of image.
"""

from functools import partial
from typing import Any

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import glorot
from molxlate.reader import vocabulary as words
from molxlate.reader.networks.linker import FAR, FEATURES, Linker

_Conv2D = partial(layers.Conv2D, kernel_initializer=glorot)


def _ink(height: int | None = None) -> tuple[Tensor, Tensor]:
    ink = keras.Input((height, None, 1), name="ink")
    # The square root lifts hairlines, which shrinking leaves faint.
    # ONNX Runtime multiplies thirty times slower while the last axis has a length of one.
    return ink, ops.expand_dims(ops.sqrt(ops.squeeze(ink, -1) * (1 / 255)), -1)


def _conv(x: Tensor, width: int, size: Any = 3, *, relu: bool = True, **options: Any) -> Tensor:
    x = _Conv2D(width, size, use_bias=False, **{"padding": "same", **options})(x)
    x = layers.BatchNormalization(momentum=0.97, gamma_initializer="ones" if relu else "zeros")(x)
    return layers.ReLU()(x) if relu else x


def _halve(x: Tensor, width: int, size: int = 3) -> Tensor:
    # Fixed padding, unlike "same", does not depend on the image's size: it exports as a constant.
    return _conv(layers.ZeroPadding2D(1)(x), width, size, strides=2, padding="valid")


def _residual(x: Tensor, width: int) -> Tensor:
    return layers.ReLU()(x + _conv(_conv(x, width), width, relu=False))


def _merge(fine: Tensor, coarse: Tensor, width: int) -> Tensor:
    spread = _Conv2D(4 * width, 1)(coarse)
    return _conv(fine + DepthToSpace()(spread), width)


class DepthToSpace(layers.Layer):  # type: ignore[misc]
    """(B, H, W, 4C) to (B, 2H, 2W, C): a learned doubling that costs only a copy."""

    def call(self, x: Tensor) -> Tensor:
        (_, height, width, _), channels = ops.shape(x), x.shape[-1] // 4
        x = ops.transpose(ops.reshape(x, (-1, width, 2, 2 * channels)), (0, 2, 1, 3))
        return ops.reshape(x, (-1, 2 * height, 2 * width, channels))

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return shape[0], *(side and 2 * side for side in shape[1:3]), shape[3] // 4


def _head(x: Tensor, width: int, name: str, bias: float = 0) -> Tensor:
    start = keras.initializers.Constant(bias)
    return _Conv2D(width, 1, bias_initializer=start, dtype="float32", name=name)(x)


def build_gauge() -> keras.Model:
    """Ink to log2(bond length / 24), shaped (B, 1), and logits of its quarter turns, (B, 4)."""
    ink, x = _ink()
    x = _halve(_halve(x, 8, 4), 32, 4)
    x = _conv(_halve(x, 48), 48)
    x = _conv(_halve(x, 64), 64)
    x = _conv(_halve(x, 96), 96)

    def vote(width: int, name: str) -> Tensor:
        """Each cell gives an answer and says how much it counts, so blank paper is ignored."""
        weights = ops.softmax(
            layers.Reshape((-1, 1), dtype="float32")(_head(x, 1, f"{name}_say")), 1
        )
        answers = layers.Reshape((-1, width), dtype="float32")(_head(x, width, name))
        return ops.sum(weights * answers, axis=1)

    return keras.Model(ink, [vote(1, "octaves"), vote(4, "turns")], name="gauge")


def build_spotter() -> keras.Model:
    """A U-Net. For each cell of 4 by 4 pixels it gives the logit that an atom is near, the offset
    in pixels from the cell's middle to that atom, and features for the linker.
    """
    ink, x = _ink()
    fine = _conv(_halve(_halve(x, 16, 4), FEATURES, 4), FEATURES)  # (B, H/4, W/4, 48)
    middle = _residual(_halve(fine, 96), 96)  # (B, H/8, W/8, 96)
    coarse = _residual(_residual(_halve(middle, 128), 128), 128)  # sees about eight bonds across
    features = _merge(fine, _merge(middle, coarse, 96), FEATURES)
    outputs = [_head(features, 1, "heat", bias=-4), _head(features, 2, "offsets"), features]
    return keras.Model(ink, outputs, name="spotter")


def cell_middles(height: int, width: int, stride: int = words.STRIDE) -> Tensor:
    """(height, width, 2), in pixels."""
    columns, rows = (ops.arange(side, dtype="float32") + 0.5 for side in (width, height))
    return ops.stack(ops.meshgrid(columns, rows), axis=-1) * stride


def brightest_peaks(heat: Tensor, offsets: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The heights, (B, count), and points, (B, count, 2), of the peaks of heat, (B, h, w)."""
    batch, height, width = heat.shape
    around = ops.max_pool(heat[..., None], 3, 1, padding="same")[..., 0]
    peaks = ops.reshape(ops.where(heat == around, heat, -FAR), (batch, -1))
    heights, cells = ops.top_k(peaks, count)
    spots = ops.reshape(cell_middles(height, width) + offsets, (batch, -1, 2))
    return ops.stop_gradient(heights), ops.stop_gradient(
        ops.take_along_axis(spots, cells[..., None], 1)
    )


def build_speller() -> keras.Model:
    """A line of text, (B, 40, W, 1), to logits of the character at each column, (B, 1, W/2, A)."""
    ink, x = _ink(words.STRIP_HEIGHT)
    x = _halve(x, 32, 4)
    for width in (48, 64):
        x = _conv(layers.ZeroPadding2D(1)(x), width, strides=(2, 1), padding="valid")
    x = _conv(layers.ZeroPadding2D((0, 1))(x), 128, (5, 3), padding="valid")  # one row is left
    for size in (5, 5, 5, 5):  # together they see three characters to each side
        x = x + _conv(x, 128, (1, size))
    return keras.Model(ink, _head(x, len(words.ALPHABET), "letters"), name="speller")


class Networks(keras.Model):  # type: ignore[misc]
    """The four networks, which are trained and stored together."""

    def __init__(self) -> None:
        super().__init__(name="reader", autocast=False)  # positions need all of float32
        self.gauge = build_gauge()
        self.spotter = build_spotter()
        self.linker = Linker("linker").with_weights()
        self.speller = build_speller()
        self.built = True
