"""The autoencoder. B is the batch, T the tokens, D the width and V the vocabulary.

All that the decoder learns of a text is its context vector, onto which its states are projected.
"""

import numpy as np

from molxlate.nn.backend import Tensor, keras, layers, ops, rows_of
from molxlate.nn.layers.attention import Attention
from molxlate.nn.layers.basics import Linear, norm
from molxlate.nn.layers.blocks import EncoderBlock, FeedForward
from molxlate.nn.layers.masks import causal_mask, padding_mask
from molxlate.nn.layers.positions import sinusoids
from molxlate.nn.layers.recurrent import both_ways, one_way
from molxlate.nn.train.feed import Batch
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.tokenizer import PAD

_POSITIONS = 0.2  # beside words: at full strength, texts of one length begin by looking alike
_CONTEXT = 0.1  # with priors, how far the encoder may move a word from what they gave it


def projection(x: Tensor, context: Tensor) -> Tensor:
    """The projection of each of `x`, (B, T, D), onto `context`, (B, D), as a multiple of it."""
    x, context = ops.cast(x, "float32"), ops.cast(context, "float32")[:, None]
    return ops.sum(x * context, -1, True) / (ops.sum(context * context, -1, True) + 1e-6)


def orthogonality_loss(contexts: Tensor) -> Tensor:
    """The mean square of the cosine between any two of a batch's vectors, (B, D)."""
    count, units = contexts.shape[0], ops.normalize(ops.cast(contexts, "float32"))
    cosines = ops.matmul(units, ops.transpose(units))
    return ops.sum(ops.square(cosines - ops.eye(count))) / max(1, count * (count - 1))


class TransformerStack(layers.Layer):  # type: ignore[misc]
    def __init__(self, config: EmbedConfig) -> None:
        super().__init__()
        width, dropout, depth = config.width, config.dropout, range(config.layers)
        self.encoder = [EncoderBlock(width, config.heads, 2 * width, dropout) for _ in depth]
        self.decoder = [ProjectionBlock(config) for _ in depth]
        self.built = True

    def encode(self, x: Tensor, real: Tensor, training: bool) -> Tensor:
        x = _with_positions(x)
        for block in self.encoder:
            x = block.run(x, padding_mask(real), training=training)
        return x

    def decode(self, x: Tensor, context: Tensor, training: bool) -> Tensor:
        x = _with_positions(x)
        for block in self.decoder:
            x = block(x, context, training=training)
        return x


def _with_positions(x: Tensor) -> Tensor:
    return x + ops.cast(sinusoids(ops.arange(x.shape[1]), x.shape[2]), x.dtype) * _POSITIONS


class ProjectionBlock(layers.Layer):  # type: ignore[misc]
    """Where a Transformer would attend to the encoder, this projects onto the context vector."""

    def __init__(self, config: EmbedConfig) -> None:
        super().__init__()
        self.norm, self.attention = norm(config.width), Attention(config.width, config.heads)
        self.feed_forward = FeedForward(config.width, 2 * config.width, config.dropout)
        self.built = True

    def call(self, x: Tensor, context: Tensor, training: bool = False) -> Tensor:
        normal = self.norm(x)
        keys_values = self.attention.keys_values(normal)
        x = x + self.attention.attend(normal, keys_values, causal_mask(x.shape[1]))[0]
        projected = ops.cast(projection(x, context), x.dtype) * context[:, None]
        return self.feed_forward(projected, training=training)


class RecurrentStack(layers.Layer):  # type: ignore[misc]
    def __init__(self, config: EmbedConfig) -> None:
        super().__init__()
        width, depth = config.width, range(config.layers)
        self.encoder = [both_ways("lstm", width, width // 2, "concat") for _ in depth]
        self.decoder = [one_way("lstm", width, width) for _ in depth]
        self.drop = layers.Dropout(config.dropout)
        self.built = True

    def encode(self, x: Tensor, real: Tensor, training: bool) -> Tensor:
        for lstm in self.encoder:
            x = x + self.drop(lstm(x, mask=real), training=training)
        return x

    def decode(self, x: Tensor, context: Tensor, training: bool) -> Tensor:
        for lstm in self.decoder:
            x = lstm(x, initial_state=[ops.tanh(context), context])
        return x


class Autoencoder(keras.Model):  # type: ignore[misc]
    def __init__(self, config: EmbedConfig, vocabulary: int) -> None:
        super().__init__(autocast=False)
        width, self.orthogonal = config.width, config.orthogonal
        self.words = Linear(width, vocabulary, dtype="float32")  # its kernel also embeds the tokens
        self.embeddings, self.scale = [self.words.kernel], float(np.sqrt((width + vocabulary) / 2))
        self.stack = (TransformerStack if config.model == "transformer" else RecurrentStack)(config)
        self.pool_hidden = Linear(width, width // 4)
        self.pool_score = Linear(width // 4, 1, silent=True, dtype="float32")
        self.idf = None  # inverse document frequencies, which weigh attention and loss
        if config.has_priors:
            self.idf = self.add_weight((vocabulary,), "ones", trainable=False, name="idf")
            self.words.kernel.trainable = config.fgm > 0  # a small corpus only spoils their vectors
        self.built = True

    def _embedded(self, tokens: Tensor) -> Tensor:
        return ops.cast(rows_of(self.words.kernel.value, tokens) * self.scale, self.compute_dtype)

    def context(self, tokens: Tensor, training: bool = False) -> Tensor:
        """(B, T) to (B, D): the encoder's states, each weighted by additive attention."""
        real = ops.not_equal(tokens, PAD)
        words = self._embedded(tokens)
        states = self.stack.encode(words, real, training)
        scores = self.pool_score(ops.tanh(self.pool_hidden(states)))
        if self.idf is not None:
            scores = scores + ops.log(rows_of(self.idf.value, tokens))[..., None]
            states = words + _CONTEXT * (states - words)
        weights = ops.softmax(ops.where(real[..., None], scores, -1e9), axis=1)
        return ops.sum(weights * ops.cast(states, "float32"), axis=1)

    def token_losses(self, tokens: Tensor, context: Tensor, training: bool = False) -> Tensor:
        """(B, T): the negative log-probability of each token, and 0 at padding."""
        before = self._embedded(ops.pad(tokens[:, :-1], ((0, 0), (1, 0))))
        states = self.stack.decode(before, ops.cast(context, before.dtype), training)
        # The projected states are multiples of one vector, so one product gives all their logits.
        along, bias = ops.matmul(context, ops.transpose(self.words.kernel)), self.words.bias.value
        multiples = projection(states, context)  # (B, T, 1)
        right = multiples[..., 0] * ops.take_along_axis(along, tokens, 1) + rows_of(bias, tokens)
        losses = ops.logsumexp(multiples * along[:, None] + bias, axis=-1) - right
        return ops.where(ops.equal(tokens, PAD), 0.0, losses)

    def call(self, batch: Batch, training: bool = False) -> dict[str, Tensor]:
        tokens = batch["tokens"]
        context, weights = self.context(tokens, training), ops.cast(tokens > PAD, "float32")
        if self.idf is not None:  # or the attention would learn to favour common words again
            weights = weights * rows_of(self.idf.value, tokens)
        count = ops.sum(weights)
        cross_entropy = ops.sum(weights * self.token_losses(tokens, context, training)) / count
        penalty = orthogonality_loss(context)
        loss = cross_entropy + self.orthogonal * penalty
        return {"loss": loss, "overlap": penalty, "weight": count}
