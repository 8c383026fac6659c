"""One optimiser step, compiled, for each backend, on the devices that the model was built for.

A model that is trained here takes a batch, which is a dictionary of arrays, and returns a
dictionary of scalars. The one called "loss" is minimised and all of them are logged, except
"weight": if the others are means, it says over how many things, so that parts can be combined.
"""

from functools import partial
from typing import Any, Protocol

import numpy as np

from molxlate.nn.backend import Tensor, keras
from molxlate.nn.devices import on_jax
from molxlate.nn.train.accumulation import accumulated, weighted
from molxlate.nn.train.feed import Batch
from molxlate.nn.train.update import Measures, Tensors, Update


class Stepper(Protocol):
    def place(self, batch: Batch) -> Batch:
        """Put a batch on the devices, ready for `step`. Any thread may call this."""

    def step(self, batch: Batch, rate: float, awp: bool) -> Measures: ...

    def synchronise(self) -> None:
        """Bring the model's and the optimiser's variables up to date."""


class TensorFlowStepper:
    def __init__(self, update: Update) -> None:
        import tensorflow as tf

        self._update, self._strategy = update, tf.distribute.get_strategy()
        self._replicas = self._strategy.num_replicas_in_sync
        self._differentiate_own = accumulated(self._differentiate, update.plan.accumulate)
        differentiate = self._differentiate_all if self._replicas > 1 else self._differentiate_own

        def replica_step(batch: Batch, rate: Tensor, awp: bool) -> Measures:
            groups = update.variables
            state = {name: [tf.convert_to_tensor(v) for v in groups[name]] for name in groups}
            new, measures = update(differentiate, state, batch, rate, awp)
            for name, variables in groups.items():
                for variable, before, after in zip(variables, state[name], new[name], strict=True):
                    if after is not before:
                        variable.assign(after)
            return measures

        def step(batch: Batch, rate: Tensor, awp: bool) -> Any:
            measures = self._strategy.run(partial(replica_step, awp=awp), (batch, rate))
            return self._strategy.experimental_local_results(measures)[0]

        # XLA's convolutions are slower than TensorFlow's own on a CPU, and it spans no replicas.
        xla = self._replicas == 1 and bool(tf.config.list_logical_devices("GPU"))
        self._step = tf.function(step, jit_compile=xla, autograph=False)

    def _differentiate(
        self, trainable: Tensors, fixed: Tensors, batch: Batch, scale: Tensor
    ) -> tuple[Tensors, Measures, Tensors]:
        import tensorflow as tf

        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(trainable)
            measures, fixed = self._update.measure(trainable, fixed, batch)
            loss = measures["loss"] * scale
        gradients = tape.gradient(loss, trainable, unconnected_gradients="zero")
        dense = [tf.convert_to_tensor(gradient) for gradient in gradients]  # a table's is sparse
        return dense, measures, fixed

    def _differentiate_all(
        self, trainable: Tensors, fixed: Tensors, batch: Batch, scale: Tensor
    ) -> tuple[Tensors, Measures, Tensors]:
        """Run in each replica, and give all of them the result for the whole batch."""
        import tensorflow as tf

        context = tf.distribute.get_replica_context()
        variables = self._update.variables["fixed"]
        # Replicas hold the same seeds, and would all drop the same units. A seed is (key, count).
        shift = tf.cast(context.replica_id_in_sync_group, "int64") * tf.constant([7919, 0], "int64")
        seeds = [place for place, v in enumerate(variables) if v.name == "seed_generator_state"]
        own = [value + shift if place in seeds else value for place, value in enumerate(fixed)]
        count = self._replicas
        gradients, measures, new = self._differentiate_own(trainable, own, batch, scale / count)

        weight = measures.pop("weight")
        share = tf.math.divide_no_nan(weight, context.all_reduce("SUM", weight))
        statistics = {
            place: value
            for place, value in enumerate(new)
            if value is not own[place] and value.dtype.is_floating
        }
        gradients = [weighted(gradient, share * count) for gradient in gradients]
        means = tf.nest.map_structure(partial(weighted, weight=share), (measures, statistics))
        gradients, (measures, statistics) = context.all_reduce("SUM", (gradients, means))
        new = [value - shift if place in seeds else value for place, value in enumerate(new)]
        return gradients, measures, [statistics.get(place, v) for place, v in enumerate(new)]

    def place(self, batch: Batch) -> Batch:
        _check_divides(batch, self._replicas, self._update.plan.accumulate)
        return {name: self._spread(array) for name, array in batch.items()}

    def _spread(self, array: Tensor) -> Any:
        import tensorflow as tf

        if self._replicas == 1:
            return tf.identity(array)  # converting alone would leave it on the host
        shares = np.split(np.asarray(array), self._replicas)

        def share(context: Any) -> Tensor:
            replica = context.replica_id_in_sync_group
            with tf.device(self._strategy.extended.worker_devices[replica]):
                return tf.identity(shares[replica])

        return self._strategy.experimental_distribute_values_from_function(share)

    def step(self, batch: Batch, rate: float, awp: bool) -> Measures:
        return dict(self._step(batch, np.asarray(rate, np.float32), awp))

    def synchronise(self) -> None:
        """TensorFlow updates its variables in place."""


