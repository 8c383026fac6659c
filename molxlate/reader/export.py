"""Keras weights to the ONNX files that reading uses. Exporting needs TensorFlow."""

import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization

from molxlate.images.picture import StrPath
from molxlate.reader import vocabulary as words
from molxlate.reader.examples import Examples
from molxlate.reader.linker import FEATURES
from molxlate.reader.network import Networks
from molxlate.reader.sessions import FORMAT, FORMAT_KEY
from molxlate.reader.weights_file import load_weights
from molxlate.training.backend import keras

_INPUTS: dict[str, dict[str, tuple[int | None, ...]]] = {
    "gauge": {"ink": (1, None, None, 1)},
    "spotter": {"ink": (1, None, None, 1)},
    "linker": {"features": (1, None, None, FEATURES), "points": (1, None, 2), "present": (1, None)},
    "speller": {"ink": (1, words.STRIP_HEIGHT, None, 1)},
}
_RANGES = {"ink": (0, 255), "features": (0, 1), "points": (0, 128), "present": (1, 1)}
# With the part of an example that each looks at. The linker's products are too small to gain much.
_EIGHT_BIT = {"gauge": "thumbnail", "spotter": "ink", "speller": "strip"}
# Drawn in every style, these show the range of values that eight bits have to cover.
_CALIBRATION = """CC(=O)Oc1ccccc1C(=O)O CN1CCC[C@H]1c1cccnc1 N#Cc1ccc(Br)cc1S(N)(=O)=O
    CC(C)Cc1ccc([C@@H](C)C(=O)[O-])cc1 FC(F)(F)c1ccc(O[C@@H](CCNC)c2ccccc2Cl)cc1
    C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O Cn1cnc2c1c(=O)n(C)c(=O)n2C"""


def export_reader(folder: StrPath) -> None:
    """Write an ONNX file for each network beside the folder's Keras weights."""
    if keras.backend.backend() != "tensorflow":
        raise ValueError("exporting to ONNX needs TensorFlow: install molxlate's train extra")
    folder = Path(folder)
    networks = load_weights(Networks(), folder)
    with TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (scratch / "molecules.smi").write_text("\n".join(_CALIBRATION.split()), encoding="utf-8")
        examples = Examples.of(scratch / "molecules.smi", 96)(0)
        for name, inputs in _INPUTS.items():
            model = _convert(getattr(networks, name), inputs, scratch)
            if name in _EIGHT_BIT:
                # Clipping brings the spotter closer to float, and takes the others further from it.
                images = examples[_EIGHT_BIT[name]]
                model = _quantised(model, images, scratch, clip_extremes=name == "spotter")
            _store_at_half_precision(model)
            onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT)})
            onnx.save(model, folder / f"{name}.onnx")


def _convert(
    network: keras.Model, inputs: dict[str, tuple[int | None, ...]], scratch: Path
) -> onnx.ModelProto:
    import tensorflow as tf
    import tf2onnx

    signature = [tf.TensorSpec(shape, name=name) for name, shape in inputs.items()]
    function = tf.function(lambda *arrays: network(*arrays), input_signature=signature)
    converted, _ = tf2onnx.convert.from_function(function, signature, opset=18)
    # ONNX Runtime folds each normalisation into its convolution once here, not at every start.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(scratch / "folded.onnx")
    session = onnxruntime.InferenceSession(converted.SerializeToString(), options)

    # The converter has been seen to drop a step without a word, so try its work on some noise.
    noise = np.random.default_rng(0)
    feeds = {
        name: noise.uniform(*_RANGES[name], [side or 32 for side in shape]).astype(np.float32)
        for name, shape in inputs.items()
    }
    expected = keras.tree.flatten(function(*feeds.values()))
    for ours, theirs in zip(expected, session.run(None, feeds), strict=True):
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=0.01, atol=0.01):
            raise ValueError(f"the {network.name} was converted wrongly: export it again")
    return onnx.load(options.optimized_model_filepath)


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Iterable[Any]) -> None:
        self._feeds = ({"ink": image[None, ..., None].astype(np.float32)} for image in images)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def _quantised(
    model: onnx.ModelProto, images: Iterable[Any], scratch: Path, *, clip_extremes: bool
) -> onnx.ModelProto:
    """Eight bits from the first ReLU to the last: the thin layers outside are as quick in float.

    They span the values that `images` give or, with `clip_extremes`, those of the average image.
    """
    nodes = list(model.graph.node)
    first, *_, last = (index for index, node in enumerate(nodes) if node.op_type == "Relu")
    logging.disable(logging.WARNING)  # its advice to fold the model first, which has been done
    try:
        quantization.quantize_static(
            model,
            scratch / "quantised.onnx",
            _Calibration(images),
            nodes_to_quantize=[node.name for node in nodes[first + 1 : last + 1]],
            quant_format=quantization.QuantFormat.QDQ,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on processors without VNNI
            extra_options={"CalibMovingAverage": clip_extremes},
        )
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(scratch / "quantised.onnx")


def _store_at_half_precision(model: onnx.ModelProto) -> None:
    """Halve the file. ONNX Runtime widens the weights again as it loads them."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 2000:
            name, halved = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, f"{name}/half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
