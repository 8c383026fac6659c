"""The glance: a spotter and a linker at a quarter of the cost, for the drawings that are easy.

Its spotter, the skimmer, is a thinner U-Net that works on `Cells` and so skips blank paper. Both
start as parts of the full networks, and then learn to give those networks' answers.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from molxlate.nn.backend import Tensor, keras, layers, ops, rows_of
from molxlate.nn.layers.basics import glorot
from molxlate.reader.cells import PATCH
from molxlate.reader.crop import Floats
from molxlate.reader.manifest import CURRENT, ReaderManifest
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.linker import Linker


def _dense(inputs: int, outputs: int, name: str) -> layers.Layer:
    layer = layers.Dense(outputs, kernel_initializer=glorot, name=name)
    layer.build((None, inputs))
    return layer


class Skimmer(keras.Model):  # type: ignore[misc]
    """`Cells` to a row for each fine cell: heat (F, 1), offsets (F, 2) and features (F, C)."""

    def __init__(self, manifest: ReaderManifest) -> None:
        super().__init__(name="skimmer")
        stem, fine, middle, coarse = *manifest.spotter_widths[:2], *manifest.skimmer_widths
        self.stem = _dense(PATCH * PATCH, 4 * stem, "stem")
        self.fine_in = _dense(16 * stem, fine, "fine_in")
        self.fine = _dense(9 * fine, fine, "fine")
        self.middle_in = _dense(9 * fine, middle, "middle_in")
        self.middle = [_dense(9 * middle, middle, f"middle_{n}") for n in range(2)]
        self.coarse_in = _dense(9 * middle, coarse, "coarse_in")
        self.coarse = [_dense(9 * coarse, coarse, f"coarse_{n}") for n in range(2)]
        self.middle_up = _dense(coarse, 4 * middle, "middle_up")
        self.middle_out = _dense(9 * middle, middle, "middle_out")
        self.fine_up = _dense(middle, 4 * fine, "fine_up")
        self.fine_out = _dense(9 * fine, fine, "fine_out")
        self.heat, self.offsets = _dense(fine, 1, "heat"), _dense(fine, 2, "offsets")
        self.built = True

    def call(self, cells: Mapping[str, Tensor]) -> list[Tensor]:
        def product(layer: layers.Layer, x: Tensor, around: str) -> Tensor:
            return layer(ops.reshape(rows_of(x, cells[around]), (-1, layer.kernel.shape[0])))

        def conv(layer: layers.Layer, x: Tensor, around: str) -> Tensor:
            return ops.relu(product(layer, x, around))

        def residual(pair: list[layers.Layer], x: Tensor, around: str) -> Tensor:
            return ops.relu(x + product(pair[1], conv(pair[0], x, around), around))

        def doubled(layer: layers.Layer, x: Tensor, parents: str) -> Tensor:
            return rows_of(ops.reshape(layer(x), (-1, layer.units // 4)), cells[parents])

        x = ops.relu(self.stem(ops.sqrt(ops.cast(cells["patches"], "float32") * (1 / 255))))
        fine = conv(self.fine, conv(self.fine_in, x, "corners"), "fine")
        middle = residual(self.middle, conv(self.middle_in, fine, "middle_children"), "middle")
        coarse = residual(self.coarse, conv(self.coarse_in, middle, "coarse_children"), "coarse")
        x = conv(
            self.middle_out, middle + doubled(self.middle_up, coarse, "middle_parents"), "middle"
        )
        x = conv(self.fine_out, fine + doubled(self.fine_up, x, "fine_parents"), "fine")
        return [self.heat(x), self.offsets(x), x]


class Glance(keras.Model):  # type: ignore[misc]
    def __init__(self, manifest: ReaderManifest = CURRENT) -> None:
        super().__init__(name="glance", autocast=False)  # positions need all of float32
        self.manifest = manifest
        self.skimmer = Skimmer(manifest)
        small = replace(
            manifest, blocks=manifest.glance_blocks, neighbours=manifest.glance_neighbours
        )
        self.linker = Linker("quick_linker", small).with_weights()
        self.built = True

    def inherit(self, full: Networks) -> None:
        """Start from the full networks' first blocks and most useful channels."""
        _inherit_channels(self.skimmer, full.spotter)
        for name, layer in vars(self.linker).items():
            if isinstance(layer, layers.Layer):
                layer.set_weights(getattr(full.linker, name).get_weights())
        for block, original in zip(self.linker.blocks, full.linker.blocks, strict=False):
            block.set_weights(original.get_weights())


def _inherit_channels(skimmer: Skimmer, spotter: keras.Model) -> None:
    stem, *convs = _folded_convolutions(spotter)
    del convs[8:10]  # the second coarse residual
    # The stem's 4 by 4 kernel, at each of the four places that it takes in a patch.
    placed = np.zeros((PATCH, PATCH, 2, 2, len(stem[1])))
    for y, x in np.ndindex(2, 2):
        placed[2 * y : 2 * y + 4, 2 * x : 2 * x + 4, y, x] = stem[0][:, :, 0]
    skimmer.stem.set_weights([placed.reshape(PATCH * PATCH, -1), np.tile(stem[1], 4)])
    convs[0] = convs[0][0].reshape(2, 2, 2, 2, len(stem[1]), -1).swapaxes(1, 2), convs[0][1]

    def most_used(by: int, count: int) -> NDArray[np.intp]:
        return np.argsort(-np.square(convs[by][0]).sum(axis=(0, 1, 3)))[:count]

    def quartered(channels: NDArray[np.intp], width: int) -> NDArray[np.intp]:
        return np.add.outer(width * np.arange(4), channels).ravel()

    every = slice(None)
    middle, middle_inner, middle_out = (most_used(by, skimmer.middle_in.units) for by in (9, 4, 10))
    coarse, coarse_inner = (most_used(by, skimmer.coarse_in.units) for by in (8, 7))
    kept: list[tuple[layers.Layer, Any, Any]] = [  # each layer, its inputs and its outputs
        (skimmer.fine_in, every, every),
        (skimmer.fine, every, every),
        (skimmer.middle_in, every, middle),
        (skimmer.middle[0], middle, middle_inner),
        (skimmer.middle[1], middle_inner, middle),
        (skimmer.coarse_in, middle, coarse),
        (skimmer.coarse[0], coarse, coarse_inner),
        (skimmer.coarse[1], coarse_inner, coarse),
        (skimmer.middle_up, coarse, quartered(middle, len(convs[9][1]))),
        (skimmer.middle_out, middle, middle_out),
        (skimmer.fine_up, middle_out, every),
        (skimmer.fine_out, every, every),
        (skimmer.heat, every, every),
        (skimmer.offsets, every, every),
    ]
    for (layer, inputs, outputs), (kernel, bias) in zip(kept, convs, strict=True):
        kernel = kernel[..., inputs, :][..., outputs]
        layer.set_weights([kernel.reshape(layer.kernel.shape), bias[outputs]])


def _folded_convolutions(spotter: keras.Model) -> list[tuple[Floats, Floats]]:
    """Each kernel and bias in order, with the batch normalisation that follows folded in."""
    norms = (layer for layer in spotter.layers if isinstance(layer, layers.BatchNormalization))
    folded = []
    for conv in (layer for layer in spotter.layers if isinstance(layer, layers.Conv2D)):
        kernel, *bias = conv.get_weights()
        if not bias:
            gamma, beta, mean, variance = (norm := next(norms)).get_weights()
            scale = gamma / np.sqrt(variance + norm.epsilon)
            kernel, bias = kernel * scale, [beta - mean * scale]
        folded.append((kernel, bias[0]))
    return folded
