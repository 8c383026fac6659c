"""The decoder, which runs over all of a text at once, or a step at a time with a cache.

B is the pictures, N the texts for each (beams, or candidates), T the tokens, W the width, M the
encoder's positions, and V the vocabulary.
"""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from molxlate.nn.backend import Tensor, layers, ops
from molxlate.nn.layers.attention import Attention, KeysValues
from molxlate.nn.layers.basics import Linear, glorot, norm
from molxlate.nn.layers.blocks import FeedForward, GatedConvolution
from molxlate.nn.layers.masks import causal_mask, padding_mask
from molxlate.nn.layers.positions import TextPositions
from molxlate.translator import parts
from molxlate.translator.config import PAGE, Architecture
from molxlate.translator.tokens import PAD, START


class Memory(NamedTuple):
    """The encoder's output, projected once for each block's cross-attention."""

    keys_values: list[KeysValues]  # (B, heads, M, depth)
    mask: Tensor  # (B, 1, 1, M)


class Cache(NamedTuple):
    """What later tokens need of earlier ones."""

    keys_values: list[KeysValues]  # (pages, B, heads, PAGE * N, depth): a step adds N slots
    windows: list[Tensor]  # (B, N, kernel size - 1, W) for each convolution


class DecoderBlock(layers.Layer):  # type: ignore[misc]
    """A subclass may do anything that treats each position alone, before or after either method."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.self_norm, self.self_attention = norm(a.width), Attention(a.width, a.heads)
        self.cross_norm, self.cross_attention = norm(a.width), Attention(a.width, a.heads)
        self.drop = layers.Dropout(a.dropout)
        self.built = True

    def self_attend(
        self, x: Tensor, mask: Tensor, past: KeysValues | None, slot: Tensor, training: bool
    ) -> tuple[Tensor, KeysValues]:
        """Self-attention. Given a `past`, the new keys and values go into it at `slot`."""
        normed = self.self_norm(x)
        own = self.self_attention.keys_values(normed)
        if past is None:
            attended, _ = self.self_attention.attend(normed, own, mask)
            return x + self.drop(attended, training=training), own
        size, zero = past.keys.shape[3], 0 * slot
        corner = ops.stack([slot // size, zero, zero, slot % size, zero])
        past = KeysValues(
            *(ops.slice_update(old, corner, new[None]) for old, new in zip(past, own, strict=True))
        )
        return x + self.self_attention.attend_to_pages(normed, past, mask, slot // size + 1), past

    def cross_attend(
        self, x: Tensor, memory: KeysValues, mask: Tensor, training: bool
    ) -> tuple[Tensor, Tensor]:
        """Cross-attention. A picture's texts are laid end to end, and share its keys."""
        queries = ops.reshape(self.cross_norm(x), (mask.shape[0], -1, x.shape[-1]))
        attended, weights = self.cross_attention.attend(queries, memory, mask)
        return x + self.drop(ops.reshape(attended, x.shape), training=training), weights


class OutputBlock(layers.Layer):  # type: ignore[misc]
    """The last feed-forward block and the projection to logits, for one range of positions."""

    def __init__(self, a: Architecture, vocabulary: int) -> None:
        super().__init__()
        self.feed_forward = FeedForward(a.width, a.expansion * a.width, a.dropout)
        self.norm = norm(a.width)
        self.project = Linear(a.width, vocabulary, dtype="float32")
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.project(self.norm(self.feed_forward(x, training=training)))


