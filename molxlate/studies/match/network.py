"""The pair scorer. B is the batch of sequences, and T their tokens."""

from molxlate.nn.backend import Tensor, keras, ops
from molxlate.nn.layers.basics import Linear
from molxlate.nn.layers.recurrent import both_ways
from molxlate.nn.train.feed import Batch
from molxlate.studies.match.config import MatchConfig
from molxlate.studies.match.encoders import encoded
from molxlate.studies.match.sequences import ANCHOR

_HEAD_WIDTH = 128


class MatchNetwork(keras.Model):  # type: ignore[misc]
    def __init__(self, config: MatchConfig, backbone: keras.Model) -> None:
        super().__init__(autocast=False)
        self.objective, self.backbone, width = config.loss, backbone, backbone.hidden_dim
        # The table of words is half of a small encoder, and few of its rows are ever met. Only FGM,
        # which attacks it, needs its gradient.
        backbone.token_embedding.trainable = config.fgm > 0
        self.embeddings = backbone.token_embedding.weights[:1]
        self.lstm = (
            both_ways("lstm", width, width // 2, "concat") if config.head == "lstm" else None
        )
        self.compare = Linear(4 * width, _HEAD_WIDTH)
        self.score = Linear(_HEAD_WIDTH, 1, dtype="float32")
        self.built = True

    def logits(self, batch: Batch, training: bool = False) -> Tensor:
        """(B, T): at each token of a target, the logit of that target's score."""
        owners, real = batch["owners"], batch["real"]
        is_after_anchor = ops.not_equal(owners, ANCHOR)
        x = encoded(self.backbone, batch["tokens"], real, is_after_anchor, training)
        if self.lstm:
            x = x + self.lstm(x, mask=real)
        same = ops.cast(ops.equal(owners[:, :, None], owners[:, None]), x.dtype)
        phrases = ops.matmul(same / ops.sum(same, axis=-1, keepdims=True), x)  # each one's mean
        is_target = ops.cast(owners >= 0, x.dtype)[..., None]
        siblings = ops.sum(x * is_target, 1, True) / ops.sum(is_target, 1, True)
        anchor = phrases[:, :1]
        products = phrases * anchor, phrases * siblings, ops.abs(phrases - anchor)
        features = ops.concatenate([phrases, *products], axis=-1)
        return self.score(ops.gelu(self.compare(features)))[..., 0]

    def call(self, batch: Batch, training: bool = False) -> dict[str, Tensor]:
        owners, logits, truth = batch["owners"], self.logits(batch, training), batch["scores"]
        is_first = ops.logical_and(owners >= 0, ops.not_equal(owners, ops.roll(owners, 1, axis=1)))
        weights = ops.cast(is_first, "float32")
        count = ops.sum(weights)

        def mean(values: Tensor) -> Tensor:
            return ops.sum(values * weights) / count

        scores = ops.sigmoid(logits)
        if self.objective == "bce":
            loss = mean(ops.softplus(logits) - truth * logits)
        elif self.objective == "mse":
            loss = mean(ops.square(scores - truth))
        else:
            ours, theirs = scores - mean(scores), truth - mean(truth)
            loss = 1 - mean(ours * theirs) * ops.rsqrt(mean(ours**2) * mean(theirs**2) + 1e-8)
        return {"loss": loss, "weight": count}
