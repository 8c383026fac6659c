"""Keras weights to the ONNX files that reading uses. Exporting needs TensorFlow."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

from molxlate.core.paths import StrPath
from molxlate.io.locks import claimed_folder
from molxlate.io.outputs import remove_drafts
from molxlate.nn.backend import keras
from molxlate.nn.onnx_export import (
    between_relus,
    convert,
    quantised,
    save_onnx,
    with_quantised_products,
)
from molxlate.nn.train.feed import Batch
from molxlate.reader import vocabulary as words
from molxlate.reader.manifest import ReaderManifest
from molxlate.reader.networks.weights_file import load_networks
from molxlate.reader.runtime import stamp
from molxlate.reader.train.examples import Examples

# Drawn in every style, these show the range of values that eight bits have to cover.
_CALIBRATION = """CC(=O)Oc1ccccc1C(=O)O CN1CCC[C@H]1c1cccnc1 N#Cc1ccc(Br)cc1S(N)(=O)=O
    CC(C)Cc1ccc([C@@H](C)C(=O)[O-])cc1 FC(F)(F)c1ccc(O[C@@H](CCNC)c2ccccc2Cl)cc1
    C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O Cn1cnc2c1c(=O)n(C)c(=O)n2C"""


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
        for name, model in _converted(folder, examples, scratch).items():
            save_onnx(model, folder / f"{name}.onnx", stamp("reader"))
        remove_drafts(folder)


def _converted(folder: Path, examples: Batch, scratch: Path) -> dict[str, onnx.ModelProto]:
    networks, models = load_networks(folder), {}
    for name, part in {"gauge": "thumbnail", "spotter": "ink", "speller": "strip"}.items():
        shape = {"ink": (words.STRIP_HEIGHT if name == "speller" else None, None, 1)}
        images = [[image[..., None].astype(np.float32)] for image in examples[part]]
        model = convert(name, getattr(networks, name), shape, images[0], scratch)
        # Clipping brings the spotter closer to float, and takes the others further from it.
        inner = between_relus(model)
        models[name] = quantised(
            model, inner, images, scratch, CalibMovingAverage=name == "spotter"
        )
    shapes = {
        "features": (None, None, networks.manifest.features),
        "points": (None, 2),
        "present": (None,),
    }
    features = np.asarray(networks.spotter(np.float32(examples["ink"][:1, ..., None]))[2][0])
    present = (examples["atoms"][0, :, 0] > 0).astype(np.float32)
    jitter = np.random.default_rng(0).random((len(present), 2), np.float32)  # against ties
    example = features, examples["points"][0] + jitter, present
    linker = convert("linker", networks.linker, shapes, example, scratch)
    return models | {"linker": with_quantised_products(linker, scratch)}
