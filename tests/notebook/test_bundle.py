import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import huggingface_hub
import nbformat
import pytest
from typer.testing import CliRunner

from molxlate.cli.main import app
from molxlate.core.platforms import COMPETITION, find_efficientnet
from molxlate.notebook import bundle
from molxlate.notebook.bundle import build_for_kaggle

pytestmark = pytest.mark.usefixtures("no_host")

NOTEBOOKS = "quickstart preprocess train infer ablate embed match ask extract"


def wheel(folder, name, version="1", needs=(), tag="py3-none-any"):
    """An empty package that pip can resolve."""
    folder.mkdir(exist_ok=True)
    path, info = folder / f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += ["Provides-Extra: notebooks", *(f"Requires-Dist: {need}" for need in needs)]
    with ZipFile(path, "w") as archive:
        archive.writestr(f"{info}/METADATA", "\n".join(lines))
        archive.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}")
    return path


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a checkout")
    shutil.copytree(Path(__file__).parents[2] / "kaggle", folder / "kaggle")
    (folder / "notebooks").mkdir()
    output = nbformat.v4.new_output("stream", text="an old result")
    cell = nbformat.v4.new_code_cell("print('Å')", outputs=[output], execution_count=1)
    metadata = {"kaggle": {"dockerImageVersionId": 1}, "language_info": {"name": "python"}}
    for number, name in enumerate(NOTEBOOKS.split(), start=1):
        notebook = nbformat.v4.new_notebook(cells=[cell], metadata=metadata)
        nbformat.write(notebook, folder / "notebooks" / f"{number}-{name}.ipynb")
    return folder


@pytest.fixture(scope="module")
def built(checkout, tmp_path_factory):
    """By the real pip, from a small index of our own."""
    index = tmp_path_factory.mktemp("index")
    for python in ("cp311", "cp312", "cp313"):
        wheel(index, "rdkit", tag=f"{python}-{python}-manylinux_2_28_x86_64")
    wheel(index, "rdkit", "2", tag="cp312-cp312-win_amd64")
    wheel(index, "numpy", "2.0.2", tag="cp312-cp312-manylinux2014_x86_64")
    wheel(index, "numpy", "2.1.3")
    wheel(index, "numpy", "2.4.0")
    wheel(index, "loky")
    wheel(index, "tf2onnx", "1.17")
    wheel(index, "onnx", "1.18", ["numpy"])
    wheel(index, "onnx", "1.30", ["numpy>=2.4"])
    needs = ["rdkit", "numpy", "loky; extra == 'notebooks'"]

    def download(repository, name):
        (index / name).write_text(f"{name} of {repository}")
        return index / name

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIP_NO_INDEX", "1")
        patch.setenv("PIP_FIND_LINKS", index.as_uri())
        patch.setattr(huggingface_hub, "hf_hub_download", download)
        patch.setattr(bundle, "_add_package", lambda _, to: wheel(to, "molxlate", needs=needs))
        out = tmp_path_factory.mktemp("out")
        folders = build_for_kaggle("alice", out, checkout=checkout, parts={"train": 3})
    return {folder.name: folder for folder in folders}


@pytest.fixture(scope="module")
def sent(built, tmp_path_factory):
    """The request that the Kaggle CLI makes of each folder. A warning of its own is no JSON."""
    home = str(tmp_path_factory.mktemp("home"))
    environment = os.environ | {"KAGGLE_CONFIG_DIR": home, "TMPDIR": home}
    command = [sys.executable, Path(__file__).with_name("kaggle_cli.py"), *built.values()]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return dict(zip(built, map(json.loads, done.stdout.splitlines()), strict=True))


def test_the_dataset_has_what_kaggle_lacks_in_versions_that_suit_it(sent):
    assert {file["token"] for file in sent["dataset"]["files"]} == {
        *("config.json", "model.safetensors", "efficientnet-b0.md"),
        *("molxlate-1-py3-none-any.whl", "rdkit-1-cp312-cp312-manylinux_2_28_x86_64.whl"),
        "rdkit-1-cp313-cp313-manylinux_2_28_x86_64.whl",
        *("loky-1-py3-none-any.whl", "onnx-1.18-py3-none-any.whl", "tf2onnx-1.17-py3-none-any.whl"),
    }
    assert sent["dataset"]["isPrivate"]


def test_a_notebook_finds_the_datasets_weights(built, kaggle_root):
    mounted = shutil.copytree(built["dataset"], kaggle_root / "input" / "molxlate-bundle")
    assert find_efficientnet() == str(mounted)


def test_kernels_are_private_offline_and_chained_in_order(sent):
    dataset, *kernels = sent.values()
    alone = [f"alice/molxlate-{name}" for name in ("embed", "match", "ask", "extract")]
    assert {kernel["slug"]: kernel["kernelDataSources"] for kernel in kernels} == {
        "alice/molxlate-quickstart": [],
        "alice/molxlate-preprocess": [],
        "alice/molxlate-train": ["alice/molxlate-preprocess"],
        "alice/molxlate-train-2": ["alice/molxlate-preprocess", "alice/molxlate-train"],
        "alice/molxlate-train-3": ["alice/molxlate-preprocess", "alice/molxlate-train-2"],
        "alice/molxlate-infer": ["alice/molxlate-preprocess", "alice/molxlate-train-3"],
        "alice/molxlate-ablate": [],
        **{slug: [] for slug in alone},
    }
    for number, kernel in enumerate(kernels):
        assert set(kernel["kernelDataSources"]) <= {before["slug"] for before in kernels[:number]}
        is_online = kernel["slug"] == "alice/molxlate-match"  # it fetches its encoder
        assert (kernel["isPrivate"], kernel["enableInternet"]) == (True, is_online)
        assert kernel["competitionDataSources"] == [COMPETITION] * (kernel["slug"] not in alone)
        assert kernel["datasetDataSources"] == [f"{dataset['ownerSlug']}/{dataset['slug']}"]
    assert {sent[name]["machineShape"] for name in ("train", "train-3", "infer")} == {"TpuV5E8"}


def test_notebooks_lose_their_outputs_and_their_image(built):
    notebook = nbformat.read(built["train"] / "3-train.ipynb", 4)
    nbformat.validate(notebook)
    assert notebook.metadata == {"language_info": {"name": "python"}}
    assert (notebook.cells[0].source, notebook.cells[0].outputs) == ("print('Å')", [])


def run(checkout, arguments):
    command = ["kaggle", "--checkout", str(checkout), "--no-dataset", *arguments.split()]
    return CliRunner().invoke(app, command)


def test_the_command_prints_the_uploads_and_overwrites_nothing(checkout):
    pushes = run(checkout, "alice out --parts infer=2").stdout.splitlines()
    assert pushes[3:5] == ["kaggle kernels push -p out/infer", "kaggle kernels push -p out/infer-2"]
    assert "is in use" in run(checkout, "bob out").stderr
    assert "alice" in Path("out/infer/kernel-metadata.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("alice/slug out", "not a user name"),
        ("alice out --checkout .", "not a checkout"),
        ("alice out --parts trian=2", "no notebook is called trian"),
        ("alice out --parts train", "such as train=3"),
        ("alice out --parts train=0", "at least one part"),
    ],
)
def test_a_build_that_cannot_run_says_why_and_leaves_nothing(checkout, arguments, cause):
    result = run(checkout, arguments)
    assert (result.exit_code, os.listdir()) == (2, [])
    assert cause in result.stderr
