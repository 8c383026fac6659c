"""The image encoders. Each turns ink, (B, H, W) from 0 to 255, into a `TrunkOutput`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from molxlate.core.downloads import downloading
from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import Linear, norm
from molxlate.nn.layers.blocks import FeedForward
from molxlate.reader.networks.convnets import Networks, brightest_peaks, cell_middles

_LEAST_LOGIT = -3.0  # of a candidate atom. Stored weights depend on it
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)


class TrunkOutput(NamedTuple):
    """M feature vectors for each picture: the cells of a grid, or candidate atoms."""

    features: Tensor  # (B, M, channels)
    points: Tensor  # (B, M, 2) in pixels, or (1, M, 2) for a grid
    present: Tensor  # (B, M)


def grid_output(features: Tensor, stride: int) -> TrunkOutput:
    """From a feature map, (B, h, w, channels), whose cells are `stride` pixels wide."""
    batch, height, width, channels = features.shape
    points = ops.reshape(cell_middles(height, width, stride), (1, -1, 2))
    present = ops.ones((batch, height * width), "bool")
    return TrunkOutput(ops.reshape(features, (batch, -1, channels)), points, present)


class Trunk(layers.Layer):  # type: ignore[misc]
    """A registered subclass is made with one argument, the model's width, and is trained."""

    stride: int  # about how many pixels wide the region of one feature vector is
    channels: int

    def extract(self, ink: Tensor, training: bool = False) -> TrunkOutput:
        raise NotImplementedError

    def count(self, size: tuple[int, int]) -> int:
        """How many feature vectors it gives for a picture of this size."""
        return size[0] * size[1] // self.stride**2


class EfficientNetTrunk(Trunk):
    """A KerasHub backbone, up to the last layer whose cells are 2**level pixels wide."""

    def __init__(self, backbone: keras.Model, level: int) -> None:
        super().__init__()
        self.net = keras.Model(backbone.input, backbone.pyramid_outputs[f"P{level}"])
        self.stride, self.channels = 2**level, self.net.output.shape[-1]
        self.built = True

    def extract(self, ink: Tensor, training: bool = False) -> TrunkOutput:
        brightness = 1 - ops.cast(ink, "float32")[..., None] / 255
        colours = (brightness - _IMAGENET_MEAN) / _IMAGENET_STD
        return grid_output(self.net(colours, training=training and self.trainable), self.stride)


def pretrained_backbone(weights: str) -> keras.Model:
    """By hub name, or from a folder with config.json and model.safetensors."""
    import keras_hub

    with downloading(weights, "set weights to a folder that holds a copy"):
        return keras_hub.models.EfficientNetBackbone.from_preset(weights)


def backbone_layout(backbone: keras.Model) -> dict[str, Any]:
    """What `blank_backbone` needs, so that opening a run downloads nothing."""
    layout = backbone.get_config()
    return {key: layout[key] for key in layout if key not in ("name", "trainable", "dtype")}


def blank_backbone(layout: Mapping[str, Any]) -> keras.Model:
    import keras_hub

    # Keras would import whatever a nested config names.
    if any(isinstance(value, dict) for value in layout.values()):
        raise ValueError("the layout of its EfficientNet is damaged")
    return keras_hub.models.EfficientNetBackbone(**layout)


class TokensToTokenTrunk(Trunk):
    """The tokeniser of T2T-ViT (Yuan et al., 2021); the encoder's blocks are its backbone.

    Three times, overlapping patches of tokens are joined into one, and between those the tokens
    attend to each other. Such a soft split, with its projection, is a strided convolution.
    """

    stride, _WIDTH = 16, 64

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.soft_splits = []
        for inputs, outputs, size, stride in (
            (1, self._WIDTH, 7, 4),
            (self._WIDTH, self._WIDTH, 3, 2),
            (self._WIDTH, channels, 3, 2),
        ):
            self.soft_splits.append(layers.Conv2D(outputs, size, stride, padding="same"))
            self.soft_splits[-1].build((None, None, None, inputs))
        self.transformers = [TokenTransformer(self._WIDTH) for _ in self.soft_splits[1:]]
        self.built = True

    def extract(self, ink: Tensor, training: bool = False) -> TrunkOutput:
        x = self.soft_splits[0](ops.cast(ink, "float32")[..., None] / 255)
        for transformer, soft_split in zip(self.transformers, self.soft_splits[1:], strict=True):
            tokens = transformer(ops.reshape(x, (x.shape[0], -1, self._WIDTH)))
            x = soft_split(ops.reshape(tokens, x.shape))
        return grid_output(x, self.stride)


class TokenTransformer(layers.Layer):  # type: ignore[misc]
    """One head of linear attention, since a picture has ten thousand tokens at this stage."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.qkv, self.out = norm(width), Linear(width, 3 * width), Linear(width, width)
        self.feed_forward = FeedForward(width, width, dropout=0)
        self.built = True

    def call(self, x: Tensor) -> Tensor:
        queries, keys, values = ops.split(self.qkv(self.norm(x)), 3, axis=-1)
        summary = ops.einsum("bnk,bnv->bkv", ops.softmax(keys, axis=1), values)
        return self.feed_forward(x + self.out(ops.matmul(ops.softmax(queries), summary)))


class ReaderTrunk(Trunk):
    """The reader's spotter and linker, without the linker's heads: a vector per candidate atom."""

    stride = 16

    def __init__(self, networks: Networks, points: int) -> None:
        super().__init__()
        self.spotter, self.linker, self.points = networks.spotter, networks.linker, points
        self.channels = networks.manifest.atom_width
        self.built = True

    def extract(self, ink: Tensor, training: bool = False) -> TrunkOutput:
        # Batch normalisation keeps its statistics, which came from far more drawings.
        heat, offsets, features = self.spotter(ops.cast(ink, "float32")[..., None], training=False)
        heights, points = brightest_peaks(heat[..., 0], offsets, self.points)
        present = heights > _LEAST_LOGIT
        atoms, _, _ = self.linker.relate(features, points, ops.cast(present, "float32"))
        return TrunkOutput(ops.reshape(atoms, (-1, self.points, self.channels)), points, present)

    def count(self, size: tuple[int, int]) -> int:
        return self.points
