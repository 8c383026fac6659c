"""The cell runs against a described platform, and what it asks of pip is recorded."""

import importlib.metadata
import importlib.util
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.usefixtures("no_host")

CELL = (Path(__file__).parents[2] / "kaggle" / "setup_cell.py").read_text(encoding="utf-8")
COLAB_TPU = ["jax", "keras", "numpy", "pandas", "matplotlib", "yaml", "huggingface_hub"]
KAGGLE = [*COLAB_TPU, "tensorflow", "keras_hub", "tensorboard", "safetensors"]
COMPLETE = [*KAGGLE, "molxlate_utils", "rdkit", "indigo", "tf2onnx"]


@pytest.fixture
def run_cell(monkeypatch):
    def run_cell(modules, source="", complaint=""):
        """Each call of pip, as its pins and its arguments."""
        names = [name.replace("tensorflow", "tensorflow_cpu") for name in modules]
        calls = []

        def pip(command, **_):
            calls.append((set(command[5].read_text().split()), list(map(str, command[6:]))))
            return SimpleNamespace(returncode=bool(complaint), stderr=complaint)

        def distributions(name=None):
            return [SimpleNamespace(name=each) for each in names if name in (None, each)]

        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "run", pip)
            patch.setattr(importlib.util, "find_spec", modules.__contains__)
            patch.setattr(importlib.metadata, "distributions", distributions)
            patch.setattr(importlib.metadata, "version", lambda _: "1")
            exec(CELL.replace('SOURCE = ""', f"SOURCE = {source!r}"), {})
        return calls

    return run_cell


def test_nothing_is_installed_where_nothing_is_missing(run_cell):
    assert run_cell(COMPLETE) == []


@pytest.mark.parametrize("layout", ["", "datasets/alice"])
def test_kaggle_installs_from_the_bundle_and_keeps_its_own(run_cell, kaggle_root, layout):
    wheel = kaggle_root / "input" / layout / "molxlate-bundle" / "molxlate-1-py3-none-any.whl"
    wheel.parent.mkdir(parents=True)
    wheel.touch()
    [(pins, arguments)] = run_cell(KAGGLE)
    assert pins == {"jax==1", "keras==1", "keras_hub==1", "numpy==1", "tensorflow_cpu==1"}
    assert arguments == [
        f"molxlate[notebooks,jax] @ {wheel.as_uri()}",
        *("tf2onnx", "--no-index", "--find-links", str(wheel.parent)),
    ]


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("https://example.org/a.git", "git+https://example.org/a.git"),
        ("git+https://example.org/a@v1", "git+https://example.org/a@v1"),
        ("https://example.org/a.whl", "https://example.org/a.whl"),
    ],
)
def test_a_colab_tpu_gets_nothing_that_needs_tensorflow(run_cell, source, url):
    assert [arguments for _, arguments in run_cell(COLAB_TPU, source)] == [
        [f"molxlate[notebooks,jax] @ {url}", "safetensors"],
        ["regex", "sentencepiece", "tokenizers"],
        ["--no-deps", "keras-hub==0.32.*"],
    ]


def test_a_bare_laptop_installs_the_checkout_around_the_notebook(run_cell, monkeypatch, tmp_path):
    (tmp_path / "kaggle").mkdir()
    (tmp_path / "kaggle" / "setup_cell.py").touch()
    monkeypatch.chdir(tmp_path / "kaggle")
    _, arguments = run_cell([])[0]
    assert arguments[0] == f"molxlate[notebooks,train,efficientnet] @ {tmp_path.as_uri()}"


def test_a_source_is_needed_only_without_molxlate(run_cell):
    with pytest.raises(RuntimeError, match="Set SOURCE"):
        run_cell(KAGGLE)
    assert run_cell([*KAGGLE, "molxlate"])[0][1][0] == "molxlate[notebooks,jax]"


@pytest.fixture
def bundle(kaggle_root):
    folder = kaggle_root / "input" / "molxlate-bundle"
    folder.mkdir()
    for name in ("rdkit-1-cp312-cp312", "rdkit-1-cp313-cp313", "psutil-1-cp36-abi3"):
        (folder / f"{name}-manylinux_2_28_x86_64.whl").touch()
    (wheel := folder / "molxlate-1-py3-none-any.whl").touch()
    return wheel


def test_only_a_python_that_the_bundle_lacks_is_refused(run_cell, bundle, monkeypatch):
    for minor in (12, 13):
        monkeypatch.setattr(sys, "version_info", (3, minor, 0))
        assert "--no-index" in run_cell(KAGGLE)[0][1]
    monkeypatch.setattr(sys, "version_info", (3, 14, 0))
    with pytest.raises(RuntimeError, match=r"Python 3\.14, .* wheels for 3\.12 and 3\.13"):
        run_cell(KAGGLE)
    assert "--no-index" not in run_cell(KAGGLE, str(bundle))[0][1]  # as the message advises


def test_pips_complaint_is_shown(run_cell):
    with pytest.raises(RuntimeError, match="a conflict"):
        run_cell(KAGGLE, ".", complaint="a conflict")
