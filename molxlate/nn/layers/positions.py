"""Where a token lies: along a text, or in a picture."""

import numpy as np

from molxlate.nn.backend import Tensor, layers, ops


def sinusoids(places: Tensor, width: int, longest: float = 10_000) -> Tensor:
    """(...) to (..., width): sines on the even dimensions, cosines on the odd ones."""
    dimensions = np.arange(width)
    rates = (longest ** (-(dimensions // 2 * 2) / width)).astype(np.float32)
    phases = (dimensions % 2 * np.pi / 2).astype(np.float32)
    return ops.sin(ops.cast(places, "float32")[..., None] * rates + phases)


def sinusoids_2d(points: Tensor, width: int) -> Tensor:
    """(..., 2) to (..., width): half of the dimensions for x, and half for y."""
    halves = [sinusoids(points[..., axis], width // 2, longest=100) for axis in (0, 1)]
    return ops.concatenate(halves, axis=-1)


class TextPositions(layers.Layer):  # type: ignore[misc]
    """Places in a text, (...), to vectors, (..., width). Learned ones start as sinusoids too."""

    def __init__(self, length: int, width: int, *, learned: bool) -> None:
        super().__init__()
        self.table = self.add_weight((length, width), "zeros", trainable=learned)
        self.table.assign(sinusoids(np.arange(length), width))
        self.built = True

    def call(self, places: Tensor) -> Tensor:
        return ops.take(self.table, places, axis=0)


class DistanceBias(layers.Layer):  # type: ignore[misc]
    """Points, (B, N, 2) in bond lengths, to a bias on attention, (B, heads, N, N).

    Which atoms are bonded depends on how far apart they are, and sinusoids alone are slow to show
    that. Each head learns its own curve over distance, and the heads start at different reaches.
    """

    _KNOTS = np.array([0, 0.6, 1, 1.35, 1.75, 2.1, 2.7, 3.5, 5, 8], np.float32)
    _GAIN = 10  # Adam moves a weight by about the learning rate, which is too slow for a logit

    def __init__(self, heads: int) -> None:
        super().__init__(autocast=False)
        reaches = np.geomspace(1, 8, heads)[:, None]
        curves = -8 * np.clip(self._KNOTS / reaches - 1, 0, 1)  # (heads, knots)
        self.slopes = self.add_weight((heads * (len(self._KNOTS) - 1),), "zeros", autocast=False)
        self.slopes.assign(np.diff(curves).ravel() / self._GAIN)
        self.built = True

    def call(self, points: Tensor) -> Tensor:
        distances = ops.norm(points[:, :, None] - points[:, None], axis=-1)
        ramps = ops.clip((distances[..., None] - self._KNOTS[:-1]) / np.diff(self._KNOTS), 0, 1)
        slopes = ops.reshape(self.slopes, (-1, len(self._KNOTS) - 1)) * self._GAIN
        return ops.einsum("bqkr,hr->bhqk", ramps, slopes)
