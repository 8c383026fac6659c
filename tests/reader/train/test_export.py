import os
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import onnx
import pytest
from PIL import Image
from rdkit import Chem

from molxlate.images.geometry import rescaled, window
from molxlate.reader import detector, reader
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import costs
from molxlate.reader.folder import SHIPPED
from molxlate.reader.inputs import at_working_scale, strip
from molxlate.reader.manifest import CURRENT, NETWORKS
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import load_weights
from molxlate.reader.runtime import FORMAT, OnnxNetwork
from molxlate.synth.styles import Style, draw

MOLECULES = {
    "Oc1ccncc1": Style.RDKIT,  # has fewer atoms than each has neighbours
    "C[C@H](N)C(=O)Nc1ccc(Cl)cc1": Style.INDIGO,
    "COc1ccc2nc(S(=O)Cc3ncc(C)c(OC)c3C)[nH]c2c1": Style.RDKIT,
}


@pytest.fixture(scope="module")
def drawings():
    return [
        draw(Chem.MolFromSmiles(smiles), style, Random(0)) for smiles, style in MOLECULES.items()
    ]


@pytest.fixture(scope="module")
def in_keras():
    """The shipped weights, with the interface of `OnnxNetwork`."""
    networks = load_weights(Networks(), SHIPPED)

    def network(_folder, name):
        def call(*arrays):
            outputs = getattr(networks, name)(*(np.float32(array)[None] for array in arrays))
            return [np.asarray(o)[0] for o in (outputs if isinstance(outputs, list) else [outputs])]

        call.manifest = networks.manifest
        return call

    return network


@pytest.fixture(scope="module")
def both(in_keras):
    """Run one network on ONNX Runtime and in Keras, and pair their outputs."""

    def run(name, *arrays):
        outputs = (network(SHIPPED, name)(*arrays) for network in (OnnxNetwork, in_keras))
        pairs = list(zip(*outputs, strict=True))
        assert all(exported.shape == true.shape for exported, true in pairs)
        return pairs

    return run


def spotter_input(drawing):
    drawing = drawing.resized(at_working_scale(drawing.ink, drawing.bond_length))
    height, width = (side + -side % words.ALIGNMENT for side in drawing.ink.shape)
    return window(drawing.ink, 0, 0, width, height)[..., None], drawing.points


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_the_gauge_agrees_as_far_as_eight_bits_allow(both, drawings):
    for turns, (drawing, length) in enumerate(zip(drawings, (45, 27, 16), strict=True)):
        thumbnail = np.rot90(rescaled(drawing.ink, length / drawing.bond_length), turns)
        (octaves, true_octaves), (logits, true_logits) = both("gauge", thumbnail[..., None])
        assert octaves == pytest.approx(true_octaves, abs=0.05)  # 3.5% of the bond length
        assert logits == pytest.approx(true_logits, abs=0.3 + 0.1 * float(np.ptp(true_logits)))


def test_the_spotter_agrees_as_far_as_eight_bits_allow(both, drawings):
    for drawing in drawings:
        heat, offsets, features = both("spotter", spotter_input(drawing)[0])
        near_atoms = heat[1][..., 0] > -2
        assert near_atoms.sum() >= len(drawing.points)
        assert np.array_equal(*((side > 0)[abs(heat[1]) > 0.7] for side in heat))
        assert rms(np.subtract(*heat)[near_atoms]) < 0.2  # logits
        assert rms(np.subtract(*offsets)[near_atoms]) < 0.15  # pixels
        assert rms(np.subtract(*features)) < 0.2 * rms(features[1])


