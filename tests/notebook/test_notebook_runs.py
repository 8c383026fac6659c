"""The notebooks, executed. Those marked `platforms` take minutes each, and must be asked for."""

import hashlib
import os
import re
import shutil

import pytest
from run import NOTEBOOKS, execute

from molxlate.api.submit import check_submission
from molxlate.core.platforms import COMPETITION
from molxlate.notebook.molecules import example_molecules
from molxlate.notebook.workspace import EXAMPLE
from molxlate.synth.dataset import synth

EIGHT_DEVICES = {"KERAS_BACKEND": "jax", "XLA_FLAGS": "--xla_force_host_platform_device_count=8"}
LAYOUTS = {
    "flat": {"competition": "", "dataset": "", "notebook": ""},
    "nested": {
        "competition": "competitions",
        "dataset": "datasets/someone",
        "notebook": "notebooks/someone",
    },
}


def printed(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path: (path.stat().st_mtime_ns, hashlib.sha256(path.read_bytes()).digest())
        for path in files
    }


class Kaggle:
    """A folder that stands for /kaggle. MOLXLATE_BUNDLE may name a built dataset to attach."""

    def __init__(self, root, layout):
        self.root, self.layout = root, LAYOUTS[layout]
        self.data = self.mount("competition", COMPETITION)
        (root / "molecules.smi").write_text("\n".join(example_molecules(96)))
        synth(root / "molecules.smi", root / "drawn", test=0.25)
        given = shutil.ignore_patterns("test_labels.csv", "*.json*", "skipped.csv")
        shutil.copytree(root / "drawn", self.data, ignore=given)
        if bundle := os.environ.get("MOLXLATE_BUNDLE"):
            shutil.copytree(bundle, self.mount("dataset", "molxlate-bundle"))

    def mount(self, kind, slug):
        parent = self.root / "input" / self.layout[kind]
        parent.mkdir(parents=True, exist_ok=True)
        return parent / slug

    def run(self, name, slug, environment=None, **settings):
        """Gives what it printed and its output, which is then a read-only input."""
        working, before = self.root / "working", files_in(self.root / "input")
        working.mkdir()
        offline = {"PIP_NO_INDEX": "1", "HF_HUB_OFFLINE": "1"}
        environment = {"MOLXLATE_KAGGLE_ROOT": str(self.root), **offline, **(environment or {})}
        text = printed(execute(name, working, environment, **settings))
        assert "Using the competition's data" in text
        assert files_in(self.root / "input") == before  # permissions would not stop root
        assert len(files_in(working)) < 500
        shutil.rmtree(self.root / "temp", ignore_errors=True)
        output = working.rename(self.mount("notebook", slug))
        for path in files_in(output):
            path.chmod(0o444)
        return text, output


def test_all_in_order_on_drawn_data(tmp_path):
    texts = {name: printed(execute(name, tmp_path)) for name in list(NOTEBOOKS)[:5]}
    assert all("a small set is drawn" in text for text in texts.values())
    # One of the drawings has worn labels, on which the reader may be too unsure to answer.
    assert re.search("8 of 8 read|7 of 8 read.*1 of them for low confidence", texts["quickstart"])
    assert "Made records" not in "".join(texts.values())
    assert "Using the translator in" in texts["infer"]
    assert 'The submission uses "reader"' in texts["infer"]
    assert "has 2 of 2 rows" in texts["ablate"]
    submission = tmp_path / "molxlate-output" / EXAMPLE / "submission.csv"
    sample = tmp_path / "molxlate-scratch" / EXAMPLE / "data" / "sample_submission.csv"
    assert check_submission(submission, sample) == 40


@pytest.mark.platforms
@pytest.mark.parametrize("name", ["embed", "match", "ask"])
def test_a_study_at_its_default_size(name, tmp_path):
    assert "finished after" in printed(execute(name, tmp_path))


@pytest.mark.platforms
@pytest.mark.parametrize(
    ("name", "made"),
    [("train", "Made records"), ("infer", "the shipped translator"), ("ablate", "2 of 2 rows")],
)
def test_alone(name, made, tmp_path):
    assert made in printed(execute(name, tmp_path))


@pytest.mark.platforms
def test_a_fine_tuned_reader_is_found_and_submitted(tmp_path):
    kaggle = Kaggle(tmp_path, "nested")
    text, _ = kaggle.run("train", "tune", MODEL="reader")
    assert "The fine-tuned reader on" in text
    text, output = kaggle.run("infer", "infer", MODEL="tuned both")
    assert 'The submission uses "tuned both"' in text
    assert (output / "submission.csv").exists()


@pytest.mark.platforms
@pytest.mark.parametrize(
    ("layout", "backend", "devices", "model"),
    [
        pytest.param("flat", {}, "1 x CPU (TensorFlow)", "best", id="flat"),
        pytest.param("nested", EIGHT_DEVICES, "8 x CPU (JAX)", "translator", id="nested"),
    ],
)
def test_the_kaggle_chain(layout, backend, devices, model, tmp_path):
    kaggle = Kaggle(tmp_path, layout)
    assert "8 of 8 read" in kaggle.run("quickstart", "quickstart")[0]

    text, first = kaggle.run("preprocess", "preprocess", MINUTES=0)
    assert "out of time" in text
    assert "out of time" not in kaggle.run("preprocess", "preprocess-2")[0]
    shutil.rmtree(first)  # each output must do without those before it

    text, first = kaggle.run("train", "train", backend, MINUTES=0, CHANGES={"steps": 60})
    assert devices in text
    assert "stopped for time at step 1;" in text
    text, _ = kaggle.run("train", "train-2", backend, CHANGES={"steps": 60})
    assert "going on from step 1\n" in text
    assert "finished at step 60" in text
    shutil.rmtree(first)

    text, first = kaggle.run("infer", "infer", backend, MODEL=model, MINUTES=0)
    assert devices in text
    assert "time is up at 1 of 24 rows" in text
    assert not (first / "submission.csv").exists()
    first.rename(kaggle.root / "input" / "mounted-elsewhere")
    text, output = kaggle.run("infer", "infer-2", backend, MODEL=model)
    assert "23 images were read in this run" in text
    assert check_submission(output / "submission.csv", kaggle.data / "sample_submission.csv") == 24


@pytest.mark.platforms
@pytest.mark.parametrize("layout", LAYOUTS)
def test_ablate_on_kaggle(layout, tmp_path):
    assert "2 of 2 rows" in Kaggle(tmp_path, layout).run("ablate", "ablate", STEPS=20)[0]
