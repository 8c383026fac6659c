"""The decoder, which runs over a whole text at once or a token at a time.

B is the pictures, N the texts for each (beams, or candidates), T the tokens, W the width, M the
things seen in a picture, and V the vocabulary.
"""

from itertools import pairwise
from typing import NamedTuple

from molxlate.nn.backend import Tensor, layers, ops
from molxlate.nn.layers.attention import Attention, KeysValues
from molxlate.nn.layers.basics import Linear, glorot, norm
from molxlate.nn.layers.blocks import FeedForward, GatedConvolution
from molxlate.nn.layers.masks import causal_mask, padding_mask
from molxlate.nn.layers.positions import TextPositions
from molxlate.translator.config import PAGE, Architecture
from molxlate.translator.tokens import PAD, START


class Memory(NamedTuple):
    """The encoded pictures, as each block of the decoder sees them."""

    seen: list[KeysValues]  # (B, heads, M, depth)
    mask: Tensor  # (B, 1, 1, M)


class Cache(NamedTuple):
    """What later tokens need of earlier ones."""

    texts: list[KeysValues]  # (pages, B, heads, PAGE * N, depth): a step adds a slot for each beam
    windows: list[Tensor]  # (B, N, kernel size - 1, W) for each convolution


class DecoderBlock(layers.Layer):  # type: ignore[misc]
    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.text_norm, self.text = norm(a.width), Attention(a.width, a.heads)
        self.image_norm, self.image = norm(a.width), Attention(a.width, a.heads)
        self.drop = layers.Dropout(a.dropout)
        self.built = True

    def self_attend(
        self, x: Tensor, mask: Tensor, past: KeysValues | None, slot: Tensor, training: bool
    ) -> tuple[Tensor, KeysValues]:
        """Self-attention. Given a `past`, the new keys and values go into it at `slot`."""
        normal = self.text_norm(x)
        text = self.text.keys_values(normal)
        if past is None:
            return x + self.drop(self.text.attend(normal, text, mask)[0], training=training), text
        size, zero = past.keys.shape[3], 0 * slot
        corner = ops.stack([slot // size, zero, zero, slot % size, zero])
        past = KeysValues(
            *(ops.slice_update(old, corner, new[None]) for old, new in zip(past, text, strict=True))
        )
        return x + self.text.attend_to_pages(normal, past, mask, slot // size + 1), past

    def cross_attend(
        self, x: Tensor, seen: KeysValues, mask: Tensor, training: bool
    ) -> tuple[Tensor, Tensor]:
        """Cross-attention. A picture's texts are laid end to end, and share its keys."""
        queries = ops.reshape(self.image_norm(x), (mask.shape[0], -1, x.shape[-1]))
        found, weights = self.image.attend(queries, seen, mask)
        return x + self.drop(ops.reshape(found, x.shape), training=training), weights


class OutputBlock(layers.Layer):  # type: ignore[misc]
    """The last feed-forward block and the projection to logits, for one range of positions."""

    def __init__(self, a: Architecture, vocabulary: int) -> None:
        super().__init__()
        self.mix, self.norm = FeedForward(a.width, a.expansion * a.width, a.dropout), norm(a.width)
        self.project = Linear(a.width, vocabulary, dtype="float32")
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.project(self.norm(self.mix(x, training=training)))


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
        self.blocks = [DecoderBlock(a) for _ in range(a.decoder_layers)]
        # The last layer's feed-forward block belongs to the output blocks.
        hidden = a.expansion * a.width
        self.mixes = [FeedForward(a.width, hidden, a.dropout) for _ in self.blocks[1:]]
        self.serial = [OutputBlock(a, vocabulary) for _ in range(a.serial_blocks)]
        self.built = True

    def cache_memory(self, encoded: Tensor, present: Tensor) -> Memory:
        seen = [block.image.keys_values(encoded) for block in self.blocks]
        return Memory(seen, padding_mask(present))

    def whole(
        self, before: Tensor, memory: Memory, training: bool = False
    ) -> tuple[Tensor, Tensor]:
        """From the token before each position, (B * N, T), to its logits, (B * N, T, V).

        Also gives where the last block looked, (B, heads, N * T, M).
        """
        length = before.shape[1]
        x = self._embed(before, ops.arange(length), training)
        for convolution in self.convolutions:
            x, _ = convolution.run(x, training=training)
        mask = causal_mask(length) & padding_mask(before != PAD)
        x, _, weights = self._attend(x, mask, memory, [None] * len(self.blocks), 0, training)
        ranges = pairwise((0, *self.architecture.boundaries, None))
        logits = [
            block(x[:, start:end], training=training)
            for block, (start, end) in zip(self.serial, ranges, strict=True)
        ]
        return ops.concatenate(logits, axis=1), weights

    def empty_cache(self, batch: int, beams: int, length: int) -> Cache:
        a = self.architecture
        slots = ops.zeros(
            (length // PAGE, batch, a.heads, PAGE * beams, a.width // a.heads), self.compute_dtype
        )
        window = ops.zeros((batch, beams, a.kernel_size - 1, a.width), self.compute_dtype)
        return Cache([KeysValues(slots, slots)] * len(self.blocks), [window] * a.convolutions)

    def step(
        self, last: Tensor, place: Tensor, mask: Tensor, memory: Memory, cache: Cache
    ) -> tuple[Tensor, Cache]:
        """From each beam's last token, (B, N), to the logits of its next, (B, N, V).

        `mask`, (B, 1, N, T * N), says which slots of the cache hold each beam's own text.
        """
        batch, beams = last.shape
        x, windows = self._embed(ops.reshape(last, (-1, 1)), place, training=False), []
        for convolution, window in zip(self.convolutions, cache.windows, strict=True):
            x, after = convolution.run(x, ops.reshape(window, (-1, *window.shape[2:])))
            windows.append(ops.reshape(after, window.shape))
        x = ops.reshape(x, (batch, beams, -1))
        x, texts, _ = self._attend(x, mask, memory, [*cache.texts], place * beams, training=False)
        owner = sum(ops.cast(place >= start, "int32") for start in self.architecture.boundaries)
        logits = ops.switch(owner, self.serial, x)
        return logits, Cache(texts, windows)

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
        texts = []
        for depth, block in enumerate(self.blocks):
            if depth:
                x = self.mixes[depth - 1](x, training=training)
            x, text = block.self_attend(x, mask, pasts[depth], slot, training)
            x, weights = block.cross_attend(x, memory.seen[depth], memory.mask, training)
            texts.append(text)
        return x, texts, weights


def shifted(tokens: Tensor) -> Tensor:
    """The token before each of (B, T)."""
    return ops.pad(tokens[:, :-1], ((0, 0), (1, 0)), constant_values=START)
