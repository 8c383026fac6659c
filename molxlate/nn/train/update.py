"""What one step does to the weights, as a pure function that either backend compiles.

AdamW is written out because, on TensorFlow, Keras's optimisers have no pure form, and clip each
replica's gradient before adding them up, so that several devices would not train as one does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from molxlate.nn.backend import Tensor, keras, ops
from molxlate.nn.checkpoint import NamedTensors
from molxlate.nn.devices import copied
from molxlate.nn.names import named_variables
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.plan import Plan

Tensors = list[Tensor]
Measures = dict[str, Tensor]  # scalars that may still be on the device
State = dict[str, Tensors]  # the values of `Update.variables`
Saved = dict[str, NamedTensors]  # those of `Update.stored_variables`, at one step
# (trainable, fixed, batch, loss scale) to (the scaled loss's gradients, measures, new fixed)
Differentiate = Callable[[Tensors, Tensors, Batch, Tensor], tuple[Tensors, Measures, Tensors]]

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.98, 1e-7
_FIRST_SCALE, _LEAST_SCALE = 2.0**15, 2.0**-10
_STEPS_TO_DOUBLE_SCALE = 2000


class Update:
    def __init__(self, model: keras.Model, plan: Plan) -> None:
        self.model, self.plan = model, plan
        weights = model.trainable_variables
        listed = {id(variable) for variable in getattr(model, "embeddings", ())} if plan.fgm else ()
        self._is_embedding = [id(weight) in listed for weight in weights]
        if plan.fgm and not any(self._is_embedding):
            raise ValueError(
                "FGM needs a model that lists trainable variables in `embeddings`: set fgm to 0"
            )
        self._takes_muon = [plan.muon and w.name == "kernel" and w.ndim == 2 for w in weights]
        half = "float16" in (model.compute_dtype, keras.config.dtype_policy().compute_dtype)
        moments = [_variable(np.zeros(w.shape), w.dtype) for w in weights for _ in range(2)]
        self.variables: dict[str, list[keras.Variable]] = {
            "trainable": weights,
            "fixed": model.non_trainable_variables,
            # As Keras's AdamW stores them: the steps taken, the rate, and two moments a weight.
            "optimizer": [_variable(0, "int"), _variable(plan.peak_rate), *moments],
            "ema": [_variable(w.numpy(), w.dtype) for w in weights] if plan.ema else [],
            # The loss scale, and the steps since it changed.
            "scale": [_variable(_FIRST_SCALE), _variable(0)] if half else [],
        }

    def stored_variables(self) -> dict[str, dict[str, keras.Variable]]:
        """The groups of a checkpoint, each by name. Those that are not in use are left out."""
        model = named_variables(self.model)
        paths = {id(variable): name for name, variable in model.items()}
        weights = [paths[id(weight)] for weight in self.variables["trainable"]]
        moments = (f"{name}/{moment}" for name in weights for moment in ("mean", "square"))
        names = {
            "optimizer": ["steps", "rate", *moments],
            "ema": weights,
            "scale": ["scale", "steps"],
        }
        return {"model": model} | {
            group: dict(zip(names[group], self.variables[group], strict=True))
            for group in names
            if self.variables[group]
        }

    def saved(self) -> Saved:
        """A copy on the devices, for another thread to read while training goes on."""
        groups = self.stored_variables()
        copies = copied(groups)  # sorted by name, where files keep the model's order
        return {group: {name: copies[group][name] for name in groups[group]} for group in groups}

    def last_rate(self) -> float:
        """That of the last step that was saved."""
        return float(self.variables["optimizer"][1].numpy())

    def measure(self, trainable: Tensors, fixed: Tensors, batch: Batch) -> tuple[Measures, Tensors]:
        measures, fixed = self.model.stateless_call(trainable, fixed, batch, training=True)
        measures = {"weight": ops.ones(()), **measures}
        return {name: ops.cast(value, "float32") for name, value in measures.items()}, fixed

    def __call__(
        self, differentiate: Differentiate, state: State, batch: Batch, rate: Tensor, awp: bool
    ) -> tuple[State, Measures]:
        weights, scale = state["trainable"], state["scale"][0] if state["scale"] else 1.0

        def gradients_at(weights: Tensors) -> tuple[Tensors, Measures, Tensors]:
            gradients, measures, fixed = differentiate(weights, state["fixed"], batch, scale)
            return [g / scale for g in gradients] if state["scale"] else gradients, measures, fixed

        gradients, measures, fixed = gradients_at(weights)
        measures.pop("weight", None)
        if self.plan.fgm or awp:
            # The second pass drops the same units, and leaves no trace in the model's statistics.
            second = gradients_at(self._perturbed(weights, gradients, awp))[0]
            gradients = [(a + b) / 2 for a, b in zip(gradients, second, strict=True)]

        norm = ops.sqrt(sum(ops.sum(ops.square(gradient)) for gradient in gradients))
        clip = 1 / ops.maximum(norm, 1.0)
        gradients = [gradient * clip for gradient in gradients]
        new = state | {"fixed": fixed} | self._moved(state, gradients, rate)
        if state["scale"]:
            is_finite = ops.isfinite(norm)
            for name in ("trainable", "optimizer"):
                pairs = zip(new[name], state[name], strict=True)
                new[name] = [ops.where(is_finite, after, before) for after, before in pairs]
            new["scale"] = _rescaled(scale, state["scale"][1], is_finite)
            # A gradient that no scale makes finite is divergence, which skipping would hide.
            measures["loss"] = ops.where(scale < _LEAST_SCALE, np.nan, measures["loss"])
        if self.plan.ema:
            steps = ops.cast(state["optimizer"][0], "float32")
            share = 1 - ops.minimum(self.plan.ema, (1 + steps) / (10 + steps))  # forgets the start
            pairs = zip(state["ema"], new["trainable"], strict=True)
            new["ema"] = [mean + share * (weight - mean) for mean, weight in pairs]
        return new, measures

    def _perturbed(self, weights: Tensors, gradients: Tensors, awp: bool) -> Tensors:
        """The weights, moved the way that raises the loss fastest."""
        moved = []
        for weight, gradient, embeds in zip(weights, gradients, self._is_embedding, strict=True):
            distances = [self.plan.fgm] if embeds else []
            if awp and _is_kernel(weight):
                distances.append(self.plan.awp * _norm(weight))
            if distances:
                weight = weight + gradient * (sum(distances) / (_norm(gradient) + 1e-12))
            moved.append(weight)
        return moved

    def _moved(self, state: State, gradients: Tensors, rate: Tensor) -> State:
        steps, _, *moments = state["optimizer"]
        count = ops.cast(steps + 1, "float32")
        size = rate * ops.sqrt(1 - _BETA_2**count) / (1 - _BETA_1**count)
        shrink = rate * self.plan.weight_decay
        new: State = {"trainable": [], "optimizer": [steps + 1, rate]}
        for weight, gradient, mean, square, takes_muon in zip(
            state["trainable"],
            gradients,
            moments[::2],
            moments[1::2],
            self._takes_muon,
            strict=True,
        ):
            mean = mean + (gradient - mean) * (1 - _BETA_1)
            square = square + (ops.square(gradient) - square) * (1 - _BETA_2)
            if _is_kernel(weight):
                weight = weight - weight * shrink
            if takes_muon:
                move = _orthogonal(mean * _BETA_1 + gradient * (1 - _BETA_1)) * rate
            else:
                move = mean * size / (ops.sqrt(square) + _EPSILON)
            new["trainable"].append(weight - move)
            new["optimizer"] += [mean, square]
        return new


def _orthogonal(matrix: Tensor) -> Tensor:
    """Muon's move (Jordan et al., 2024): all singular values made about equal, at Adam's size."""
    rows, columns = matrix.shape
    if rows > columns:
        return ops.transpose(_orthogonal(ops.transpose(matrix)))
    x = matrix / (_norm(matrix) + 1e-12)
    for _ in range(5):  # Newton-Schulz iterations
        gram = ops.matmul(x, ops.transpose(x))
        x = ops.matmul(3.4445 * ops.eye(rows) - 4.775 * gram + 2.0315 * ops.matmul(gram, gram), x)
    return x * (0.2 * columns**0.5)


def _rescaled(scale: Tensor, good_steps: Tensor, is_finite: Tensor) -> Tensors:
    """Halve the loss scale on an overflow, and double it after many steps without one."""
    good_steps = ops.where(is_finite, good_steps + 1, 0.0)
    grows = good_steps >= _STEPS_TO_DOUBLE_SCALE
    factor = ops.where(is_finite, ops.where(grows, 2.0, 1.0), 0.5)
    return [scale * factor, ops.where(grows, 0.0, good_steps)]


def _variable(value: Any, dtype: str = "float32") -> keras.Variable:
    return keras.Variable(np.asarray(value, dtype), dtype=dtype, trainable=False)


def _is_kernel(weight: Tensor) -> bool:
    return len(weight.shape) > 1


def _norm(tensor: Tensor) -> Tensor:
    return ops.sqrt(ops.sum(ops.square(tensor)))
