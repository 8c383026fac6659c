"""The linker: a transformer over candidate atoms and the links between near ones.

Atoms and links update each other in turn, so a bond whose stroke has vanished can be restored
from the valences and angles around it. B is the batch, N the points, K the neighbours of each.
Inside, atoms are the rows of one table, (BN, C), and links of another, (BNK, C): that exports as
plain matrix products, with no shapes left to work out for each drawing.
"""

from functools import partial
from typing import Self

import numpy as np

from molxlate.nn.backend import Tensor, keras, layers, ops, rows_of
from molxlate.nn.layers.basics import glorot
from molxlate.reader.manifest import CURRENT, ReaderManifest
from molxlate.reader.vocabulary import STRIDE

HEADS = 4
FAR = 1e4  # pixels: where absent points are taken to be

_AROUND = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)], np.float32) * STRIDE
_ALONG = np.array([0.1, 0.27, 0.42, 0.58, 0.73, 0.9], np.float32)[:, None]
_WAVES = np.array([1, 2, 4], np.float32) * np.pi / 2  # radians to a bond length
_Dense = partial(layers.Dense, kernel_initializer=glorot)


class Norm(layers.LayerNormalization):  # type: ignore[misc]
    """Layer normalisation, spelt in the steps that ONNX Runtime fuses into one."""

    def __init__(self) -> None:
        super().__init__(epsilon=1e-5)

    def call(self, x: Tensor) -> Tensor:
        x = ops.cast(x, "float32")
        x = x - ops.mean(x, axis=-1, keepdims=True)
        x = x / ops.sqrt(ops.mean(x**2, axis=-1, keepdims=True) + self.epsilon)
        return ops.cast(x * self.gamma + self.beta, self.compute_dtype)


def _closing(width: int) -> layers.Layer:
    """The last layer of a residual branch, which starts at zero."""
    return _Dense(width, kernel_initializer="zeros")


def sample(features: Tensor, points: Tensor) -> Tensor:
    """The features, (B, h, w, C), of the cells under points, (B, P, 2), as (B, P, C)."""
    batch, height, width, channels = ops.shape(features)
    cells = ops.cast(points / STRIDE, "int32")
    column, row = ops.clip(cells[..., 0], 0, width - 1), ops.clip(cells[..., 1], 0, height - 1)
    flat = (ops.arange(batch, dtype="int32")[:, None] * height + row) * width + column
    return rows_of(ops.reshape(features, (-1, channels)), flat)


