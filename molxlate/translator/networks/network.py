"""The translator's network: a trunk for image features, a Transformer encoder and a decoder."""

from molxlate.nn.backend import Tensor, keras, layers, ops
from molxlate.nn.layers.basics import Linear, norm
from molxlate.nn.layers.blocks import EncoderBlock
from molxlate.nn.layers.masks import padding_mask
from molxlate.nn.layers.positions import DistanceBias, sinusoids_2d
from molxlate.translator import parts
from molxlate.translator.config import Architecture, Config
from molxlate.translator.networks.decoder import Decoder, Memory, shifted
from molxlate.translator.networks.trunks import Trunk, TrunkOutput
from molxlate.translator.tokens import END, PAD

_POSITION_UNIT = 24  # pixels: about a bond. Stored weights depend on it


class Encoder(layers.Layer):  # type: ignore[misc]
    """A trunk's features, (B, M, channels), to (B, M, width)."""

    def __init__(self, a: Architecture, channels: int) -> None:
        super().__init__()
        self.width, self.project = a.width, Linear(channels, a.width)
        self.first_norm, self.last_norm = norm(a.width), norm(a.width)
        self.drop = layers.Dropout(a.dropout)
        self.distance_biases = [DistanceBias(a.heads) for _ in range(a.encoder_layers)]
        self.blocks = [
            EncoderBlock(a.width, a.heads, a.expansion * a.width, a.dropout)
            for _ in range(a.encoder_layers)
        ]
        self.built = True

    def run(self, output: TrunkOutput, training: bool = False) -> Tensor:
        places = ops.stop_gradient(output.points) / _POSITION_UNIT
        x = self.first_norm(self.project(output.features))  # trunks differ widely in scale
        x = x + ops.cast(sinusoids_2d(2 * places, self.width), x.dtype)
        x, mask = self.drop(x, training=training), padding_mask(output.present)
        for block, bias in zip(self.blocks, self.distance_biases, strict=True):
            x = block.run(x, mask, bias(places), training)
        return self.last_norm(x)


class TranslatorNetwork(keras.Model):  # type: ignore[misc]
    """Called on a batch, it gives the loss. `config` has its lengths and boundaries worked out."""

    def __init__(self, config: Config, vocabulary: int, trunk: Trunk) -> None:
        super().__init__(name="translator", autocast=False)  # positions need all of float32
        self.config, self.vocabulary = config, vocabulary
        self.trunk = trunk
        if config.has_fixed_trunk:
            self.trunk.trainable = False
        self.encoder = parts.chosen(config.transformer_encoder, Encoder)(config, trunk.channels)
        self.decoder = Decoder(config, vocabulary)
        self.token_losses = parts.chosen(config.loss, cross_entropy)
        self.noise = keras.random.SeedGenerator(config.seed)
        self.built = True

    @property
    def embeddings(self) -> list[keras.Variable]:
        """What FGM perturbs: the first weights that the text and the picture each meet."""
        return [self.decoder.embedding.embeddings, self.encoder.project.kernel]

    def extract_features(self, batch: dict[str, Tensor], training: bool = False) -> TrunkOutput:
        """A batch holds an `image`, or else a fixed trunk's cached features of it."""
        if "image" not in batch:
            return TrunkOutput(*(batch[name] for name in TrunkOutput._fields))
        return self.trunk.extract(batch["image"], training)

    def cache_memory(self, output: TrunkOutput, training: bool = False) -> Memory:
        return self.decoder.cache_memory(self.encoder.run(output, training), output.present)

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        tokens = ops.cast(batch["tokens"], "int32")
        before = shifted(self._with_noise(tokens) if training else tokens)
        output = self.extract_features(batch, training)
        memory = self.cache_memory(self._displaced(output) if training else output, training)
        logits, _ = self.decoder.teacher_forced(before, memory, training)
        losses = self.token_losses(logits, tokens, self.config.label_smoothing)
        return token_measures(losses, logits, tokens)

    def _displaced(self, output: TrunkOutput) -> TrunkOutput:
        """A shift that costs nothing on cached features, and suits it to larger canvases too."""
        if not (most := self.config.position_noise):
            return output
        shift = keras.random.uniform((output.present.shape[0], 1, 2), -most, most, seed=self.noise)
        return output._replace(points=output.points + shift)

    def _with_noise(self, tokens: Tensor) -> Tensor:
        """Wrong tokens here and there teach it to trust the picture over its own text."""
        if not self.config.token_noise:
            return tokens
        others = keras.random.randint(tokens.shape, END + 1, self.vocabulary, seed=self.noise)
        chosen = keras.random.uniform(tokens.shape, seed=self.noise) < self.config.token_noise
        return ops.where(chosen & (tokens > END), others, tokens)


def cross_entropy(logits: Tensor, tokens: Tensor, smoothing: float) -> Tensor:
    """From logits, (B, T, V), and labels, (B, T), to the loss at each position, (B, T)."""
    log_probabilities = ops.log_softmax(logits)
    of_label, of_all = picked(log_probabilities, tokens), ops.mean(log_probabilities, -1)
    return -(1 - smoothing) * of_label - smoothing * of_all


def token_measures(losses: Tensor, logits: Tensor, tokens: Tensor) -> dict[str, Tensor]:
    """The mean loss and accuracy over the real tokens: padding counts for nothing."""
    if tuple(losses.shape) != tuple(tokens.shape):
        raise ValueError(f"a loss must give a number for each token, not the shape {losses.shape}")
    real = ops.cast(tokens != PAD, "float32")
    count = ops.sum(real)
    right = ops.cast(ops.cast(ops.argmax(logits, axis=-1), "int32") == tokens, "float32")
    return {
        "loss": ops.sum(losses * real) / ops.maximum(count, 1),
        "accuracy": ops.sum(right * real) / ops.maximum(count, 1),
        "weight": count,
    }


def picked(values: Tensor, tokens: Tensor) -> Tensor:
    """From (..., V), the value of each of the tokens, (...)."""
    return ops.sum(ops.where(tokens[..., None] == ops.arange(values.shape[-1]), values, 0), -1)
