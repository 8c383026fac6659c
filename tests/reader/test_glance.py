import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem
from typer.testing import CliRunner

import molxlate
from molxlate.cli.main import app
from molxlate.nn import checkpoint
from molxlate.reader import detector
from molxlate.reader.cells import inked_cells
from molxlate.reader.crop import Crop
from molxlate.reader.folder import GLANCE_NAMES, SHIPPED, reader_identity
from molxlate.reader.networks import glance
from molxlate.reader.networks.weights_file import load_networks, load_weights
from molxlate.reader.reader import Reader
from molxlate.reader.train import distillation
from molxlate.results.options import Options
from molxlate.synth.styles import Style, draw, wear

MOLECULES = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "C[C@H](N)C(=O)Nc1ccc(Cl)cc1",
    "N#Cc1ccc(Br)cc1S(N)(=O)=O",
    "Oc1ccncc1",
]


def drawn(smiles, style=Style.RDKIT, seed=0):
    return draw(Chem.MolFromSmiles(smiles), style, Random(seed))


def crop_of(drawing):
    return Crop.of(drawing.ink, drawing.bond_length).scaled


@pytest.fixture
def full_runs(monkeypatch):
    crops, call = [], detector.FullDetector.__call__
    monkeypatch.setattr(
        detector.FullDetector, "__call__", lambda own, c: crops.append(c) or call(own, c)
    )
    return crops


@pytest.fixture
def without_glance(tmp_path):
    ignore = shutil.ignore_patterns("glance.npz", *(f"{name}.onnx" for name in GLANCE_NAMES))
    return shutil.copytree(SHIPPED, tmp_path / "teacher", ignore=ignore)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 31), st.integers(0, 47)), max_size=6))
def test_every_cell_near_ink_has_a_row_that_knows_its_neighbours(dots):
    image = np.zeros((32, 48), np.uint8)
    near = np.zeros((8, 12), bool)
    for y, x in dots:
        image[y, x] = 255
        near[max(y - 3, 0) // 4 : (y + 3) // 4 + 1, max(x - 3, 0) // 4 : (x + 3) // 4 + 1] = True
    cells = inked_cells(image)
    assert np.array_equal(cells.grid > 0, near)
    assert cells.grid[near].tolist() == list(range(1, len(cells.fine)))
    framed = np.pad(cells.grid, 1)
    for y, x in np.argwhere(near):
        row = cells.grid[y, x]
        assert np.array_equal(cells.fine[row], framed[y : y + 3, x : x + 3].ravel())
        parent, quarter = divmod(cells.fine_parents[row], 4)
        assert cells.middle_children[parent].reshape(3, 3)[1 + quarter // 2, 1 + quarter % 2] == row
    assert not any(table[0].any() for table in cells[:-1])


def test_a_skimmer_that_is_as_wide_as_the_spotter_gives_its_answers():
    full = load_networks(SHIPPED)
    small = glance.Glance(replace(full.manifest, skimmer_widths=full.manifest.spotter_widths[2:]))
    norms = [layer for layer in full.spotter.layers if hasattr(layer, "gamma")]
    for weight in norms[10].gamma, norms[10].beta:  # silence the residual that the skimmer lacks
        weight.assign(0 * weight)
    small.inherit(full)
    # With ink everywhere no cell is skipped; the middle is beyond the reach of the edges.
    image = np.random.default_rng(0).integers(20, 256, (256, 256), np.uint8)
    cells = inked_cells(image)
    theirs = full.spotter(np.float32(image)[None, ..., None])
    for rows, image in zip(small.skimmer(cells._asdict()), theirs, strict=True):
        ours = np.asarray(rows)[cells.grid[28:36, 28:36]]
        assert ours == pytest.approx(np.asarray(image)[0, 28:36, 28:36], abs=0.01)


def test_the_shipped_files_agree_with_the_keras_glance():
    small, shipped = load_weights(glance.Glance(), SHIPPED), detector.GlanceDetector(SHIPPED)
    image = crop_of(drawn(MOLECULES[2]))
    cells, (points, (symbols, *_)) = inked_cells(image), shipped(image)
    heat, offsets, table = map(np.asarray, small.skimmer(cells._asdict()))
    true_points = detector.peaks(heat[cells.grid, 0], offsets[cells.grid], 0)
    assert len(true_points) == 13
    assert np.linalg.norm(true_points[:, None] - points, axis=2).min(axis=1).max() < 1
    present = np.ones((1, len(points)), np.float32)
    true_symbols = small.linker((table, cells.grid[None]), np.float32(points)[None], present)[0]
    assert np.array_equal(symbols.argmax(axis=1), np.argmax(true_symbols[0], axis=1))


def test_plain_drawings_are_read_without_the_full_networks(full_runs):
    for smiles in MOLECULES:
        assert Reader().read(drawn(smiles).ink).smiles == Chem.CanonSmiles(smiles)
    assert len(full_runs) <= 1


@pytest.mark.parametrize("competition", [False, True])
def test_a_glance_changes_no_answer_even_on_damaged_drawings(
    without_glance, full_runs, competition
):
    inks = [
        wear(drawn(smiles, style, seed), style, Random(seed)).ink
        for smiles in MOLECULES
        for style in (Style.COMPETITION, Style.PEN)
        for seed in range(3)
    ]
    answers = []
    for reader in Reader(), Reader(without_glance):
        answers.append([reader.read(ink, Options(competition=competition)).inchi for ink in inks])
        assert 0 < len(full_runs) < len(inks) or len(answers) == 2
    assert answers[0] == answers[1]


def test_a_glance_never_decides_that_a_picture_is_no_molecule(full_runs):
    noise = np.random.default_rng(0).random((120, 160)) > 0.7
    assert molxlate.read(noise).error
    assert full_runs


def test_half_a_glance_is_refused(without_glance):
    shutil.copy(SHIPPED / "skimmer.onnx", without_glance)
    with pytest.raises(FileNotFoundError, match=r"quick_linker\.onnx"):
        Reader(without_glance)


def test_distilling_gives_a_copy_of_the_teacher_with_a_glance(
    without_glance, tmp_path, monkeypatch
):
    molecules, run = tmp_path / "list.smi", tmp_path / "run"
    molecules.write_text("\n".join(MOLECULES))
    command = ["distil-reader", molecules, run, "--teacher", without_glance, "--steps", 3]
    assert "step 3 " in CliRunner().invoke(app, list(map(str, command))).stdout
    ours, teachers = reader_identity(run), reader_identity(without_glance)
    assert ours["model"] == teachers["model"]
    assert ours["glance"] not in (teachers["glance"], reader_identity(None)["glance"])

    inherited = glance.Glance()
    inherited.inherit(load_networks(SHIPPED))
    learnt = checkpoint.load(run / "glance.npz")[1]["model"]
    moves = [abs(a - b).max() for a, b in zip(learnt, inherited.get_weights(), strict=True)]
    assert 1e-4 < np.median(moves) <= max(moves) < 0.02
    drawing = drawn(MOLECULES[0])
    assert len(detector.GlanceDetector(run)(crop_of(drawing)).points) >= len(drawing.points)
    assert Reader(run).read(drawing.ink).smiles == MOLECULES[0]

    monkeypatch.setattr(distillation, "SHIPPED", without_glance)
    (without_glance / "spotter.onnx").write_text("that of a later release")
    assert distillation.distil_reader(molecules, run, teacher=without_glance, steps=3) == 3
    assert reader_identity(run)["model"] == ours["model"]
