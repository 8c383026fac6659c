"""What the reader is trained to minimise."""

import math
from collections.abc import Sequence

from molxlate.nn.backend import Tensor, ops
from molxlate.reader.manifest import NETWORKS, Network, ReaderManifest
from molxlate.reader.networks.convnets import Networks, brightest_peaks, cell_middles
from molxlate.reader.networks.linker import FAR

_SPREAD = 2.5  # pixels: the standard deviation of the bump of heat on an atom
_MATCH_RADIUS = 7  # pixels within which a peak counts as having found an atom
_NEGATIVES = 8
_FAINTEST_NEGATIVE = -3.5  # a logit: fainter than any peak that reading would take up


class Objective(Networks):
    """Takes a batch of `Examples`; gives the loss, its parts, and the share of perfect graphs.

    Only `networks` train, and only those that the batch has examples for are run.
    With `keep_statistics`, batch normalisation uses its stored statistics and leaves them alone.
    """

    def __init__(
        self,
        manifest: ReaderManifest,
        networks: Sequence[Network] = NETWORKS,
        *,
        keep_statistics: bool = False,
    ) -> None:
        super().__init__(manifest)
        self._keep_statistics = keep_statistics
        for name in set(NETWORKS).difference(networks):
            getattr(self, name).trainable = False

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        training = training and not self._keep_statistics
        losses, shares = self._graph_losses(batch, training) if "ink" in batch else ({}, {})
        if "thumbnail" in batch:
            octaves, turns = self.gauge(_image(batch["thumbnail"]), training=training)
            losses["gauge_scale"] = ops.mean(ops.abs(octaves[:, 0] - batch["octaves"]))
            losses["gauge_turns"] = _mean_cross_entropy(turns, batch["thumbnail_turns"])
        if "strip" in batch:
            letters = self.speller(_image(batch["strip"]), training=training)[:, 0]
            losses["letters"] = _mean_cross_entropy(letters, batch["letters"])
        loss = sum(_WEIGHTS.get(name, 1) * part for name, part in losses.items())
        return {"loss": loss, **shares, **losses}

    def _graph_losses(
        self, batch: dict[str, Tensor], training: bool
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        atoms = ops.cast(batch["atoms"], "int32")
        real = ops.cast(atoms[..., 0] > 0, "float32")  # (B, atoms)
        truth = batch["points"] - FAR * ops.expand_dims(1 - real, -1)
        heat, offsets, features = self.spotter(_image(batch["ink"]), training=training)
        losses = _spotter_losses(heat[..., 0], offsets, truth, ops.sum(real))

        points, present = _candidates(heat[..., 0], offsets, batch["points"], real)
        symbols, charges, hydrogens, lost, neighbours, links, turns = self.linker(
            features, points, present
        )
        atoms = ops.pad(atoms, ((0, 0), (0, _NEGATIVES), (0, 0)))
        real = ops.pad(real, ((0, 0), (0, _NEGATIVES)))
        bonds = ops.pad(
            ops.cast(batch["links"], "int32"), ((0, 0), (0, _NEGATIVES), (0, _NEGATIVES))
        )
        bonds = ops.take_along_axis(bonds, neighbours, axis=2)
        linked = present[:, :, None] * ops.take_along_axis(present[:, None], neighbours, axis=2)
        per_atom = 1 / ops.maximum(ops.sum(real), 1)
        losses |= {
            "symbols": _cross_entropy(symbols, atoms[..., 0], present) * per_atom,
            "charges": _cross_entropy(charges, atoms[..., 1], real) * per_atom,
            "hydrogens": _cross_entropy(hydrogens, atoms[..., 2], real) * per_atom,
            "lost_methyls": _cross_entropy(lost, atoms[..., 3], real) * per_atom,
            "links": _cross_entropy(links, bonds, linked) * per_atom,
            "turns": _mean_cross_entropy(turns, batch["turns"]),
        }
        mistakes = ops.sum(_wrong(symbols, atoms[..., 0]) * present, axis=1)
        mistakes += ops.sum(_wrong(links, bonds) * linked, axis=(1, 2))
        return losses, {"perfect": ops.mean(ops.cast(mistakes == 0, "float32"))}


# Most of the gradient goes to the symbols and links, which are what the answer is made of.
_WEIGHTS = {"heat": 0.5, "offsets": 0.05, "symbols": 1.5, "hydrogens": 0.3, "turns": 0.06}
_WEIGHTS |= {"gauge_scale": 0.1, "gauge_turns": 0.05, "letters": 0.5}


def _image(ink: Tensor) -> Tensor:
    return ops.expand_dims(ops.cast(ink, "float32"), -1)


def _squared_distances(these: Tensor, those: Tensor) -> Tensor:
    """(B, P, 2) and (B, Q, 2) to (B, P, Q)."""
    across, down = (these[:, :, None, axis] - those[:, None, :, axis] for axis in (0, 1))
    return across * across + down * down


def _pick(values: Tensor, indices: Tensor) -> Tensor:
    return ops.take_along_axis(values, indices[..., None], axis=1)


def _spotter_losses(
    heat: Tensor, offsets: Tensor, truth: Tensor, atoms: Tensor
) -> dict[str, Tensor]:
    batch, height, width = heat.shape
    middles = ops.reshape(cell_middles(height, width), (1, -1, 2))
    heat, spots = ops.reshape(heat, (batch, -1)), middles + ops.reshape(offsets, (batch, -1, 2))
    nearest = _pick(truth, ops.argmin(_squared_distances(middles, truth), axis=-1))
    target = ops.exp(-ops.sum(ops.square(nearest - middles), axis=-1) / (2 * _SPREAD**2))
    # Less the target's own entropy, so that a perfect map scores zero.
    divergence = ops.binary_crossentropy(target, heat, from_logits=True)
    divergence -= ops.binary_crossentropy(target, target)
    near = ops.where(target > 0.05, target, 0)
    return {
        "heat": ops.sum(divergence) / ops.maximum(atoms, 1),
        "offsets": ops.sum(near[..., None] * ops.abs(spots - nearest)) / (ops.sum(near) + 1),
    }


def _candidates(
    heat: Tensor, offsets: Tensor, truth: Tensor, real: Tensor
) -> tuple[Tensor, Tensor]:
    """The points that the linker would be given when reading, and which of them are present.

    Each true atom moves to the peak that found it, and the brightest other peaks follow as hard
    negatives, so that the linker learns to deal with the spotter's own mistakes.
    """
    heights, found = brightest_peaks(heat, offsets, real.shape[1] + _NEGATIVES)
    gaps = _squared_distances(truth, found) + FAR * (1 - real[..., None])  # (B, atoms, peaks)
    gaps += FAR * ops.cast(heights[:, None] < _FAINTEST_NEGATIVE, "float32")
    mutual = (gaps == ops.min(gaps, 1, keepdims=True)) & (gaps == ops.min(gaps, 2, keepdims=True))
    matched = mutual & (gaps < _MATCH_RADIUS**2)
    moved = ops.where(ops.any(matched, 2)[..., None], _pick(found, ops.argmin(gaps, axis=2)), truth)
    heights, negatives = ops.top_k(ops.where(ops.any(matched, 1), -FAR, heights), _NEGATIVES)
    present = ops.concatenate([real, ops.cast(heights > _FAINTEST_NEGATIVE, "float32")], axis=1)
    return ops.concatenate([moved, _pick(found, negatives)], axis=1), present


def _cross_entropy(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
    """Summed. A negative class is ignored."""
    wanted = ops.expand_dims(ops.cast(classes, "int32"), -1) == ops.arange(logits.shape[-1])
    return -ops.sum(ops.sum(ops.where(wanted, ops.log_softmax(logits), 0), axis=-1) * weights)


def _mean_cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    return _cross_entropy(logits, classes, 1 / math.prod(classes.shape))


def _wrong(logits: Tensor, classes: Tensor) -> Tensor:
    return ops.cast(ops.argmax(logits, axis=-1) != classes, "float32")
