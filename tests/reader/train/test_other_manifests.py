"""Readers of other classes, scales and widths than this release's."""

import shutil
from dataclasses import replace
from random import Random

import numpy as np
import onnx
import pytest
from rdkit import Chem

from molxlate.chem.sketch import TEXT
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.reader import detector
from molxlate.reader.classes import class_indices, current_logits
from molxlate.reader.folder import SHIPPED, reader_files, reader_identity
from molxlate.reader.manifest import CURRENT, MANIFEST, VERSION_1, ReaderManifest
from molxlate.reader.networks.convnets import Networks
from molxlate.reader.networks.weights_file import load_networks, load_weights, save_weights
from molxlate.reader.pose import Pose
from molxlate.reader.reader import Reader
from molxlate.reader.train.examples import batch_of
from molxlate.reader.train.export import export_reader
from molxlate.reader.train.run import manifest_to_train, train_reader
from molxlate.synth.styles import Style, draw
from pictures import drawing, inchi


def reordered(classes, kept=1):
    return classes[:kept] + classes[kept:][::-1]


TINY = replace(
    CURRENT,
    symbols=reordered(tuple(symbol for symbol in CURRENT.symbols if symbol != "Br")),
    links=reordered(CURRENT.links),
    alphabet=reordered(CURRENT.alphabet, 2),
    bond_length=16,
    strip_bond_length=36,
    gauge_widths=(4,) * 5,
    spotter_widths=(4, 8, 8, 8),
    speller_widths=(4,) * 4,
    atom_width=8,
    link_width=4,
    blocks=1,
    neighbours=6,
)


@pytest.fixture
def tiny(tmp_path):
    (tmp_path / "tiny").mkdir()
    keras.utils.set_random_seed(0)
    save_weights(Networks(TINY), tmp_path / "tiny")
    return tmp_path / "tiny"


@pytest.fixture
def molecules(tmp_path):
    (tmp_path / "list.smi").write_text("OCc1ccc(Br)cc1\n")
    return tmp_path / "list.smi"


def test_a_folder_without_a_manifest_is_version_1(tmp_path):
    assert ReaderManifest.load(tmp_path) == VERSION_1
    TINY.save(tmp_path)
    assert ReaderManifest.load(tmp_path) == TINY


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('manifest": 1', 'manifest": 2', "newer molxlate"),
        ('"blocks": 1', '"blocks": 0', "blocks cannot be 0"),
        ('"atom_width"', '"width"', "atom_width cannot be None"),
        ('"Cl"', '"C"', "symbols cannot be"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, old, new, cause):
    TINY.save(tmp_path)
    (tmp_path / MANIFEST).write_text((tmp_path / MANIFEST).read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"{MANIFEST}.*{cause}"):
        ReaderManifest.load(tmp_path)


def test_the_current_classes_are_not_mapped():
    outputs = [np.zeros(1)]
    assert current_logits(outputs, CURRENT) is outputs


def test_classes_in_another_order_read_the_same(tmp_path):
    own, run = ReaderManifest.load(SHIPPED), shutil.copytree(SHIPPED, tmp_path / "run")
    other = replace(own, symbols=reordered(own.symbols), links=reordered(own.links))
    other = replace(other, alphabet=reordered(own.alphabet, 2))
    outputs_of = {"linker": {0: "symbols", 5: "links"}, "speller": {0: "alphabet"}}
    for network, outputs in outputs_of.items():
        model = onnx.load(run / f"{network}.onnx")
        for place, name in outputs.items():
            order = np.array([getattr(own, name).index(each) for each in getattr(other, name)])
            model.graph.initializer.append(onnx.numpy_helper.from_array(order, f"order of {name}"))
            output, new = model.graph.output[place], f"reordered {name}"
            inputs = [output.name, f"order of {name}"]
            model.graph.node.append(onnx.helper.make_node("Gather", inputs, [new], axis=-1))
            output.name = new
        onnx.save(model, run / f"{network}.onnx")
    before = reader_identity(run)
    other.save(run)
    assert reader_identity(run)["model"] != before["model"]
    assert run / MANIFEST in reader_files(run)

    ink = 255 - np.asarray(drawing("N[C@@H](C)c1ccc(*)cc1", ["OMe"]).convert("L"))
    expected = inchi("N[C@@H](C)c1ccc(OC)cc1")
    assert Reader(run).read(ink).inchi == expected


