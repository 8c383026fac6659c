"""Keras weights to the ONNX files that reading uses. Exporting needs TensorFlow."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper
from onnxruntime import quantization

from molxlate.core.paths import StrPath
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import remove_drafts, whole_binary_file
from molxlate.nn.backend import Tensor, keras, ops, rows_of
from molxlate.nn.train.feed import Batch
from molxlate.reader import vocabulary as words
from molxlate.reader.cells import Cells, inked_cells
from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.networks.glance import Glance
from molxlate.reader.networks.weights_file import GLANCE_WEIGHTS, load_networks, load_weights
from molxlate.reader.runtime import FORMAT, FORMAT_KEY, NAMES
from molxlate.reader.train.examples import Examples

_LARGE = 2000  # weights
_PLACED = {"points": (None, 2), "present": (None,)}
# Drawn in every style, these show the range of values that eight bits have to cover.
_CALIBRATION = """CC(=O)Oc1ccccc1C(=O)O CN1CCC[C@H]1c1cccnc1 N#Cc1ccc(Br)cc1S(N)(=O)=O
    CC(C)Cc1ccc([C@@H](C)C(=O)[O-])cc1 FC(F)(F)c1ccc(O[C@@H](CCNC)c2ccccc2Cl)cc1
    C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O Cn1cnc2c1c(=O)n(C)c(=O)n2C"""


Inputs = Sequence[NDArray[Any]]  # one example: the arguments of a network, with no batch axis


def export_reader(folder: StrPath) -> None:
    """Write an ONNX file for each network beside the folder's Keras weights."""
    if keras.backend.backend() != "tensorflow":
        raise ValueError("exporting to ONNX needs TensorFlow: install molxlate's train extra")
    folder = Path(folder)
    with claimed_folder(folder), TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        (scratch / "molecules.smi").write_text("\n".join(_CALIBRATION.split()), encoding="utf-8")
        manifest = ReaderManifest.load(folder)
        examples = Examples.of(scratch / "molecules.smi", 96, manifest=manifest)(0)
        has_glance = (folder / GLANCE_WEIGHTS).exists()
        models = _glance(folder, examples, scratch) if has_glance else {}
        # A glance was distilled from the files that are there, so those stay as they are.
        if not (has_glance and all((folder / f"{name}.onnx").exists() for name in NAMES)):
            models |= _full(folder, examples, scratch)
        for name, model in models.items():
            _store_at_half_precision(model)
            onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT)})
            with whole_binary_file(folder / f"{name}.onnx") as file:
                file.write(model.SerializeToString())
        remove_drafts(folder)


def _full(folder: Path, examples: Batch, scratch: Path) -> dict[str, onnx.ModelProto]:
    networks, models = load_networks(folder), {}
    for name, part in {"gauge": "thumbnail", "spotter": "ink", "speller": "strip"}.items():
        shape = {"ink": (words.STRIP_HEIGHT if name == "speller" else None, None, 1)}
        images = [[image[..., None].astype(np.float32)] for image in examples[part]]
        model = _convert(name, getattr(networks, name), shape, images[0], scratch)
        # Clipping brings the spotter closer to float, and takes the others further from it.
        inner = _between_relus(model)
        models[name] = _quantised(
            model, inner, images, scratch, CalibMovingAverage=name == "spotter"
        )
    shapes = {"features": (None, None, networks.manifest.features), **_PLACED}
    features = np.asarray(networks.spotter(np.float32(examples["ink"][:1, ..., None]))[2][0])
    example = features, *_placed(examples)[0]
    return models | {"linker": _convert("linker", networks.linker, shapes, example, scratch)}


