"""Inference as one compiled graph, built for a few fixed shapes and run across all devices."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from molxlate.nn import devices
from molxlate.nn.backend import keras

Function = Callable[..., Any]  # from nests of arrays to a nest of arrays, all with a row an example


class Compiled:
    """Call it with any number of rows of NumPy arrays. It reads the models' current weights.

    Each device takes a share of `batch_size` rows and runs `function` by itself, loops and all.
    """

    def __init__(self, function: Function, models: Sequence[keras.Model], batch_size: int) -> None:
        count = devices.device_count()
        largest = -(-batch_size // count)
        self._sizes = sorted({min(rows, largest) * count for rows in (1, 8, largest)})
        self._used = set[int]()
        if devices.on_jax():
            self._run = _on_jax(function, [v for model in models for v in model.variables])
        else:
            self._run = _on_tensorflow(function)

    def __call__(self, *nests: Any) -> Any:
        total, results = len(keras.tree.flatten(nests)[0]), []
        for start in range(0, total, self._sizes[-1]):
            size = self._size_for(total - start)
            rows = np.arange(start, start + size).clip(max=total - 1)  # the last fills the batch
            results.append(self._run(*keras.tree.map_structure(lambda x, r=rows: x[r], nests)))
        return keras.tree.map_structure(lambda *parts: np.concatenate(parts)[:total], *results)

    def _size_for(self, rows: int) -> int:
        """Padding a job's last batch costs less than compiling another shape for it."""
        fitting = [size for size in self._sizes if size >= min(rows, self._sizes[-1])]
        size = next((size for size in fitting if size in self._used or rows == 1), fitting[0])
        self._used.add(size)
        return size


def fused(function: Function) -> Function:
    """Have XLA compile this part on TensorFlow too, where convolutions are better without it."""
    if devices.on_jax():
        return function
    import tensorflow as tf

    compiled: Function = tf.function(function, jit_compile=True, autograph=False)
    return compiled


def _on_jax(function: Function, variables: Sequence[keras.Variable]) -> Function:
    import jax
    from jax.sharding import Mesh, NamedSharding, PartitionSpec

    def pure(weights: list[Any], nests: Any) -> Any:
        with keras.StatelessScope(list(zip(variables, weights, strict=True))):
            return function(*nests)

    mesh, whole, rows = Mesh(jax.local_devices(), "rows"), PartitionSpec(), PartitionSpec("rows")
    graph = jax.jit(
        jax.shard_map(pure, mesh=mesh, in_specs=(whole, rows), out_specs=rows, check_vma=False)
    )
    known: list[Any] = []
    copies: list[Any] = []

    def run(*nests: Any) -> Any:
        weights = [variable.value for variable in variables]
        if list(map(id, weights)) != list(map(id, known)):  # they are sent to the devices once
            known[:], copies[:] = weights, jax.device_put(weights, NamedSharding(mesh, whole))
        return graph(copies, nests)

    return run


def _on_tensorflow(function: Function) -> Function:
    import tensorflow as tf

    strategy, count = devices.strategy(), devices.device_count()

    def on_one(nests: Any) -> Any:
        replica = tf.distribute.get_replica_context().replica_id_in_sync_group
        return function(*tf.nest.map_structure(lambda x: _share(x, count)[replica], nests))

    def _share(x: Any, count: int) -> Any:
        return tf.reshape(x, (count, x.shape[0] // count, *x.shape[1:]))

    def on_all(*nests: Any) -> Any:
        results = strategy.experimental_local_results(strategy.run(on_one, (nests,)))
        return tf.nest.map_structure(lambda *parts: tf.concat(parts, 0), *results)

    graph: Function = tf.function(on_all, autograph=False)
    return graph
