"""Keras networks to small ONNX files. It needs TensorFlow."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper
from onnxruntime import quantization

from molxlate.io.outputs import whole_binary_file
from molxlate.nn.backend import keras

Inputs = Sequence[NDArray[Any]]  # one example: the arguments of a network, with no batch axis

_LARGE = 2000  # weights


def convert(
    name: str,
    network: Callable[..., Any],
    shapes: Mapping[str, tuple[int | None, ...]],
    example: Inputs,
    scratch: Path,
) -> onnx.ModelProto:
    import tensorflow as tf
    import tf2onnx

    feeds = {given: array[None] for given, array in zip(shapes, example, strict=True)}
    signature = [tf.TensorSpec((1, *shapes[given]), feeds[given].dtype, given) for given in shapes]
    function = tf.function(lambda *arrays: network(*arrays), input_signature=signature)
    converted, _ = tf2onnx.convert.from_function(function, signature, opset=18)
    # ONNX Runtime folds each normalisation into its convolution once here, not at every start.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(scratch / "folded.onnx")
    session = onnxruntime.InferenceSession(converted.SerializeToString(), options)

    # The converter has been seen to drop a step without a word, so try its work.
    expected = keras.tree.flatten(function(*feeds.values()))
    for ours, theirs in zip(expected, session.run(None, feeds), strict=True):
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=0.01, atol=0.01):
            raise ValueError(f"the {name} was converted wrongly: export it again")
    return onnx.load(options.optimized_model_filepath)


def between_relus(model: onnx.ModelProto) -> list[str]:
    """The nodes from the first ReLU to the last: the thin layers outside are as quick in float."""
    nodes = list(model.graph.node)
    first, *_, last = (index for index, node in enumerate(nodes) if node.op_type == "Relu")
    return [node.name for node in nodes[first + 1 : last + 1]]


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, model: onnx.ModelProto, examples: Iterable[Inputs]) -> None:
        names = [given.name for given in model.graph.input]
        self._feeds = (
            {name: array[None] for name, array in zip(names, arrays, strict=True)}
            for arrays in examples
        )

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def quantised(
    model: onnx.ModelProto,
    nodes: list[str],
    examples: Iterable[Inputs],
    scratch: Path,
    **options: Any,
) -> onnx.ModelProto:
    """With these nodes in eight bits.

    They span the values that `examples` give or, with `CalibMovingAverage`, the average one's.
    """
    return _in_eight_bits(
        quantization.quantize_static,
        model,
        scratch,
        calibration_data_reader=_Calibration(model, examples),
        nodes_to_quantize=nodes,
        quant_format=quantization.QuantFormat.QDQ,
        activation_type=quantization.QuantType.QUInt8,
        extra_options=options,
    )


def with_quantised_products(model: onnx.ModelProto, scratch: Path) -> onnx.ModelProto:
    """With its large matrix products in eight bits, which span each input's own values.

    The sums along a residual stream stay in floating point.
    """
    large = {tensor.name for tensor in model.graph.initializer if np.prod(tensor.dims) > _LARGE}
    products = [node.name for node in model.graph.node if large.intersection(node.input)]
    # The quantiser first splits each Gemm into a MatMul, which it names like this, and an Add.
    nodes = [*products, *(f"{name}_MatMul" for name in products)]
    chosen = {"nodes_to_quantize": nodes, "op_types_to_quantize": ["MatMul"]}
    return _in_eight_bits(quantization.quantize_dynamic, model, scratch, **chosen)


def _in_eight_bits(
    quantise: Callable[..., None], model: onnx.ModelProto, scratch: Path, **options: Any
) -> onnx.ModelProto:
    logging.disable(logging.WARNING)  # its advice to fold the model first, which has been done
    try:
        # Weights of the full range overflow on processors without VNNI.
        quantise(model, scratch / "quantised.onnx", per_channel=True, reduce_range=True, **options)
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(scratch / "quantised.onnx")


def save_onnx(model: onnx.ModelProto, path: Path, properties: dict[str, str]) -> None:
    _store_at_half_precision(model)
    onnx.helper.set_model_props(model, properties)
    with whole_binary_file(path) as file:
        file.write(model.SerializeToString())


def _store_at_half_precision(model: onnx.ModelProto) -> None:
    """Halve the file. ONNX Runtime widens the weights again as it loads them."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > _LARGE:
            name, halved = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, f"{name}/half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
