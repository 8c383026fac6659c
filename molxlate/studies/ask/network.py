"""The dynamic memory network. B is the batch, N the facts, W a sentence's words and D the width."""

import numpy as np

from molxlate.nn.backend import Tensor, keras, layers, ops, rows_of
from molxlate.nn.layers.basics import Linear
from molxlate.nn.layers.recurrent import both_ways, one_way
from molxlate.nn.train.feed import Batch
from molxlate.studies.ask.config import AskConfig


def positional_encoding(vectors: Tensor, real: Tensor) -> Tensor:
    """A sentence's words, (..., W, D), as one vector, in which their order still shows.

    Word j of M is weighted in dimension d by (1 - j/M) - (d/D)(1 - 2j/M).
    """
    (words, width), real = vectors.shape[-2:], ops.cast(real, vectors.dtype)
    along = ops.arange(1, words + 1, dtype=real.dtype) / ops.maximum(ops.sum(real, -1, True), 1)
    across = ops.arange(1, width + 1, dtype=real.dtype) / width
    weights = (1 - along)[..., None] - across * (1 - 2 * along)[..., None]
    return ops.sum(vectors * weights * real[..., None], axis=-2)


class RegionEmbedding(layers.Layer):  # type: ignore[misc]
    """Puts a picture's regions, (B, N, C), in the space of the sentences."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.mean = self.add_weight((channels,), "zeros", trainable=False)
        self.project = Linear(channels, width)
        self.built = True

    def call(self, features: Tensor) -> Tensor:
        # Rectified features are all positive: unless they are centred, the tanh soon saturates.
        return ops.tanh(self.project(features - self.mean))


class AttentionGRU(layers.Layer):  # type: ignore[misc]
    """A GRU over the facts whose update gate is the attention that each fact was given."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.from_fact, self.from_state = Linear(width, 2 * width), Linear(width, 2 * width)
        self.built = True

    def call(self, facts: Tensor, gates: Tensor) -> Tensor:
        kernel = ops.transpose(self.from_state.kernel)
        kernel, bias = (ops.cast(weight, facts.dtype) for weight in (kernel, self.from_state.bias))

        def step(state: Tensor, inputs: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
            fact, gate = inputs
            reset, new = ops.split(fact, 2, axis=-1)
            old_reset, old = ops.split(ops.matmul(state, kernel) + bias, 2, axis=-1)
            proposal = ops.tanh(new + ops.sigmoid(reset + old_reset) * old)
            return gate * proposal + (1 - gate) * state, None

        steps = self.from_fact(ops.swapaxes(facts, 0, 1)), ops.transpose(gates)[..., None]
        return ops.scan(step, ops.zeros_like(facts[:, 0]), steps)[0]


class Episode(layers.Layer):  # type: ignore[misc]
    """One pass over the facts, which looks for what the question and the memory so far call for."""

    def __init__(self, config: AskConfig) -> None:
        super().__init__()
        width = config.width
        self.compare, self.gate = Linear(4 * width, width), Linear(width, 1, dtype="float32")
        self.gru = AttentionGRU(width)
        if config.update == "relu":
            self.update = Linear(3 * width, width)
        else:
            self.update = layers.GRUCell(width)
            self.update.build((None, width))
        self.built = True

    def run(
        self, facts: Tensor, real: Tensor, question: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The new memory, (B, D), and the attention on each fact, (B, N)."""
        cues = question[:, None], memory[:, None]
        likeness = [*(facts * cue for cue in cues), *(ops.abs(facts - cue) for cue in cues)]
        scores = self.gate(ops.tanh(self.compare(ops.concatenate(likeness, axis=-1))))[..., 0]
        gates = ops.softmax(ops.where(real, scores, -1e9))
        context = self.gru(facts, gates)
        if isinstance(self.update, Linear):
            return ops.relu(self.update(ops.concatenate([memory, context, question], -1))), gates
        return self.update(context, [memory])[0], gates


class MemoryNetwork(keras.Model):  # type: ignore[misc]
    """Facts are sentences, (B, N, W); or, given `channels`, regions of a picture, (B, N, C)."""

    def __init__(self, config: AskConfig, words: int, answers: int, channels: int = 0) -> None:
        super().__init__(autocast=False)
        width, self.passes = config.width, config.episodes
        self.table = self.add_weight((words + 1, width), _unit_variance)
        self.embeddings = [self.table]
        self.region = RegionEmbedding(channels, width) if channels else None
        self.input_drop, self.drop = map(layers.Dropout, (config.input_dropout, config.dropout))
        self.fusion = both_ways("gru", width, width, "sum")
        self.question_gru = one_way("gru", width, width)
        self.episodes = [Episode(config) for _ in range(1 if config.tied else config.episodes)]
        self.answer = Linear(2 * width, answers, dtype="float32")
        self.built = True

    def forward(self, batch: Batch, training: bool = False) -> tuple[Tensor, Tensor]:
        """The answers' logits, and each episode's attention, (B, episodes, N)."""
        facts, real, asked = batch["facts"], batch["real"], batch["question"]
        if self.region:
            facts = self.region(facts)
        else:
            facts = positional_encoding(rows_of(self.table.value, facts), facts > 0)
        facts = self.fusion(self.input_drop(facts, training=training), mask=real)
        facts = ops.where(real[..., None], facts, 0.0)  # a tensor that carries no Keras mask
        # Past the question's end, the GRU repeats its last output.
        question = self.question_gru(rows_of(self.table.value, asked), mask=asked > 0)[:, -1]
        memory, attention = question, []
        for number in range(self.passes):
            episode = self.episodes[number % len(self.episodes)]
            memory, gates = episode.run(facts, real, question, memory)
            attention.append(gates)
        features = self.drop(ops.concatenate([memory, question], axis=-1), training=training)
        return self.answer(features), ops.stack(attention, axis=1)

    def call(self, batch: Batch, training: bool = False) -> dict[str, Tensor]:
        logits, truth = self.forward(batch, training)[0], batch["answer"]
        losses = ops.sparse_categorical_crossentropy(truth, logits, from_logits=True)
        right = ops.cast(ops.equal(ops.argmax(logits, axis=-1), truth), "float32")
        return {"loss": ops.mean(losses), "accuracy": ops.mean(right)}


def _unit_variance(shape: tuple[int, ...], dtype: object = None) -> np.ndarray:
    return np.random.uniform(-(3**0.5), 3**0.5, shape).astype(np.float32)  # noqa: NPY002
