"""The devices of this machine, and the precision that suits them."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

from molxlate.nn.backend import keras

PRECISIONS = ("auto", "float32", "mixed_bfloat16", "mixed_float16")
Accelerator = Literal["tpu", "gpu", "cpu"]


class _Hardware(NamedTuple):
    kind: Accelerator
    name: str
    devices: int
    capability: float = 0  # NVIDIA's compute capability


@contextmanager
def all_devices(precision: str = "auto") -> Iterator[None]:
    """A model built and trained inside this is data-parallel over every local device."""
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    several = device_count() > 1
    with ExitStack() as stack:
        stack.callback(keras.config.set_dtype_policy, keras.config.dtype_policy())
        keras.config.set_dtype_policy(_fastest_precision() if precision == "auto" else precision)
        if several and on_jax():
            stack.callback(keras.distribution.set_distribution, keras.distribution.distribution())
            keras.distribution.set_distribution(_data_parallel())
        elif several:
            stack.enter_context(strategy().scope())
        yield


@contextmanager
def fastest_precision() -> Iterator[None]:
    """A one-device model built and trained inside this uses bfloat16 where that is faster."""
    policy = keras.config.dtype_policy()
    on_cpu = accelerator() == "cpu"
    if (on_jax() and not on_cpu) or (on_cpu and not on_jax() and _has_cpu_bfloat16()):
        keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)


def _has_cpu_bfloat16() -> bool:
    """TensorFlow uses the processor's own instructions for it only through oneDNN."""
    info = Path("/proc/cpuinfo")
    if os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "1" or not info.exists():
        return False
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(info.read_text(encoding="utf-8").split())


def on_jax() -> bool:
    backend: str = keras.backend.backend()
    if backend not in ("tensorflow", "jax"):
        raise ValueError(f"training runs on TensorFlow or JAX, but KERAS_BACKEND is {backend}")
    return backend == "jax"


def accelerator() -> Accelerator:
    return _hardware().kind


def device_count() -> int:
    """How many devices `all_devices` uses."""
    return _hardware().devices


def divisible(batch_size: int) -> int:
    """The least batch size, from this one up, that the devices can share."""
    return -(-batch_size // device_count()) * device_count()


def describe_devices() -> str:
    return f"{device_count()} x {_hardware().name} ({'JAX' if on_jax() else 'TensorFlow'})"


def copied(variables: Any) -> Any:
    """A nest of variables as tensors that later steps leave alone. It waits for no device."""
    if on_jax():
        import jax

        return _jax_copy()(jax.tree.map(lambda variable: variable.value, variables))
    import tensorflow as tf

    return tf.nest.map_structure(tf.convert_to_tensor, variables)  # it copies on writing


@cache
def _jax_copy() -> Any:
    """A step is donated its inputs' buffers, and overwrites them."""
    import jax

    return jax.jit(lambda nest: jax.tree.map(jax.numpy.copy, nest))


@cache
def strategy() -> Any:
    """The one `tf.distribute` strategy of this process: variables belong to the one they met."""
    import tensorflow as tf

    if device_count() == 1 or on_jax():
        return tf.distribute.get_strategy()
    return tf.distribute.MirroredStrategy(tf.config.list_logical_devices(accelerator().upper()))


@cache
def _data_parallel() -> Any:
    return keras.distribution.DataParallel()


def _fastest_precision() -> str:
    if accelerator() == "tpu" or _hardware().capability >= 8:
        return "mixed_bfloat16"
    # A T4 is 7.5. GPUs before 7 have no tensor cores, and gain nothing from float16.
    return "mixed_float16" if _hardware().capability >= 7 else "float32"


@cache
def _hardware() -> _Hardware:
    return _jax_hardware() if on_jax() else _tensorflow_hardware()


def _jax_hardware() -> _Hardware:
    import jax

    if find_spec("tensorflow"):
        import tensorflow as tf

        # TensorFlow only feeds data here, but would claim the accelerator's memory.
        with suppress(RuntimeError):  # it has started already, and its devices are fixed
            tf.config.set_visible_devices(tf.config.list_physical_devices("CPU"))
    first, count = jax.local_devices()[0], jax.local_device_count()
    if first.platform == "cpu":
        return _Hardware("cpu", "CPU", count)
    if first.platform == "tpu":
        return _Hardware("tpu", first.device_kind, count)
    capability = str(getattr(first, "compute_capability", ""))  # "7.5", or AMD's "gfx90a"
    return _Hardware(
        "gpu", first.device_kind, count, float(capability) if capability[:1].isdigit() else 0
    )


def _tensorflow_hardware() -> _Hardware:
    import tensorflow as tf

    if not (gpus := tf.config.list_logical_devices("GPU")):
        return _Hardware("cpu", "CPU", len(tf.config.list_logical_devices("CPU")))
    details = tf.config.experimental.get_device_details(tf.config.get_visible_devices("GPU")[0])
    major, minor = details.get("compute_capability", (0, 0))
    return _Hardware("gpu", details.get("device_name", "GPU"), len(gpus), major + minor / 10)