class Decoder(layers.Layer):  # type: ignore[misc]
    def __init__(self, a: Architecture, vocabulary: int) -> None:
        super().__init__()
        self.architecture = a
        self.embedding = layers.Embedding(vocabulary, a.width, glorot)
        self.embedding.build(None)
        self.positions = TextPositions(a.max_tokens, a.width, learned=a.positions == "learned")
        self.drop = layers.Dropout(a.dropout)
        self.convolutions = [
            GatedConvolution(a.width, a.kernel_size, a.dropout) for _ in range(a.convolutions)
        ]
        self.mask = text_mask(a)  # for training and for decoding alike
        block = parts.chosen(a.decoder_block, DecoderBlock)
        self.blocks = [block(a) for _ in range(a.decoder_layers)]
        # The last layer's feed-forward block belongs to the output blocks.
        hidden = a.expansion * a.width
        self.feed_forwards = [FeedForward(a.width, hidden, a.dropout) for _ in self.blocks[1:]]
        self.serial = [OutputBlock(a, vocabulary) for _ in range(a.serial_blocks)]
        self.built = True

    def cache_memory(self, encoded: Tensor, present: Tensor) -> Memory:
        projected = [block.cross_attention.keys_values(encoded) for block in self.blocks]
        return Memory(projected, padding_mask(present))

    def teacher_forced(
        self, before: Tensor, memory: Memory, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """From the token before each position, (B * N, T), to its logits, (B * N, T, V).

        Also gives the last block's cross-attention weights, (B, heads, N * T, M).
        """
        length = before.shape[1]
        x = self._embed(before, ops.arange(length), training)
        for convolution in self.convolutions:
            x, _ = convolution.run(x, training=training)
        pasts: list[KeysValues | None] = [None] * len(self.blocks)
        x, _, weights = self._attend(x, self.self_mask(before), memory, pasts, 0, training)
        ranges = pairwise((0, *self.architecture.boundaries, None))
        logits = [
            block(x[:, start:end], training=training)
            for block, (start, end) in zip(self.serial, ranges, strict=True)
        ]
        return ops.concatenate(logits, axis=1), weights

    def self_mask(self, before: Tensor) -> Tensor:
        """For the texts `before`, (B, T): (B, heads or 1, T, T)."""
        length = before.shape[1]
        return padding_mask(before != PAD) & self.mask[..., :length, :length]

    def empty_cache(self, batch: int, beams: int, length: int) -> Cache:
        a = self.architecture
        slots = ops.zeros(
            (length // PAGE, batch, a.heads, PAGE * beams, a.width // a.heads), self.compute_dtype
        )
        window = ops.zeros((batch, beams, a.kernel_size - 1, a.width), self.compute_dtype)
        return Cache([KeysValues(slots, slots)] * len(self.blocks), [window] * a.convolutions)

    def step(
        self, last: Tensor, place: Tensor, own: Tensor, memory: Memory, cache: Cache
    ) -> tuple[Tensor, Cache]:
        """From each beam's last token, (B, N), to the logits of its next, (B, N, V).

        `own`, (B, N, T, N), says which slots of the cache hold each beam's own text.
        """
        batch, beams, length, _ = own.shape
        allowed = ops.take(self.mask[..., :length], place, axis=2)  # (1, heads or 1, T)
        mask = own[:, None] & allowed[:, :, None, :, None]
        mask = ops.reshape(mask, (batch, -1, beams, length * beams))
        x, windows = self._embed(ops.reshape(last, (-1, 1)), place, training=False), []
        for convolution, window in zip(self.convolutions, cache.windows, strict=True):
            x, after = convolution.run(x, ops.reshape(window, (-1, *window.shape[2:])))
            windows.append(ops.reshape(after, window.shape))
        x = ops.reshape(x, (batch, beams, -1))
        x, cached, _ = self._attend(
            x, mask, memory, [*cache.keys_values], place * beams, training=False
        )
        owner = sum(ops.cast(place >= start, "int32") for start in self.architecture.boundaries)
        logits = ops.switch(owner, self.serial, x)
        return logits, Cache(cached, windows)

    def _embed(self, tokens: Tensor, places: Tensor, training: bool) -> Tensor:
        x = self.embedding(tokens) * self.architecture.width**0.5 + self.positions(places)
        return self.drop(x, training=training)

    def _attend(
        self,
        x: Tensor,
        mask: Tensor,
        memory: Memory,
        pasts: list[KeysValues | None],
        slot: Tensor,
        training: bool,
    ) -> tuple[Tensor, list[KeysValues], Tensor]:
        cached = []
        for depth, block in enumerate(self.blocks):
            if depth:
                x = self.feed_forwards[depth - 1](x, training=training)
            x, own = block.self_attend(x, mask, pasts[depth], slot, training)
            x, weights = block.cross_attend(x, memory.keys_values[depth], memory.mask, training)
            cached.append(own)
        return x, cached, weights


def text_mask(a: Architecture) -> NDArray[np.bool_]:
    """(1, heads or 1, T, T): which positions of the longest text each one may attend to."""
    length = a.max_tokens
    mask = np.asarray(ops.convert_to_numpy(parts.chosen(a.mask, causal_mask)(length)), bool)
    mask = mask.reshape((1,) * (4 - mask.ndim) + mask.shape)
    if mask.shape not in ((1, 1, length, length), (1, a.heads, length, length)):
        raise ValueError(
            f"{a.mask}(length) must give (length, length) or (heads, length, length), "
            f"but gave {mask.shape} for a length of {length}"
        )
    if not np.tril(mask).any(axis=-1).all():
        raise ValueError(f"{a.mask} must let each position attend to itself or to one before it")
    if np.triu(mask, 1).any():
        warnings.warn(
            f"{a.mask} shows later tokens in training, but decoding has none", stacklevel=1
        )
    return mask


def shifted(tokens: Tensor) -> Tensor:
    """The token before each of (B, T)."""
    return ops.pad(tokens[:, :-1], ((0, 0), (1, 0)), constant_values=START)