class Block(layers.Layer):  # type: ignore[misc]
    def __init__(self, atom_width: int, link_width: int) -> None:
        super().__init__()
        self.ends_norm, self.ends = Norm(), _Dense(2 * link_width)
        self.link_norm, self.link_in = Norm(), _Dense(link_width, use_bias=False)
        self.link_out, self.gate = _closing(link_width), _Dense(1, "sigmoid")
        self.gathered = _closing(atom_width)
        self.attention_norm, self.qkv = Norm(), _Dense(3 * atom_width)
        self.attended = _closing(atom_width)
        self.mix_norm, self.mix_in = Norm(), _Dense(2 * atom_width, "relu")
        self.mix_out = _closing(atom_width)

    def call(
        self, atoms: Tensor, links: Tensor, far_ends: Tensor, linked: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`far_ends`, (BN, K), is the row of the atom that each link leads to."""
        neighbours, atom_width, link_width = (
            far_ends.shape[1],
            self.mix_out.units,
            self.link_in.units,
        )
        head_width = atom_width // HEADS
        # Each link takes messages from the atoms at its two ends...
        here, there = ops.split(self.ends(self.ends_norm(atoms)), 2, axis=-1)
        from_ends = ops.expand_dims(here, 1) + rows_of(there, far_ends)
        messages = self.link_in(self.link_norm(links)) + ops.reshape(from_ends, (-1, link_width))
        messages = ops.relu(messages)
        links = links + self.link_out(messages)
        # ...and each atom sums the links that matter to it, which lets it count its valence.
        gates = ops.reshape(self.gate(messages) * linked, (-1, 1, neighbours))
        summed = ops.matmul(gates, ops.reshape(messages, (-1, neighbours, link_width)))
        atoms = atoms + self.gathered(ops.reshape(summed, (-1, link_width)))

        heads = self.qkv(self.attention_norm(atoms))
        heads = ops.reshape(heads, (ops.shape(bias)[0], -1, 3 * HEADS, head_width))
        query, key, value = ops.split(ops.transpose(heads, (0, 2, 1, 3)), 3, axis=1)
        # (B, heads, N, N)
        scores = ops.matmul(query, ops.swapaxes(key, 2, 3)) * head_width**-0.5 + bias
        attended = ops.transpose(ops.matmul(ops.softmax(scores), value), (0, 2, 1, 3))
        atoms = atoms + self.attended(ops.reshape(attended, (-1, atom_width)))
        return atoms + self.mix_out(self.mix_in(self.mix_norm(atoms))), links


class Linker(keras.Model):  # type: ignore[misc]
    """Takes the spotter's features, points (B, N, 2) and which of them are present (B, N).

    Gives logits of each point's symbol, charge, hydrogens and lost methyl; its neighbours (B, N, K)
    and logits of the link to each; and logits of the drawing's quarter turns. N must exceed K.
    """

    def __init__(self, name: str, manifest: ReaderManifest = CURRENT) -> None:
        super().__init__(name=name, autocast=False)  # positions need all of float32
        self.manifest, self.neighbours = manifest, manifest.neighbours
        atom_width, link_width = manifest.atom_width, manifest.link_width
        self.atom_in, self.link_in = _Dense(atom_width), _Dense(link_width)
        self.atom_place = _Dense(atom_width, use_bias=False)
        self.link_shape = _Dense(link_width, use_bias=False)
        self.blocks = [Block(atom_width, link_width) for _ in range(manifest.blocks)]
        self.atom_norm, self.link_norm = Norm(), Norm()
        self.symbols = _Dense(len(manifest.symbols), dtype="float32")
        self.charges = _Dense(len(manifest.charges), dtype="float32")
        self.hydrogens = _Dense(len(manifest.hydrogens), dtype="float32")
        self.turns = _Dense(4, dtype="float32")
        self.links = _Dense(len(manifest.links), dtype="float32")
        self.lost_methyls = _Dense(len(manifest.lost_methyls), dtype="float32")

    def with_weights(self) -> Self:
        count = self.neighbours + 1
        shapes = (4, 4, self.manifest.features), (count, 2), (count,)
        self(*(keras.Input(shape, batch_size=1) for shape in shapes))
        return self

    def call(self, features: Tensor, points: Tensor, present: Tensor) -> list[Tensor]:
        atoms, links, neighbours = self.relate(features, points, present)

        def unstacked(rows: Tensor, *inner: int) -> Tensor:
            return ops.reshape(rows, (ops.shape(points)[0], -1, *inner, rows.shape[-1]))

        weights = ops.expand_dims(present / (ops.sum(present, axis=1, keepdims=True) + 1e-3), -1)
        return [
            unstacked(self.symbols(atoms)),
            unstacked(self.charges(atoms)),
            unstacked(self.hydrogens(atoms)),
            unstacked(self.lost_methyls(atoms)),
            neighbours,
            unstacked(self.links(self.link_norm(links)), self.neighbours),
            ops.sum(unstacked(self.turns(atoms)) * weights, axis=1),
        ]

    def relate(self, features: Tensor, points: Tensor, present: Tensor) -> tuple[Tensor, ...]:
        """The vectors of the atoms and of the links, and each point's neighbours."""
        batch, count = ops.shape(points)[:2]
        channels, bond_length = self.manifest.features, self.manifest.bond_length
        features = ops.cast(features, "float32")  # the gradient of a lookup is a long sum
        steps = ops.expand_dims(points, 1) - ops.expand_dims(points, 2)  # (B, from, to, 2)
        lengths = ops.sqrt(ops.sum(steps * steps, axis=-1))
        distances = lengths + FAR * (1 - ops.expand_dims(present, 1))
        nearness, neighbours = ops.top_k(-distances - 2 * FAR * ops.eye(count), self.neighbours)
        linked = ops.cast(ops.reshape(nearness, (-1, 1)) > -FAR, self.compute_dtype)
        far_ends = neighbours + ops.arange(batch, dtype="int32")[:, None, None] * count
        far_ends = ops.reshape(far_ends, (-1, self.neighbours))
        places = ops.reshape(points, (-1, 2))

        around = ops.reshape(ops.expand_dims(places, 1) + _AROUND, (batch, -1, 2))
        atoms = ops.reshape(sample(features, around), (-1, len(_AROUND) * channels))
        in_cell = places / STRIDE - ops.floor(places / STRIDE) - 0.5
        atoms = self.atom_in(atoms) + self.atom_place(in_cell)

        start = ops.expand_dims(places, 1)
        step = rows_of(places, far_ends) - start  # (BN, K, 2)
        along = ops.expand_dims(start, 2) + ops.expand_dims(step, 2) * _ALONG
        links = sample(features, ops.reshape(along, (batch, -1, 2)))
        links = ops.reshape(links, (-1, len(_ALONG) * channels))
        shapes = _describe(ops.reshape(step, (-1, 2)) / bond_length)
        links = self.link_in(links) + self.link_shape(shapes)

        # Each head attends over its own range, from the next atom to the whole drawing.
        reach = np.array([1, 0.4, 0.15, 0.01], np.float32).reshape(HEADS, 1, 1) / bond_length
        bias = -ops.expand_dims(lengths, 1) * reach
        bias -= FAR * ops.reshape(1 - present, (batch, 1, 1, count))
        for block in self.blocks:
            atoms, links = block(atoms, links, far_ends, linked, bias)
        return self.atom_norm(atoms), links, neighbours


def _describe(step: Tensor) -> Tensor:
    """A link's direction and length, in terms that a linear layer can use."""
    length = ops.sqrt(ops.sum(step * step, axis=-1, keepdims=True) + 1e-4)
    x, y = ops.split(step / length, 2, axis=-1)
    length = ops.minimum(length, 4)
    phases = length * _WAVES
    parts = [x, y, x * x - y * y, 2 * x * y, length - 1.5, ops.sin(phases), ops.cos(phases)]
    return ops.concatenate(parts, axis=-1)
