"""One optimiser step, compiled, for each backend.

A model that is trained here takes a batch, which is a dictionary of arrays, and returns a
dictionary of scalars. The one called "loss" is minimised and all of them are logged.
"""

from typing import Any, Protocol

from molxlate.training.backend import keras
from molxlate.training.feed import Batch

Measures = dict[str, Any]  # scalars that may still be on the device


class Stepper(Protocol):
    def step(self, batch: Batch, learning_rate: float) -> Measures: ...

    def synchronise(self) -> None:
        """Bring the model's and the optimiser's variables up to date."""


class TensorFlowStepper:
    def __init__(self, model: keras.Model, optimizer: keras.optimizers.Optimizer) -> None:
        import tensorflow as tf

        def step(batch: Batch) -> Measures:
            with tf.GradientTape() as tape:
                measures: Measures = model(batch, training=True)
            variables = model.trainable_variables
            optimizer.apply(tape.gradient(measures["loss"], variables), variables)
            return measures

        self._optimizer = optimizer
        # XLA's convolutions are slower than TensorFlow's own on a CPU.
        self._step = tf.function(step, jit_compile=bool(tf.config.list_physical_devices("GPU")))

    def step(self, batch: Batch, learning_rate: float) -> Measures:
        self._optimizer.learning_rate = learning_rate
        return dict(self._step(batch))

    def synchronise(self) -> None:
        """TensorFlow updates its variables in place."""


class JaxStepper:
    def __init__(self, model: keras.Model, optimizer: keras.optimizers.Optimizer) -> None:
        import jax

        rate = [variable is optimizer.learning_rate for variable in optimizer.variables].index(True)

        def loss(trainable: Any, fixed: Any, batch: Batch) -> Any:
            measures, fixed = model.stateless_call(trainable, fixed, batch, training=True)
            return measures["loss"], (measures, fixed)

        def step(state: Any, batch: Batch, learning_rate: float) -> Any:
            trainable, fixed, slots = state
            gradients, (measures, fixed) = jax.grad(loss, has_aux=True)(trainable, fixed, batch)
            slots[rate] = jax.numpy.float32(learning_rate)
            trainable, slots = optimizer.stateless_apply(slots, gradients, trainable)
            return (trainable, fixed, slots), measures

        self._groups = model.trainable_variables, model.non_trainable_variables, optimizer.variables
        self._state = tuple([variable.value for variable in group] for group in self._groups)
        self._step = jax.jit(step, donate_argnums=0)

    def step(self, batch: Batch, learning_rate: float) -> Measures:
        self._state, measures = self._step(self._state, batch, learning_rate)
        return dict(measures)

    def synchronise(self) -> None:
        for group, values in zip(self._groups, self._state, strict=True):
            for variable, value in zip(group, values, strict=True):
                variable.assign(value)


def stepper(model: keras.Model, optimizer: keras.optimizers.Optimizer) -> Stepper:
    backend = keras.backend.backend()
    if backend not in ("tensorflow", "jax"):
        raise ValueError(f"training runs on TensorFlow or JAX, but KERAS_BACKEND is {backend}")
    return (JaxStepper if backend == "jax" else TensorFlowStepper)(model, optimizer)


def use_fastest_precision() -> None:
    """Compute in bfloat16 on JAX's accelerators. Call this before building a model."""
    if keras.backend.backend() == "jax":
        import jax

        if jax.default_backend() != "cpu":
            keras.config.set_dtype_policy("mixed_bfloat16")