class JaxStepper:
    """The model sees the whole batch, and XLA divides the work as the batch is divided."""

    def __init__(self, update: Update) -> None:
        import jax
        from jax.sharding import NamedSharding, PartitionSpec

        def loss(trainable: Tensors, fixed: Tensors, batch: Batch, scale: Tensor) -> Any:
            measures, fixed = update.measure(trainable, fixed, batch)
            return measures["loss"] * scale, (measures, fixed)

        def differentiate(*arguments: Any) -> tuple[Tensors, Measures, Tensors]:
            gradients, (measures, fixed) = jax.grad(loss, has_aux=True)(*arguments)
            return gradients, measures, fixed

        self._groups, self._replicas, layouts = update.variables, 1, {}
        self._parts, self._put = update.plan.accumulate, jax.device_put
        self._state = {name: [v.value for v in group] for name, group in self._groups.items()}
        if distribution := keras.distribution.distribution():
            mesh = distribution.device_mesh.backend_mesh
            whole = NamedSharding(mesh, PartitionSpec())
            split = NamedSharding(mesh, PartitionSpec(mesh.axis_names[0]))
            self._replicas, self._state = mesh.size, jax.device_put(self._state, whole)
            layouts = {"in_shardings": (whole, split, whole), "out_shardings": whole}
            self._put = partial(jax.device_put, device=split)
        step = partial(update, accumulated(differentiate, self._parts))
        self._step = jax.jit(step, donate_argnums=0, static_argnums=3, **layouts)

    def place(self, batch: Batch) -> Batch:
        _check_divides(batch, self._replicas, self._parts)
        return dict(self._put(batch))

    def step(self, batch: Batch, rate: float, awp: bool) -> Measures:
        self._state, measures = self._step(self._state, batch, np.float32(rate), awp)
        return dict(measures)

    def synchronise(self) -> None:
        for name, group in self._groups.items():
            for variable, value in zip(group, self._state[name], strict=True):
                variable.assign(value)


def stepper(update: Update) -> Stepper:
    return (JaxStepper if on_jax() else TensorFlowStepper)(update)


def _check_divides(batch: Batch, devices: int, parts: int) -> None:
    if (pieces := devices * parts) == 1:
        return
    ways = [f"among {devices} devices"] * (devices > 1) + [f"into {parts} parts"] * (parts > 1)
    for name, array in batch.items():
        if not array.shape or array.shape[0] % pieces:
            raise ValueError(
                f"a batch's {name!r} has the shape {tuple(array.shape)}, which cannot be divided "
                f"{' and '.join(ways)}: make the batch size a multiple of {pieces}"
                + ", or change accumulate"
                * (parts > 1)
            )
