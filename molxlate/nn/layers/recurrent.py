"""Recurrent layers over (batch, positions, width) that have their weights at once."""

from typing import Literal

from molxlate.nn.backend import layers

Cell = Literal["lstm", "gru"]


def one_way(cell: Cell, inputs: int, units: int) -> layers.Layer:
    layer = _unbuilt(cell, units)
    layer.build((None, None, inputs))
    return layer


def both_ways(cell: Cell, inputs: int, units: int, merge: Literal["concat", "sum"]) -> layers.Layer:
    """Call it with `mask`, (B, T), so that the way back begins at the last real position."""
    layer = layers.Bidirectional(_unbuilt(cell, units), merge)
    layer.build((None, None, inputs))
    return layer


def _unbuilt(cell: Cell, units: int) -> layers.Layer:
    kind = layers.LSTM if cell == "lstm" else layers.GRU
    # cuDNN's kernels cannot be part of a step that XLA compiles.
    return kind(units, return_sequences=True, use_cudnn=False)