def test_the_linker_agrees_as_far_as_eight_bits_allow(both, drawings):
    for drawing in drawings:
        ink, atoms = spotter_input(drawing)
        *_, features = OnnxNetwork(SHIPPED, "spotter")(ink)
        count = len(atoms)
        points = np.random.default_rng(0).random((max(count, CURRENT.neighbours + 1), 2))  # no ties
        points[:count] += atoms - 0.5
        *named, neighbours, links, turns = both(
            "linker", features, points, np.arange(len(points)) < count
        )
        real = np.s_[:count, : count - 1]  # absent points come last, in any order
        assert np.array_equal(neighbours[0][real], neighbours[1][real])
        atoms = [(exported[:count], true[:count]) for exported, true in named]
        for exported, true in (*atoms, (links[0][real], links[1][real]), turns):
            assert rms(exported - true) < 0.15  # logits
            assert abs(np.exp(-costs(exported)) - np.exp(-costs(true))).max() < 0.06


def test_the_speller_agrees_as_far_as_eight_bits_allow(both, drawings):
    for drawing, width in zip(drawings, (64, 128, 250), strict=True):
        x, y = drawing.points[drawing.symbols.index("O")]
        scale = CURRENT.strip_bond_length / drawing.bond_length
        line = strip(drawing.ink, scale, x - drawing.bond_length / 2, y, width)
        assert line.any()
        [(exported, true)] = both("speller", line[..., None])
        assert rms(exported - true) < 0.4  # logits
        assert abs(np.exp(-costs(exported)) - np.exp(-costs(true))).max() < 0.25


def test_both_read_the_same_molecules(in_keras, drawings, monkeypatch):
    drawn = [Chem.MolToInchi(Chem.MolFromSmiles(smiles)) for smiles in MOLECULES]
    for network in (OnnxNetwork, in_keras):
        for module in (reader, detector):
            monkeypatch.setattr(module, "OnnxNetwork", network)
        own = reader.Reader()
        assert [own.read(drawing.ink).inchi for drawing in drawings] == drawn


@pytest.mark.parametrize("name", NETWORKS)
def test_eight_bit_weights_cannot_overflow_on_a_processor_without_vnni(name):
    # It adds two products of a weight and a byte in 16 bits: 2 * 64 * 255 just fits.
    tensors = onnx.load(SHIPPED / f"{name}.onnx").graph.initializer
    arrays = map(onnx.numpy_helper.to_array, tensors)
    assert all(abs(array.astype(int)).max() <= 64 for array in arrays if array.dtype == np.int8)


def test_reading_imports_no_training_library(drawings, tmp_path):
    Image.fromarray(255 - drawings[0].ink).save(tmp_path / "drawing.png")
    code = "import sys, molxlate; assert molxlate.read(sys.argv[1]).inchi; print(*sys.modules)"
    command = [sys.executable, "-c", code, os.fspath(tmp_path / "drawing.png")]
    loaded = subprocess.check_output(command, text=True).split()
    assert "onnxruntime" in loaded
    assert {"jax", "keras", "onnx", "tensorflow"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", NETWORKS)
class TestBrokenRun:
    @pytest.fixture
    def file(self, name, tmp_path):
        for shipped in SHIPPED.glob("*.onnx"):
            shutil.copy(shipped, tmp_path)
        return tmp_path / f"{name}.onnx"

    def test_a_missing_file_is_named_with_the_remedy(self, file):
        file.unlink()
        with pytest.raises(FileNotFoundError, match=f"holds no {file.name}.*export-reader"):
            reader.Reader(file.parent)

    @pytest.mark.parametrize("kept", [0, 50_000])
    def test_a_truncated_file_is_named(self, file, kept):
        file.write_bytes(file.read_bytes()[:kept])
        with pytest.raises(ValueError, match=f"{file.name} is not a model that can be opened"):
            reader.Reader(file.parent)

    @pytest.mark.parametrize("marks", [{}, {"molxlate reader format": str(FORMAT + 1)}])
    def test_a_file_of_another_format_is_named(self, file, marks):
        model = onnx.load(file)
        onnx.helper.set_model_props(model, marks)
        onnx.save(model, file)
        with pytest.raises(ValueError, match=f"{file.name} is not a reader's network of format"):
            reader.Reader(file.parent)