def _glance(folder: Path, examples: Batch, scratch: Path) -> dict[str, onnx.ModelProto]:
    glance = load_weights(Glance(ReaderManifest.load(folder)), folder)

    def skim(*batched: Tensor) -> list[Tensor]:
        cells = Cells(*(ops.squeeze(table, 0) for table in batched))
        heat, offsets, table = glance.skimmer(cells._asdict())
        return [
            rows_of(heat, batched[-1]),
            rows_of(offsets, batched[-1]),
            ops.expand_dims(table, 0),
        ]

    def link(table: Tensor, grid: Tensor, points: Tensor, present: Tensor) -> Any:
        return glance.linker((ops.squeeze(table, 0), grid), points, present)

    cells = [inked_cells(image) for image in examples["ink"]]
    shapes = {name: (None, *table.shape[1:]) for name, table in cells[0]._asdict().items()}
    skimmer = _convert("skimmer", skim, shapes | {"grid": (None, None)}, cells[0], scratch)
    linker_inputs = [
        (np.asarray(glance.skimmer(own._asdict())[2]), own.grid, *placed)
        for own, placed in zip(cells, _placed(examples), strict=True)
    ]
    shapes = {"table": (None, glance.manifest.features), "grid": (None, None), **_PLACED}
    linker = _convert("quick_linker", link, shapes, linker_inputs[0], scratch)
    nodes = [*_large_products(skimmer), *_between_relus(skimmer, from_first=True)]
    skimmer = _quantised(skimmer, nodes, cells, scratch, CalibMovingAverage=True)
    # Sums along a residual stream stay in floating point: only the products are worth rounding.
    exact = {"OpTypesToExcludeOutputQuantization": ["Gemm", "MatMul"]}
    linker = _quantised(linker, _large_products(linker), linker_inputs, scratch, **exact)
    return {"skimmer": skimmer, "quick_linker": linker}


def _placed(examples: Batch) -> list[Inputs]:
    """The points of each example, and which are present, for a linker."""
    present = (examples["atoms"][..., 0] > 0).astype(np.float32)
    jitter = np.random.default_rng(0).random(examples["points"].shape, np.float32)  # against ties
    return list(zip(examples["points"] + jitter, present, strict=True))


def _convert(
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


def _between_relus(model: onnx.ModelProto, *, from_first: bool = False) -> list[str]:
    """The nodes from the first ReLU to the last: the thin layers outside are as quick in float."""
    nodes = list(model.graph.node)
    first, *_, last = (index for index, node in enumerate(nodes) if node.op_type == "Relu")
    return [node.name for node in nodes[first + (not from_first) : last + 1]]


def _large_products(model: onnx.ModelProto) -> list[str]:
    """The matrix products that have many weights."""
    large = {tensor.name for tensor in model.graph.initializer if np.prod(tensor.dims) > _LARGE}
    nodes = (node for node in model.graph.node if node.op_type in ("Gemm", "MatMul"))
    return [node.name for node in nodes if node.input[1] in large]


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, model: onnx.ModelProto, examples: Iterable[Inputs]) -> None:
        names = [given.name for given in model.graph.input]
        self._feeds = (
            {name: array[None] for name, array in zip(names, arrays, strict=True)}
            for arrays in examples
        )

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def _quantised(
    model: onnx.ModelProto,
    nodes: list[str],
    examples: Iterable[Inputs],
    scratch: Path,
    **options: Any,
) -> onnx.ModelProto:
    """With these nodes in eight bits.

    They span the values that `examples` give or, with `CalibMovingAverage`, the average one's.
    """
    logging.disable(logging.WARNING)  # its advice to fold the model first, which has been done
    try:
        quantization.quantize_static(
            model,
            scratch / "quantised.onnx",
            _Calibration(model, examples),
            nodes_to_quantize=nodes,
            quant_format=quantization.QuantFormat.QDQ,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on processors without VNNI
            extra_options=options,
        )
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(scratch / "quantised.onnx")


def _store_at_half_precision(model: onnx.ModelProto) -> None:
    """Halve the file. ONNX Runtime widens the weights again as it loads them."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > _LARGE:
            name, halved = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, f"{name}/half"))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