def test_a_tiny_reader_exports_and_reads_at_its_own_scale(tiny, monkeypatch):
    networks = load_networks(tiny)
    networks.spotter.get_layer("heat").bias.assign([0.0])  # so that it finds points
    save_weights(networks, tiny)
    export_reader(tiny)
    sample, crops = draw(Chem.MolFromSmiles("CCO"), Style.INDIGO, Random(0)), []

    def detect(image):
        crops.append(image)
        return detector.OnnxDetector(tiny)(image)

    monkeypatch.setattr("molxlate.reader.reader.estimate_pose", lambda *_: Pose(4, 0))
    Reader(tiny, detect).read(np.full((40, 40), 255, np.uint8))
    assert crops[0].shape == (176, 176)  # four times the size, and its margins
    symbols = detect(crops[0][:48, :48].copy()).logits[0]  # random weights find many points
    assert symbols.shape[1] == len(CURRENT.symbols)
    assert (symbols[:, CURRENT.symbols.index("Br")] < -1000).all()
    monkeypatch.undo()
    Reader(tiny).read(sample.ink)


def test_a_start_keeps_its_shapes_and_gains_the_current_classes(tiny, molecules, monkeypatch):
    monkeypatch.setattr("molxlate.reader.train.run._LONG_RUN", 2)
    run = tiny.with_name("run")
    assert train_reader(molecules, run, steps=2, batch_size=1, start=tiny) == 2
    old, new = load_networks(tiny), load_networks(run)
    assert new.manifest == TINY.with_current_classes()
    kernels = [
        networks.linker.symbols.kernel.numpy()[:, networks.manifest.symbols.index("N")]
        for networks in (old, new)
    ]
    np.testing.assert_allclose(*kernels, atol=2e-3)
    assert new.linker.symbols.bias.numpy()[CURRENT.symbols.index("Br")] < -9

    for kept, statistic in zip(new.non_trainable_weights, old.non_trainable_weights, strict=True):
        np.testing.assert_array_equal(kept.numpy(), statistic.numpy())
    with np.load(run / "checkpoint.npz") as stored:
        average, latest = (stored[f"{group}/spotter/heat/bias"] for group in ("ema", "model"))
    assert new.spotter.get_layer("heat").bias.numpy() == average != latest
    assert (
        "spotter/heat/bias/mean"
        in checkpoint.load_header(run / "checkpoint.npz")["groups"]["optimizer"]
    )


def test_a_run_of_other_classes_goes_on_with_targets_in_its_own(tiny):
    (tiny / "checkpoint.npz").touch()
    assert manifest_to_train(tiny, SHIPPED) == TINY
    drawings = [draw(Chem.MolFromSmiles("OCCBr"), Style.INDIGO, Random(0))]
    own, current = (batch_of(drawings, Random(0), m) for m in (TINY, TINY.with_current_classes()))
    names = np.array(CURRENT.symbols)[current["atoms"][..., 0]]
    assert "Br" in names
    expected = np.where(names == "Br", TEXT, names)
    np.testing.assert_array_equal(np.array(TINY.symbols)[own["atoms"][..., 0]], expected)
    np.testing.assert_array_equal(own["links"], class_indices(TINY)["links"][current["links"]])


def test_networks_of_another_manifest_are_refused(tiny):
    with pytest.raises(ValueError, match="other bond_length"):
        load_weights(Networks(replace(TINY, bond_length=20)), tiny)
