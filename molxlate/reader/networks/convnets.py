"""The reader's convolutional networks, and all four together.

B is the batch, H and W are pixels. Every network takes ink from 0 to 255 and any size of image.
Weights are stored under their layers' names.
"""

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.convolutions import conv, halve, head, ink_input, merge, residual
from molxlate.reader.manifest import CURRENT, ReaderManifest
from molxlate.reader.networks.linker import FAR, Linker
from molxlate.reader.vocabulary import STRIDE, STRIP_HEIGHT


def build_gauge(manifest: ReaderManifest = CURRENT) -> keras.Model:
    """Ink to log2(bond length / the manifest's), (B, 1), and logits of quarter turns, (B, 4)."""
    ink, x = ink_input()
    stem, fine, *widths = manifest.gauge_widths
    x = halve(halve(x, "stem", stem, 4), "fine", fine, 4)
    for level, width in enumerate(widths):
        x = conv(halve(x, f"level_{level}_in", width), f"level_{level}", width)

    def pooled(width: int, name: str) -> Tensor:
        """Attention pooling: each cell weighs its own answer, so blank paper is ignored."""
        weights = ops.softmax(
            layers.Reshape((-1, 1), dtype="float32")(head(x, 1, f"{name}_attention")), 1
        )
        answers = layers.Reshape((-1, width), dtype="float32")(head(x, width, name))
        return ops.sum(weights * answers, axis=1)

    return keras.Model(ink, [pooled(1, "octaves"), pooled(4, "turns")], name="gauge")


def build_spotter(manifest: ReaderManifest = CURRENT) -> keras.Model:
    """A U-Net. For each cell of 4 by 4 pixels it gives the logit that an atom is near, the offset
    in pixels from the cell's middle to that atom, and features for the linker.
    """
    ink, x = ink_input()
    stem, fine_width, middle_width, coarse_width = manifest.spotter_widths
    x = halve(halve(x, "stem", stem, 4), "fine_in", fine_width, 4)
    fine = conv(x, "fine", fine_width)  # (B, H/4, W/4, C)
    middle = residual(halve(fine, "middle_in", middle_width), "middle")  # (B, H/8, W/8, C)
    x = halve(middle, "coarse_in", coarse_width)
    coarse = residual(residual(x, "coarse_0"), "coarse_1")  # sees about eight bonds across
    features = merge(fine, merge(middle, coarse, "middle"), "fine")
    outputs = [head(features, 1, "heat", bias=-4), head(features, 2, "offsets"), features]
    return keras.Model(ink, outputs, name="spotter")


def cell_middles(height: int, width: int, stride: int = STRIDE) -> Tensor:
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


def build_speller(manifest: ReaderManifest = CURRENT) -> keras.Model:
    """A line of text, (B, 40, W, 1), to logits of the character at each column, (B, 1, W/2, A)."""
    ink, x = ink_input(STRIP_HEIGHT)
    stem, *widths, row_width = manifest.speller_widths
    x = halve(x, "stem", stem, 4)
    for level, width in enumerate(widths):
        x = halve(x, f"level_{level}", width, strides=(2, 1))
    x = layers.ZeroPadding2D((0, 1))(x)
    x = conv(x, "row_in", row_width, (5, 3), padding="valid")  # one row is left
    for number in range(4):  # together they see three characters to each side
        x = x + conv(x, f"row_{number}", row_width, (1, 5))
    return keras.Model(ink, head(x, len(manifest.alphabet), "letters"), name="speller")


class Networks(keras.Model):  # type: ignore[misc]
    """The four networks, which are trained and stored together."""

    def __init__(self, manifest: ReaderManifest = CURRENT) -> None:
        super().__init__(name="reader", autocast=False)  # positions need all of float32
        self.manifest = manifest
        self.gauge = build_gauge(manifest)
        self.spotter = build_spotter(manifest)
        self.linker = Linker("linker", manifest).with_weights()
        self.speller = build_speller(manifest)
        self.built = True
