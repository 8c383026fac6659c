"""The page detector's network, and what it is trained to minimise."""

import numpy as np

from molxlate.documents.finding.detector import USUAL_BOND_LENGTH
from molxlate.images.marks import Mark
from molxlate.nn.backend import Tensor, keras, ops
from molxlate.nn.layers.convolutions import (
    DepthToSpace,
    conv,
    halve,
    head,
    ink_input,
    merge,
    residual,
)
from molxlate.synth.pages.blocks import MARGIN, NO_STRUCTURE, UNKNOWN

# The marks that each truth allows, (truths, marks), and how much a cell of that truth counts.
_ALLOWED = np.eye(NO_STRUCTURE + 1, len(Mark), dtype=np.float32)
_ALLOWED[MARGIN, : Mark.ION] = _ALLOWED[NO_STRUCTURE, : Mark.STRUCTURE] = _ALLOWED[UNKNOWN] = 1
_WEIGHTS = np.ones(len(_ALLOWED), np.float32)
_WEIGHTS[Mark.ARROW : MARGIN] = 2, 3, 4, 3, 1.5


def build_detector() -> keras.Model:
    """A U-Net over ink, (B, H, W, 1), whose sides divide by 32. It gives the logits of each `Mark`,
    (B, H/2, W/2, marks), and log2 of the bond length over the usual one, (B, H/4, W/4, 1).
    """
    ink, x = ink_input()
    fine = halve(halve(x, "stem", 16, 4), "fine_in", 32, 4)  # (B, H/4, W/4, C)
    middle = conv(halve(fine, "middle_in", 48), "middle", 48)
    coarse = residual(halve(middle, "coarse_in", 64), "coarse")
    x = residual(halve(coarse, "context_in", 96), "context")  # sees a quarter of a page across
    x = merge(fine, merge(middle, merge(coarse, x, "coarse"), "middle"), "fine")
    marks = DepthToSpace(dtype="float32")(head(x, 4 * len(Mark), "marks"))
    return keras.Model(ink, [marks, head(x, 1, "octaves")], name="detector")


class Objective(keras.Model):  # type: ignore[misc]
    """Takes a batch of `Tiles`, and gives the loss and its parts."""

    def __init__(self) -> None:
        super().__init__(name="page detector", autocast=False)
        self.detector = build_detector()
        self.built = True

    def call(self, batch: dict[str, Tensor], training: bool = False) -> dict[str, Tensor]:
        ink = ops.expand_dims(ops.cast(batch["ink"], "float32"), -1)
        logits, octaves = self.detector(ink, training=training)
        truth = ops.cast(batch["marks"], "int32")
        likelihood = ops.sum(ops.softmax(logits) * ops.take(_ALLOWED, truth, axis=0), axis=-1)
        marks = -ops.mean(ops.take(_WEIGHTS, truth) * ops.log(likelihood + 1e-6))

        lengths = ops.cast(batch["bond_lengths"], "float32")
        known = ops.cast(lengths > 0, "float32")
        errors = ops.abs(octaves[..., 0] - ops.log2(ops.maximum(lengths, 1) / USUAL_BOND_LENGTH))
        scale = ops.sum(errors * known) / (ops.sum(known) + 1)
        return {"loss": marks + 0.03 * scale, "marks": marks, "scale": scale}
